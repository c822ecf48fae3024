import type { Call } from "../call.ts";
import { stringifyWithEcho } from "./echo.ts";
import type { MockReply, Piece, Wire } from "./reply.ts";

/** The frames that open a stream go out together, and so do those that close it. */
const TOGETHER = 2;

export function toWire(reply: MockReply, call: Call): Wire {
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

function textsOf({ text, frames, json }: MockReply, call: Call): string[] {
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
