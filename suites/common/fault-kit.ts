// What fault tables are written in: the mock's edits, and a few that only faults need.

import type { Call } from "../../lib/mock/call.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { editBody, editStatus, replyWith, when } from "../../lib/mock/edits/index.ts";
import { errorReply } from "../../lib/mock/render/errors.ts";
import type { CheckId, SharedCheck } from "../../lib/model/ids.ts";
import { dig, type Json, type Path, setAt } from "../../lib/model/json.ts";
import type { Scope } from "../../lib/model/scope.ts";

export * from "../../lib/mock/edits/index.ts";
export { errorReply, rateLimited } from "../../lib/mock/render/errors.ts";
export { DONE_FRAME, jsonReply, textReply } from "../../lib/mock/render/reply.ts";

/** An edit, with any options that a run needs in order to see it. */
export type FaultEdit = Edit & { options?: Partial<Scope> };

/** For each check's id, the faults that it must catch, by name. Each is confined to its check's API. */
export type FaultTable = { [Id in CheckId]?: Record<string, FaultEdit> };

export const STREAMED = { lane: "streamed" } as const;
export const JSON_LANE = { lane: "json" } as const;

/** A condition: the request's value at this path passes the test. */
export function sent(path: Path, test: (value: Json | undefined) => boolean): (call: Call) => boolean {
  return (call) => call.route === "chat" && test(dig(call.body, ...path));
}

/** Mends a wrong value before validation sees it. With no replacement, the value is dropped. */
export function tolerate(path: Path, wrong: (value: Json | undefined) => boolean, replacement?: Json): Edit {
  return editBody((body) => {
    const reachable = typeof dig(body, ...path.slice(0, -1)) === "object";
    return reachable && wrong(dig(body, ...path)) ? (setAt(body, path, replacement) ?? body) : body;
  });
}

/** Refuses a valid value as invalid. */
export function reject(path: Path, refused: (value: Json | undefined) => boolean): Edit {
  return when(
    (call) => call.role === "main" && sent(path, refused)(call),
    replyWith((call) => errorReply("invalid_request_body", call)),
  );
}

export function changeStatus(from: number, to: number): Edit {
  return editStatus(from, () => ({ status: to }));
}

/** The same for the checks that every API has, by their ids less the API. */
export type SharedFaultTable = { [Name in SharedCheck]?: Record<string, FaultEdit> };
