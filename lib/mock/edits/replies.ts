// Edits to a reply, before it becomes bytes.

import { isObject, type Json, type JsonObject, type Path, setAt } from "../../basics/json.ts";
import type { Call } from "../call.ts";
import type { MockReply } from "../render/reply.ts";
import type { Edit } from "./edit.ts";

/** Replaces parts of each reply that has this status. */
export function editStatus(
  status: number,
  change: (reply: MockReply, call: Call) => Partial<MockReply>,
): Edit {
  return { reply: (reply, call) => (reply.status === status ? { ...reply, ...change(reply, call) } : reply) };
}

/** Sets headers by lower-case name. An undefined value removes one. */
export function setHeaders(headers: MockReply["headers"]): Edit {
  return { reply: (reply) => ({ ...reply, headers: { ...reply.headers, ...headers } }) };
}

/** Rewrites each reply whose body is a JSON object. */
export function editJson(change: (json: JsonObject, call: Call) => Json): Edit {
  return {
    reply: (reply, call) => (isObject(reply.json) ? { ...reply, json: change(reply.json, call) } : reply),
  };
}

/** Sets, or with undefined removes, one value in each JSON reply. */
export function setJson(path: Path, value: Json | undefined): Edit {
  return editJson((json) => setAt(json, path, value));
}

export function changeStatus(from: number, to: number): Edit {
  return editStatus(from, () => ({ status: to }));
}
