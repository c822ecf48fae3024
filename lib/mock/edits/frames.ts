import type { JsonObject } from "../../basics/json.ts";
import { DONE } from "../../model/runs/exchange.ts";
import type { Call } from "../call.ts";
import { DONE_FRAME, type MockFrame } from "../render/reply.ts";
import type { Edit } from "./edit.ts";

/** A frame's `type`; `[DONE]` for the end marker, and undefined for other raw text. */
export function frameType(frame: MockFrame): string | undefined {
  if (typeof frame === "string") return frame === DONE_FRAME ? DONE : undefined;
  return typeof frame.type === "string" ? frame.type : undefined;
}

export const isDelta = (frame: MockFrame): frame is JsonObject => frameType(frame) === "text-delta";

/** Rewrites the list of frames of each stream, resumed ones included. */
export function editFrames(change: (frames: MockFrame[], call: Call) => MockFrame[]): Edit {
  return {
    reply: (reply, call) => (reply.frames ? { ...reply, frames: change(reply.frames, call) } : reply),
  };
}

/** Replaces each JSON frame of a type, or of every type for `*`, with any number of frames. */
export function mapFrames(
  type: string,
  change: (frame: JsonObject, call: Call) => MockFrame | MockFrame[],
): Edit {
  return editFrames((frames, call) =>
    frames.flatMap<MockFrame>((frame) =>
      typeof frame !== "string" && (type === "*" || frame.type === type) ? change(frame, call) : frame,
    ),
  );
}

export function dropFrames(...types: string[]): Edit {
  return editFrames((frames) => frames.filter((frame) => !types.some((type) => type === frameType(frame))));
}

/** Adds frames before the first of a type, if there is one. */
export function insertBefore(type: string, ...added: MockFrame[]): Edit {
  return editFrames((frames) => {
    const at = frames.findIndex((frame) => frameType(frame) === type);
    return at < 0 ? frames : frames.toSpliced(at, 0, ...added);
  });
}

/** Adds frames after the last of a type, if there is one. */
export function insertAfter(type: string, ...added: MockFrame[]): Edit {
  return editFrames((frames) => {
    const at = frames.findLastIndex((frame) => frameType(frame) === type);
    return at < 0 ? frames : frames.toSpliced(at + 1, 0, ...added);
  });
}

/** Moves every frame of a type to just before the first of another, if there is one. */
export function moveBefore(type: string, anchor: string): Edit {
  return editFrames((frames) => {
    const moved = frames.filter((frame) => frameType(frame) === type);
    const others = frames.filter((frame) => frameType(frame) !== type);
    const at = others.findIndex((frame) => frameType(frame) === anchor);
    return at < 0 ? frames : others.toSpliced(at, 0, ...moved);
  });
}
