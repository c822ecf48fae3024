import type { Call } from "../call.ts";
import { stringifyWithEcho } from "./echo.ts";
import type { Reply } from "./reply.ts";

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

/** The frames that open a stream go out together, and so do those that close it. */
const TOGETHER = 2;

export function toWire(reply: Reply, call: Call): Wire {
  const { durationMs = 0, elapsedMs = 0 } = reply;
  const texts = textsOf(reply, call);
  const gaps = Math.max(1, texts.length - 2 * TOGETHER + 1);
  let clock = elapsedMs;
  const pieces = texts.map((text, index) => {
    const closing = index >= texts.length - TOGETHER;
    const due = Math.round(durationMs * (closing ? 1 : (index - TOGETHER + 1) / gaps));
    const delayMs = Math.max(0, due - clock);
    clock += delayMs;
    return { bytes: Buffer.from(text), delayMs };
  });
  const headers = Object.entries(reply.headers).filter(
    (header): header is [string, string] => header[1] !== undefined,
  );
  return { status: reply.status, headers, pieces, ending: "end" };
}

function textsOf({ text, frames, json }: Reply, call: Call): string[] {
  if (text !== undefined) return [text];
  if (frames)
    return frames.map((frame) =>
      typeof frame === "string" ? frame : `data: ${stringifyWithEcho(frame, call)}\n\n`,
    );
  return json === undefined ? [] : [stringifyWithEcho(json, call)];
}

export function totalDelay(pieces: readonly Piece[]): number {
  return pieces.reduce((sum, piece) => sum + piece.delayMs, 0);
}
