import type { Exchange } from "../../model/runs/exchange.ts";
import type { Call } from "../call.ts";
import { stringifyWithEcho } from "./echo.ts";
import type { MockReply, Piece, Wire } from "./reply.ts";

/** This many frames at the start of a stream are sent together, and as many at its end. */
const TOGETHER = 2;

export function toWire(reply: MockReply, call: Call): Wire {
  const texts = textsOf(reply, call);
  const dueAt = schedule(reply, texts.length);
  let clock = reply.elapsedMs ?? 0;
  const pieces = texts.map((text, index) => {
    const due = Math.round(dueAt(index));
    const delayMs = Math.max(0, due - clock);
    clock += delayMs;
    return { bytes: Buffer.from(text), delayMs };
  });
  const headers = Object.entries(reply.headers).filter(
    (header): header is [string, string] => header[1] !== undefined,
  );
  return { status: reply.status, headers, pieces, ending: "end" };
}

/** When each piece is due. Frames are evenly spaced up to the first text, and from there to the end. */
function schedule(
  { frames = [], durationMs = 0, firstTextMs }: MockReply,
  count: number,
): (index: number) => number {
  const [opened, closing] = [TOGETHER - 1, count - TOGETHER];
  const text = frames.findIndex((frame) => typeof frame !== "string" && frame.type === "text-delta");
  const [middle, middleMs] =
    firstTextMs === undefined || text <= opened ? [opened, 0] : [text, Math.min(firstTextMs, durationMs)];
  return (index) => {
    if (index >= closing) return durationMs;
    if (index <= opened) return 0;
    return index <= middle
      ? (middleMs * (index - opened)) / (middle - opened)
      : middleMs + ((durationMs - middleMs) * (index - middle)) / (closing - middle);
  };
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

/** The response as a client that asked at `sentAt` would record it. */
export function asRecorded(
  { status, headers, pieces, ending }: Wire,
  sentAt: number,
): Required<Pick<Exchange, "sentAt" | "response" | "ending">> {
  let [at, end] = [sentAt, 0];
  const chunks = pieces.map(({ bytes, delayMs }) => {
    [at, end] = [at + delayMs, end + bytes.length];
    return { at, end };
  });
  const body = Buffer.concat(pieces.map(({ bytes }) => bytes));
  return {
    sentAt,
    response: { status, headers: Object.fromEntries(headers), at: chunks[0]?.at ?? at, body, chunks },
    ending: { kind: ending === "reset" ? "cut" : "complete", at },
  };
}
