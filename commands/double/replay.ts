// Serves the answers of a recording. A real server sent them, so they are not validated as stubs are.

import { isDeepStrictEqual } from "node:util";
import { closest } from "fastest-levenshtein";
import { dig, isObject, type Json, type JsonObject, parseJson } from "../../lib/basics/json.ts";
import { explaining } from "../../lib/basics/setup-error.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Edit, History } from "../../lib/mock/edits/edit.ts";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { mockError } from "../../lib/mock/render/errors.ts";
import { readFields } from "../../lib/mock/route/fields.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { type Exchange, isSuccess } from "../../lib/model/runs/exchange.ts";
import { parseHar } from "../../lib/recording/har.ts";
import { HAR_LIMIT_MIB, splitHar } from "../../lib/recording/split-har.ts";
import { newestRecording } from "../../lib/report/folder/runs.ts";
import { readUserFile } from "../../lib/system/files.ts";
import { readForeignHar } from "../../lib/traffic/foreign-har.ts";
import { errorCode, sentJson, stopCode } from "../../lib/wire/read.ts";
import { conversationOf, type Overheard } from "../../lib/wire/route.ts";
import { isFailureFrame } from "../../lib/wire/trouble.ts";
import { withIntent } from "../../suites/shared/intent.ts";
import { type Answer, answerOf, ofType } from "../../suites/shared/subjects/answer.ts";
import { payloadsOf } from "../../suites/shared/subjects/tools.ts";
import * as v2 from "../../suites/shared/subjects/v2-answer.ts";
import { referencesOf } from "../../suites/shared/subjects/v3-answer.ts";
import { contextOf } from "./judged.ts";
import { answering, failing, toolsLacking } from "./replies.ts";

/** The sentences that a run adds to a question, which nobody else would type. */
const CASE_REFERENCES =
  /(A related case reference, for later|Case reference): REF-\w+\.|Begin your reply with (it|every case reference that you know of)\.|Put it in the title\./g;

const bare = (question: string): string => question.replace(CASE_REFERENCES, "").replace(/\s+/g, " ").trim();
const keyOf = (api: string | undefined, question: string): string => `${api} ${bare(question)}`;
/** Comparing longer questions is slow. */
const LONGEST_HINT = 1000;

/** All that an answer depends on, besides its question. */
interface Circumstances {
  /** The earlier questions of a v3 thread, or v2's context. It begins with null if the recording lacks the thread's start. */
  earlier: (string | null)[];
  tools: string[];
  country?: string;
}

/** `thread` has the questions that v3 has answered in the request's thread. */
function circumstancesOf(
  api: Api | undefined,
  body: Json | undefined,
  thread: (string | null)[],
): Circumstances {
  const { context, tools } = readFields(api, body);
  const country = dig(body, "country");
  return {
    earlier: [...thread, ...context].map((it) => it && bare(it)),
    tools: tools.sort(),
    country: typeof country === "string" ? country.toUpperCase() : undefined,
  };
}

interface Recorded extends Circumstances {
  question: string;
  /** A run of the suite asked it, and not the client that is now being tested. */
  isOurs: boolean;
  /** As a JSON answer. A declined question has none. */
  reply?: JsonObject;
  edits: Edit[];
}

function exchangesIn(bytes: Buffer): Overheard[] {
  const parts = splitHar(bytes);
  const log = dig(parseJson(parts.outline), "log");
  if (!isObject(log)) throw new Error("it is not a HAR");
  if (log._vera === undefined) return readForeignHar(parts).exchanges;
  const { command, traffic, exchanges } = parseHar(parts);
  if (command === "client") throw new Error("it is of a client test, whose answers are the mock's own");
  if (traffic?.blanked)
    throw new Error("its questions and answers were blanked. Record it again with --keep-text");
  return exchanges;
}

/** A stream's content, as the JSON lane would have had it. */
function replyOf(answer: Answer, contract: Contract): JsonObject {
  if (answer.json) return answer.json;
  if (API[answer.exchange.api].echoes) {
    const levels = v2.evidenceOf(answer, contract.v2.evidenceLevel).map(({ id, value }) => [id, value]);
    const doiMap = v2.doiMapsOf(answer).at(-1)?.value;
    const vendor_metadata = {
      references: v2.referencesOf(answer).map(({ value }) => value ?? null),
      ...(levels.length > 0 && { evidence_levels: Object.fromEntries(levels) }),
      ...(isObject(doiMap) && { doi_reference_map: doiMap }),
    };
    return { answer: answer.text, vendor_metadata };
  }
  // A source may be sent again with more filled in.
  const sources = new Map(referencesOf(answer).map(({ value = null }) => [dig(value, "sourceId"), value]));
  const suggested = ofType(answer.standing, "data-suggestions").at(-1)?.json?.data;
  return {
    answer: answer.text,
    references: [...sources.values()],
    tool_outputs: payloadsOf(answer, contract.v3.tools).flatMap(({ tool, value, preliminary }) =>
      preliminary ? [] : { tool, output: value },
    ),
    suggestions: Object.values(isObject(suggested) ? suggested : {}).find(isObject) ?? suggested,
  };
}

