import type { Frame, RecordedResponse } from "../model/runs/exchange.ts";
import { isDelta } from "./deltas.ts";
import { LIMITS, PAST_LIMIT } from "./limits.ts";

/** How much more a run may keep for judging, by each of LIMITS.run. Also used for one response's share. */
export type Room = Record<keyof typeof LIMITS.run, number>;

/** A parsed frame takes about this much memory beyond its text. */
const FRAME_BYTES = 100;

export function emptyRoom(): Room {
  return { ...LIMITS.run };
}

/** By how much a frame's share of `Room.content` differs from its bytes. Of a delta, only the text stays. */
export function contentBeyondBytes(frame: Frame): number {
  if (!isDelta(frame)) return FRAME_BYTES;
  const text = frame.json?.delta ?? frame.json?.inputTextDelta;
  return typeof text === "string" ? text.length - `data: ${frame.data}\n\n`.length : 0;
}

/** A recorded body's share, as it was counted while it arrived. */
export function shareOf({ body, chunks }: RecordedResponse, frames: Frame[] = []): Room {
  const content = frames.reduce((sum, frame) => sum + contentBeyondBytes(frame), body.length);
  return {
    bytes: body.length,
    content: Math.max(0, content),
    frames: Math.max(frames.length, chunks.length),
  };
}

/** Takes a share out of the room, or names the limit that it would pass. */
export function takeRoom(room: Room, share: Room): string | undefined {
  const kinds = Object.keys(room) as (keyof Room)[];
  const lacking = kinds.find((kind) => share[kind] > room[kind]);
  if (lacking) return PAST_LIMIT.run[lacking];
  for (const kind of kinds) room[kind] -= share[kind];
  return undefined;
}
