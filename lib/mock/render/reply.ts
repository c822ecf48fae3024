import type { Json, JsonObject } from "../../model/json.ts";

/** An object is sent as one `data:` frame. A string is sent as it stands, so it brings its own line ends. */
export type Frame = JsonObject | string;

export const DONE = "data: [DONE]\n\n";

/** A response before it becomes bytes. Its body is the first that is set of `text`, `frames` and `json`. */
export interface Reply {
  status: number;
  /** By lower-case name. An undefined one is not sent. */
  headers: Record<string, string | undefined>;
  text?: string;
  frames?: Frame[];
  json?: Json;
  /** Frames are spread over this time; any other body comes after it. */
  durationMs?: number;
  /** How much of `durationMs` has already passed, on a resume. What was due by then is sent at once. */
  elapsedMs?: number;
}

export function jsonReply(status: number, json: Json, headers: Reply["headers"] = {}): Reply {
  return { status, headers: { "content-type": "application/json", ...headers }, json };
}

export function textReply(status: number, text: string, type = "text/plain; charset=utf-8"): Reply {
  return { status, headers: { "content-type": type }, text };
}

export function streamReply(frames: Frame[], headers: Reply["headers"]): Reply {
  return {
    status: 200,
    headers: { "cache-control": "no-cache", "x-accel-buffering": "no", ...headers },
    frames,
  };
}

const DELTAS = 11;

/** The text in even parts. As with a real model, a cut may fall inside a word or a tag. */
export function deltasOf(text: string): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / DELTAS);
  const deltas: string[] = [];
  for (let at = 0; at < characters.length; at += size) deltas.push(characters.slice(at, at + size).join(""));
  return deltas;
}
