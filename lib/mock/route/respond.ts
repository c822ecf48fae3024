import { API } from "../../model/api/apis.ts";
import type { Call } from "../call.ts";
import type { MockAnswer, Refusal, StoredTurn } from "../content/answer.ts";
import { compose, MOCK_REFUSED_QUESTION, messagesOf } from "../content/compose.ts";
import { applyEdits, type Edit, type Stages } from "../edits/edit.ts";
import { notFound } from "../render/errors.ts";
import { type MockReply, NO_CONTENT, type Wire } from "../render/reply.ts";

import { renderV2 } from "../render/v2.ts";
import { renderV3 } from "../render/v3.ts";
import { totalDelay, toWire } from "../render/wire.ts";
import { ACCOUNTS } from "./accounts.ts";
import { isTooLong, readFields } from "./fields.ts";
import { type Attempt, firstObjection } from "./gates.ts";
import type { Settings } from "./settings.ts";
import type { Store } from "./store.ts";

export interface State {
  settings: Settings;
  edits: readonly Edit[];
  store: Store;
  /** The calls before this one. */
  calls: readonly Call[];
  newId(): string;
}

export interface Handled {
  wire: Wire;
  /** The turn that the wire carries. */
  turn: StoredTurn | undefined;
  /** How long that turn keeps running after the wire's last piece. */
  lingerMs: number;
}

type Editor = <Stage extends keyof Stages>(stage: Stage, value: Stages[Stage]) => Stages[Stage];
type Routed = { reply: MockReply; turn?: StoredTurn };

const RENDER = { v3: renderV3, v2: renderV2 };

/** Takes a call through every stage. It is synchronous, so two requests cannot both find a thread free. */
export function respond(call: Call, state: State): Handled {
  const { settings: usual, edits, store, calls } = state;
  const history = { calls, turns: store.turns("v3", readFields(call.api, call.body).threadId) };
  const edit: Editor = (stage, value) => applyEdits(edits, stage, value, call, history);

  const settings = edit("settings", usual);
  const intercepted = edit("intercept", undefined);
  const { reply, turn }: Routed = intercepted ? { reply: intercepted } : route(call, settings, state, edit);
  // Set before the hook too, so that an edit can be confined to one status.
  call.reply = reply;
  call.reply = edit("reply", reply);
  const wire = edit("wire", toWire(call.reply, call));
  call.wire = wire;

  // An edit that cuts the wire short does not cut the answer short.
  const unsentMs = (reply.durationMs ?? 0) - (reply.elapsedMs ?? 0) - totalDelay(wire.pieces);
  return { wire, turn, lingerMs: Math.max(0, unsentMs) + settings.lockLingerMs };
}

function route(call: Call, settings: Settings, state: State, edit: Editor): Routed {
  const { store } = state;
  const { api } = call;
  if (!api || call.route === "other") return { reply: notFound(`No route for ${call.method} here.`) };
  const account = edit("account", call.role && ACCOUNTS[call.role]);
  const body = call.route === "chat" ? edit("body", call.body) : undefined;
  const fields = readFields(api, body);
  const turns = store.turns(api, call.resumeId ?? fields.threadId);
  const attempt = { api, call, settings, account, body, fields, turns };

  const objection = firstObjection(attempt, store);
  if (objection) return { reply: objection };
  if (call.route === "resume") return resume(attempt);
  const instead = edit("admitted", undefined);
  return instead ? { reply: instead } : ask(attempt, state, edit);
}

function ask(attempt: Attempt, { store, newId }: State, edit: Editor): Routed {
  const { api, call, settings, account, fields } = attempt;
  const { question, tools, suggestions } = fields;
  const history = [...attempt.turns.flatMap(messagesOf), ...fields.context];
  const prompt = edit("prompt", { question, history, tools, suggestions, refusal: refusalOf(attempt) });
  const planned: MockAnswer = {
    threadId: fields.threadId ?? newId(),
    messageId: newId(),
    runId: `run_${newId()}`,
    deltas: settings.deltas,
    ...compose(api, prompt, settings.tools),
  };
  call.answer = planned;
  const answer = edit("answer", planned);
  call.answer = answer;

  const { answerMs, firstTextMs } = settings;
  // An over-long question is refused at once. Any other refusal comes when the first text would have.
  const refusalMs = answer.refusal === "question_too_long" ? 0 : (firstTextMs ?? answerMs);
  const pace = answer.refusal ? { durationMs: refusalMs } : { durationMs: answerMs, firstTextMs };
  const turn = { partner: account?.partner, prompt, answer, startedAt: call.time, pace, running: true };
  store.add(api, turn);
  return { reply: { ...RENDER[api](answer, fields.lane, call), ...pace }, turn };
}

function refusalOf({ api, fields, settings }: Attempt): Refusal | undefined {
  const measured = API[api].stop.hasCode && settings.gates.includes("length");
  if (measured && isTooLong(fields.question, settings.questionLimit[api])) return "question_too_long";
  return fields.question.includes(MOCK_REFUSED_QUESTION) ? "content_policy_stop" : undefined;
}

function resume({ api, call, settings, turns }: Attempt): Routed {
  const turn = turns.at(-1);
  if (!turn || !(turn.running || settings.replayFinished[api])) return { reply: NO_CONTENT };
  call.answer = turn.answer;
  const { durationMs } = turn.pace;
  const elapsedMs = turn.running ? Math.min(durationMs, Math.round(call.time - turn.startedAt)) : durationMs;
  return { reply: { ...RENDER[api](turn.answer, "streamed", call), ...turn.pace, elapsedMs }, turn };
}
