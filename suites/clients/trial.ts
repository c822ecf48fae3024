import { randomUUID } from "node:crypto";
import { isObject, type JsonObject } from "../../lib/basics/json.ts";
import type { Call } from "../../lib/mock/call.ts";
import { editAnswer } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import type { Wire } from "../../lib/mock/render/reply.ts";
import { asRecorded } from "../../lib/mock/render/wire.ts";
import { combine } from "../../lib/mock/scenarios/combine.ts";
import { serveMock } from "../../lib/mock/server.ts";
import type { Api, Lane } from "../../lib/model/api/terms.ts";
import type { Subject } from "../../lib/model/checks/check.ts";
import type { Impact } from "../../lib/model/reports/finding.ts";
import type { Exchange, Intent } from "../../lib/model/runs/exchange.ts";
import type { Control } from "../../lib/run/control.ts";
import { withoutSecrets } from "../../lib/traffic/credentials.ts";
import { operationOf } from "../../lib/wire/route.ts";
import type { Ability, AskResult, AskTask, Client, Description } from "./protocol.ts";
import { isAble, SETTINGS } from "./protocol.ts";

/** One situation to put a client in. */
export interface Staging {
  /** The mock's scenarios, by name. */
  scenarios?: string[];
  /** Applied after the scenarios. */
  edit?: Edit;
  /** With a lane, the situation is for that lane alone. */
  task?: Partial<AskTask>;
  /**
   * The answer keeps its non-ASCII characters. Other situations replace them, so that bad decoding fails only one
   * check.
   */
  wide?: boolean;
  /** It is left out for a client that does not do this. */
  needs?: Ability;
  /** The client mostly waits, so it runs beside the other trials, with this much added to its time limit. */
  silenceMs?: number;
  /** The documents do not require a client to handle it, so a breach is only a warning, of this impact. */
  warns?: Impact;
}

/** One run of the client, and what the mock saw of it. */
export interface Trial extends Subject {
  lane: Lane;
  situation: Staging;
  task: AskTask;
  description: Description;
  /** One for each question. Empty when there is a problem. */
  results: AskResult[];
  /** Why the command gave no results. */
  problem?: string;
  /** The end of its standard error, if it failed. */
  stderr?: string;
  calls: Call[];
  posts: Call[];
  exchanges: Exchange[];
}

/** What every trial of one client shares. */
export interface Bench {
  client: Client;
  description: Description;
  control: Control;
}

const QUESTION = "Which treatment comes first for an adult with hypertension?";
const ANSWER_MS = 60;
const UNSENT: Wire = { status: 0, headers: [], pieces: [], ending: "end" };

const inAscii = editAnswer((answer) => JSON.parse(JSON.stringify(answer).replace(/[^\0-~]/gu, "?")));

/** Makes each answer unique, so that a client cannot pass by hard-coding the mock's text. */
const unique = editAnswer(({ text, references, toolCalls, messageId }) => {
  const mark = messageId.slice(0, 6);
  const titled = (value: JsonObject): JsonObject => ({ ...value, title: `${value.title} ${mark}` });
  return {
    text: text && `${text} (${mark})`,
    references: references.map(titled),
    toolCalls: toolCalls.map(({ payload, ...call }, at) => ({
      ...call,
      id: `${mark}-${at}`,
      payload: isObject(payload) ? titled(payload) : payload,
    })),
  };
});

export async function runTrial(
  { client, description, control }: Bench,
  api: Api,
  lane: Lane,
  situation: Staging,
  nextId: () => number,
): Promise<Trial> {
  const { scenarios = [], edit = {}, wide } = situation;
  const task: AskTask = { type: "ask", api, lane, questions: [QUESTION], ...situation.task };
  for (const setting of SETTINGS) if (!isAble(description, setting)) delete task[setting];
  const edits = combine(scenarios).map((it) => it.edit);
  const mock = await serveMock({
    answerMs: ANSWER_MS,
    edits: [unique, ...edits, edit, ...(wide ? [] : [inAscii])],
  });
  const given = await client.give(task, mock.url, situation.silenceMs).finally(mock.close);

  const { calls } = mock;
  const posts = calls.filter(({ route }) => route === "chat");
  const label = scenarios.join(" and ") || "an ordinary answer";
  // Each run of the command is a caller of its own, which knows nothing of the others.
  const intent: Intent = { purpose: "client", label, key: "main", caller: randomUUID() };
  const exchanges = calls.map(({ method, path, headers, rawBody, wire = UNSENT, time }) => {
    // A client that takes the mock for an HTTP proxy sends a whole URL in place of a path.
    const url = mock.url + path.replace(/^(?!\/)/, "/");
    const request = { method, url, headers, body: rawBody || undefined };
    const heard = asRecorded(wire, Math.round(control.now(time)));
    const operation = operationOf(request);
    return withoutSecrets({ id: nextId(), api, operation, intent, request, ...heard }, client.secrets);
  });
  const results = given.reply?.results ?? [];
  const problems = [
    given.problem,
    posts.length === 0 && `no request reached POST /api/chat/${api} at VERA_BASE_URL`,
    results.length !== task.questions.length &&
      `there are ${results.length} results for ${task.questions.length} questions`,
  ];
  const problem = problems.find((it) => typeof it === "string");
  // A finding points to the last request. With none, it points to an id that no exchange has.
  const exchange = exchanges.at(-1) ?? {
    id: 0,
    api,
    operation: "chat",
    intent,
    request: { method: "POST", url: mock.url, headers: {} },
    sentAt: 0,
    ending: { kind: "unreachable", at: 0 },
  };
  return {
    exchange,
    lane,
    situation,
    task,
    description,
    results: problem ? [] : results,
    problem,
    stderr: given.stderr,
    calls,
    posts,
    exchanges,
  };
}
