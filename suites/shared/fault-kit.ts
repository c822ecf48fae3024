// Types and helpers for writing tables of faults, beyond the mock's own edits.

import { isDeepStrictEqual } from "node:util";
import { dig, type Json, type Path, setAt } from "../../lib/basics/json.ts";
import type { Call } from "../../lib/mock/call.ts";
import { editPrompt } from "../../lib/mock/edits/answers.ts";
import type { Edit, History } from "../../lib/mock/edits/edit.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { setJson } from "../../lib/mock/edits/replies.ts";
import { editBody, failWith } from "../../lib/mock/edits/requests.ts";
import { type Condition, JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { editText, inStreams } from "../../lib/mock/edits/wire.ts";
import type { CheckId, SharedCheck } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Scope } from "../../lib/model/runs/recording.ts";

/** An edit, with any options that a run needs in order to see it. */
export type FaultEdit = Edit & { options?: Partial<Scope> };

/**
 * What a topic's faults.ts exports: for each check, those that it must catch, by name. Each is confined to its check's API. `both` has
 * the checks of every API, by their ids less the API.
 */
export type Faults = { both?: FaultTable<SharedCheck> } & {
  [A in Api]?: FaultTable<CheckId & `${A}.${string}`>;
};

type FaultTable<Id extends string> = { [Check in Id]?: Record<string, FaultEdit> };

/** The answers of each lane, as conditions for `when`. */
export const STREAMED_ANSWER = { ...STREAMED, route: "chat", status: 200 } as const;
export const JSON_ANSWER = { ...JSON_LANE, status: 200 } as const;

export const ONE_ID = "5b0c7f0e-9a3d-4c61-8e27-d41f6a2b8c95";

/** Confines an edit to the questions whose value at this path is the one given, or passes the test given. */
export function whenSent(
  path: Path,
  wanted: Json | undefined | ((value: Json | undefined) => boolean),
  edit: Edit,
): Edit {
  const test = typeof wanted === "function" ? wanted : (value: unknown) => isDeepStrictEqual(value, wanted);
  return when((call) => call.route === "chat" && test(dig(call.body, ...path)), edit);
}

/** Corrects a wrong value before validation sees it. With no replacement, the value is dropped. */
export function tolerate(path: Path, wrong: (value: Json | undefined) => boolean, replacement?: Json): Edit {
  return editBody((body) => {
    const reachable = typeof dig(body, ...path.slice(0, -1)) === "object";
    return reachable && wrong(dig(body, ...path)) ? (setAt(body, path, replacement) ?? body) : body;
  });
}

/** Refuses a valid value as invalid. */
export function reject(path: Path, refused: (value: Json | undefined) => boolean): Edit {
  return when({ role: "main" }, whenSent(path, refused, failWith("invalid_request_body")));
}

export const setErrorCode = (code: string): Edit => setJson(["error", "code"], code);

export const setInFrames = (type: string, path: Path, value: Json | undefined): Edit =>
  mapFrames(type, (frame) => setAt(frame, path, value));

/** Gives the model texts that are not of its conversation, after those that are. */
export function leakIntoHistory(texts: (call: Call, history: History) => string[]): Edit {
  return editPrompt(({ history }, call, past) => ({ history: [...history, ...texts(call, past)] }));
}

export const isText = (value: unknown): value is string => typeof value === "string";

export const respell = (change: Parameters<typeof editText>[0]): Edit => inStreams(editText(change));

export const inKnownThread: Condition = (_, { turns }) => turns.length > 0;

export const isSameQuestion = (one: Call, other: Call): boolean =>
  dig(one.body, "question") === dig(other.body, "question");

export const METADATA = {
  source: "s",
  thread_id: "t",
  message_id: "m",
  user_id: "u",
  timestamp: "2026-01-01T00:00:00Z",
};

export const absent = (value: Json | undefined): boolean => value === undefined;