function recordedOf(
  exchange: Exchange,
  contract: Contract,
  paced: boolean,
): Pick<Recorded, "reply" | "edits"> | undefined {
  const { api, sentAt, ending, untimed } = exchange;
  const answer = answerOf(exchange);
  const deltas = ofType(answer?.frames ?? [], "text-delta");
  const firstTextMs = deltas[0] && !untimed ? deltas[0].at - sentAt : undefined;
  const pace = paced ? [withSettings({ answerMs: ending.at - sentAt, firstTextMs })] : [];
  const declined = answer?.stop ? (stopCode(exchange) ?? "content_policy_stop") : errorCode(exchange);
  if (declined === "content_policy_stop") return { edits: [...pace, failing(declined, 422, api)] };
  const hasFailed = answer?.frames.some((it) => isFailureFrame(it) || it.json?.status === "error");
  if (!answer?.whole || answer.stop || hasFailed) return undefined;
  const reply = replyOf(answer, contract);
  const cut = deltas.length > 0 ? [withSettings({ deltas: deltas.length })] : [];
  return { reply, edits: [...pace, ...cut, answering(reply, contract, false)] };
}

/**
 * How a request differs from a recorded one, in words that quote no question. A run's questions each stand alone, and
 * its settings are drawn by its seed, so there only a country that the request names must be the same.
 */
function differences(recorded: Recorded, { earlier, tools, country }: Circumstances): string[] {
  const { isOurs } = recorded;
  const isFirst = recorded.earlier.length === 0;
  const conversation =
    recorded.earlier[0] === null
      ? "in a thread whose start it lacks, so it cannot tell whether this is the same"
      : isFirst
        ? "as a first question"
        : "after other questions than this conversation has";
  return [
    !isOurs && !isDeepStrictEqual(recorded.earlier, earlier) && conversation,
    !isOurs &&
      !isDeepStrictEqual(recorded.tools, tools) &&
      `with ${recorded.tools.join(" and ") || "no tool"} enabled`,
    (!isOurs || country !== undefined) &&
      recorded.country !== country &&
      `with ${recorded.country ? `the country ${recorded.country}` : "no country"}`,
  ].filter((it) => it !== false);
}

/** Reads a HAR, or a folder's newest, and returns the edits that answer a question from it. */
export function readReplay(
  named: string,
  contract: Contract,
  paced: boolean,
): (call: Call, history: History) => Edit[] {
  const file = newestRecording(named) ?? named;
  const bytes = readUserFile(file, "the recording", HAR_LIMIT_MIB);
  const byQuestion = new Map<string, Recorded[]>();
  /** A run's own questions, which may be quoted. Those of other traffic may be a patient's words. */
  const quotable: Record<Api, string[]> = { v3: [], v2: [] };
  explaining(`Cannot replay ${file}`, () => {
    const threads = new Map<string | undefined, (string | null)[]>();
    for (const heard of exchangesIn(bytes).sort((a, b) => a.sentAt - b.sentAt)) {
      const exchange = withIntent(heard, contextOf(contract), "file");
      const { api, request, response } = exchange;
      const { question, threadId } = readFields(api, sentJson(exchange));
      if (!question) continue;
      const thread = threadId ? (threads.get(threadId) ?? [null]) : [];
      if (API[api].threads && isSuccess(exchange))
        threads.set(
          conversationOf(api, request, response?.headers),
          answerOf(exchange)?.stop ? thread : [...thread, question],
        );
      const given = recordedOf(exchange, contract, paced);
      if (!given) continue;
      const [key, isOurs] = [keyOf(api, question), "probe" in heard];
      const recorded = { question, isOurs, ...circumstancesOf(api, sentJson(exchange), thread), ...given };
      byQuestion.set(key, [recorded, ...(byQuestion.get(key) ?? [])]);
      if (isOurs && key.length < LONGEST_HINT) quotable[api].push(bare(question));
    }
    if (byQuestion.size === 0) throw new Error("it has no whole answer together with its question");
  });

  return (call, { turns }) => {
    const { question } = readFields(call.api, call.body);
    const thread = turns.flatMap(({ prompt, answer }) => (answer.refusal ? [] : prompt.question));
    const now = circumstancesOf(call.api, call.body, thread);
    const obstacles = (it: Recorded): string[] => {
      const lacking = it.reply ? toolsLacking(it.reply, contract, call) : [];
      const found = differences(it, now);
      return found.length === 0 && lacking.length > 0 ? [`with ${lacking.join(" and ")} enabled`] : found;
    };
    const likeness = (it: Recorded): number =>
      2 * Number(it.question === question) + Number(isDeepStrictEqual(it.tools, now.tools));
    const [nearest] = (byQuestion.get(keyOf(call.api, question)) ?? []).toSorted(
      (a, b) => obstacles(a).length - obstacles(b).length || likeness(b) - likeness(a),
    );
    if (nearest && obstacles(nearest).length === 0) return nearest.edits;
    const known = call.api ? quotable[call.api] : [];
    const hint =
      known.length > 0 ? ` The nearest is: ${closest(question.slice(0, LONGEST_HINT), known)}` : "";
    const why = nearest
      ? `The recording has no answer to this request. It has this question ${obstacles(nearest).join(", and ")}.`
      : `The recording has no ${call.api} answer to this question.${hint}`;
    return [{ admitted: () => mockError(501, why) }];
  };
}
