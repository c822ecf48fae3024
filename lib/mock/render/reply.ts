import type { Json, JsonObject } from "../../basics/json.ts";

/** An object is sent as one `data:` frame. A string is sent as it stands, so it brings its own line ends. */
export type MockFrame = JsonObject | string;

export const DONE_FRAME = "data: [DONE]\n\n";

/** A response before it becomes bytes. Its body is the first that is set of `text`, `frames` and `json`. */
export interface MockReply {
  status: number;
  /** By lower-case name. An undefined one is not sent. */
  headers: Record<string, string | undefined>;
  text?: string;
  frames?: MockFrame[];
  json?: Json;
  /** Frames are spread over this time; any other body comes after it. */
  durationMs?: number;
  /** When in that time the first text is due. */
  firstTextMs?: number;
  /** How much of `durationMs` has already passed, on a resume. What was due by then is sent at once. */
  elapsedMs?: number;
}

export const NO_CONTENT: MockReply = { status: 204, headers: {} };

export function jsonReply(status: number, json: Json, headers: MockReply["headers"] = {}): MockReply {
  return { status, headers: { "content-type": "application/json", ...headers }, json };
}

export function textReply(status: number, text: string, type = "text/plain; charset=utf-8"): MockReply {
  return { status, headers: { "content-type": type }, text };
}

export function streamReply(frames: MockFrame[], headers: MockReply["headers"]): MockReply {
  return {
    status: 200,
    headers: { "cache-control": "no-cache", "x-accel-buffering": "no", ...headers },
    frames,
  };
}

/** The text in even parts. As with a real model, a cut may fall inside a word or a tag. */
export function deltasOf({ text, deltas: count }: { text: string; deltas: number }): string[] {
  const characters = [...text];
  const size = Math.ceil(characters.length / count);
  const deltas: string[] = [];
  for (let at = 0; at < characters.length; at += size) deltas.push(characters.slice(at, at + size).join(""));
  return deltas;
}

/** One write, and the pause before it. */
export interface Piece {
  bytes: Buffer;
  delayMs: number;
}

/** A response as it goes over the connection. */
export interface Wire {
  status: number;
  /** Sent as spelt here, with the first piece, which may be empty. With no piece, only a clean end sends them. */
  headers: [name: string, value: string][];
  /** Before any edit: a piece for each frame, or one for any other body. */
  pieces: Piece[];
  /** Compresses the pieces. A `buffered` stream is held back until it ends. */
  gzip?: "flushed" | "buffered";
  ending: "end" | "reset" | "open";
}
