// Edits to how a request is taken.

import { isObject, type Json, type JsonObject } from "../../basics/json.ts";
import type { Call } from "../call.ts";
import { type ErrorCode, errorReply } from "../render/errors.ts";
import type { MockReply } from "../render/reply.ts";
import type { Gate, Settings } from "../route/settings.ts";
import type { Edit } from "./edit.ts";

export function withSettings(changes: Partial<Settings>): Edit {
  return { settings: (settings) => ({ ...settings, ...changes }) };
}

/** Lets through every request that this gate would stop. */
export function withoutGate(gate: Gate): Edit {
  return {
    settings: (settings) => ({ ...settings, gates: settings.gates.filter((other) => other !== gate) }),
  };
}

/** Gives a known key these tools, in place of its own. */
export function withTools(...tools: string[]): Edit {
  return { account: (account) => account && { ...account, tools } };
}

/** Answers outright, with no gate passed and no answer planned. */
export function replyWith(reply: MockReply | ((call: Call) => MockReply)): Edit {
  return { intercept: (_, call) => (typeof reply === "function" ? reply(call) : reply) };
}

/** Answers outright with one of the API's errors. */
export function failWith(code: ErrorCode): Edit {
  return replyWith((call) => errorReply(code, call));
}

/** Rewrites a request body that is an object. A field set to undefined counts as absent. */
export function editBody(change: (body: JsonObject, call: Call) => Json): Edit {
  return { body: (body, call) => (isObject(body) ? change(body, call) : body) };
}
