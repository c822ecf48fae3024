import type { Json } from "../../basics/json.ts";
import { API } from "../../model/api/apis.ts";
import type { Api } from "../../model/api/terms.ts";
import type { Call } from "../call.ts";
import type { StoredTurn } from "../content/answer.ts";
import { errorReply, notFound, rateLimited, unauthorized } from "../render/errors.ts";
import type { MockReply } from "../render/reply.ts";
import type { Account } from "./accounts.ts";
import { type Fields, isTooLong } from "./fields.ts";
import type { Gate, Settings } from "./settings.ts";
import type { Store } from "./store.ts";

/** A request after the edits have changed it, as the gates see it. */
export interface Attempt {
  api: Api;
  call: Call;
  settings: Settings;
  account: Account | undefined;
  body: Json | undefined;
  fields: Fields;
  /** The turns of the thread or run that it names, whoever owns them. */
  turns: readonly StoredTurn[];
}

const OBJECTIONS: Record<Gate, (attempt: Attempt, store: Store) => MockReply | false> = {
  key: ({ account, call }) => !account && unauthorized(call),
  quota: ({ account, call, settings: { quota } }, store) => {
    const seconds = account?.limited ? store.spend(call.key, quota, call.time) : 0;
    return seconds > 0 && rateLimited(seconds, quota.requests);
  },
  body: ({ api, body, call, settings }) =>
    call.route === "chat" && !settings.isValidBody(api, body) && errorReply("invalid_request_body", call),
  access: ({ api, account, call }) =>
    API[api].entitlements && account?.v3 === false && errorReply("access_not_enabled", call),
  tools: ({ account, fields, call, settings }) =>
    fields.tools.some(
      (tool) => Object.hasOwn(settings.tools, tool) && account?.tools.includes(tool) === false,
    ) && errorReply("tool_not_enabled", call),
  // v2 reports an over-long question as a refusal, because its streamed lane has no 413.
  length: ({ api, fields, settings, call }) =>
    !API[api].stop.hasCode &&
    isTooLong(fields.question, settings.questionLimit[api]) &&
    errorReply("question_too_long", call),
  thread: ({ api, account, fields, settings, call, turns: [first] }) => {
    if (call.route === "chat" && fields.threadId === undefined) return false;
    if (first && (!settings.isolateThreads || first.partner === account?.partner)) return false;
    return API[api].threads
      ? errorReply("thread_not_found", call)
      : notFound("This partner has no such run.");
  },
  busy: ({ call, turns }) =>
    call.route === "chat" && turns.some((turn) => turn.running) && errorReply("answer_in_progress", call),
  full: ({ settings, call, turns }) =>
    call.route === "chat" && turns.length >= settings.maxTurns && errorReply("conversation_too_long", call),
};

/** The error from the first gate that objects, if any does. */
export function firstObjection(attempt: Attempt, store: Store): MockReply | undefined {
  for (const gate of attempt.settings.gates) {
    const objection = OBJECTIONS[gate](attempt, store);
    if (objection) return objection;
  }
  return undefined;
}
