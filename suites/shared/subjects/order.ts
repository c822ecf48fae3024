// The machine that holds a stream to the overlay's table of frame order.

import { matches } from "../../../lib/basics/glob.ts";
import type { Json } from "../../../lib/basics/json.ts";
import type { FramePart, OrderRule, RequiredFrame } from "../../../lib/contract/grammar.ts";
import { isTerminal } from "../../../lib/model/api/apis.ts";
import { FRAME_TYPE, markAt, RAW_TEXT } from "../../../lib/model/checks/mark.ts";
import { type Breach, breach, inFrame } from "../../../lib/model/checks/outcome.ts";
import { named } from "../../../lib/model/checks/quote.ts";
import type { Frame } from "../../../lib/model/runs/exchange.ts";
import { isFailureFrame } from "../../../lib/wire/trouble.ts";
import type { Answer } from "./answer.ts";

/**
 * The first breach of a rule's frame, and of each of its parts. What a stream lacks counts only once it has its last
 * frame. With `midway` its start is unknown, so any part may be open already.
 */
export function disorder({ frame, parts = [] }: OrderRule, answer: Answer, midway = false): Breach[] {
  const found = [frame && misplaced(frame, answer), ...parts.map((part) => unpaired(part, answer, midway))];
  return found.filter((it) => it !== undefined);
}

function hasEnded({ frames, exchange }: Answer): boolean {
  return frames.some((frame) => isTerminal(exchange.api, frame));
}

function misplaced(rule: RequiredFrame, answer: Answer): Breach | undefined {
  const { type, place, except = [], once, ends = [] } = rule;
  const { frames } = answer;
  const own = frames.find((it) => it.type === type);
  const isBound = (frame: Frame): boolean => !matches(frame.type ?? "", except);

  const first = place === "first" ? frames.find(isBound) : undefined;
  if (first && first !== own) {
    const message = own
      ? `${nameOf(first)} comes before the ${type} frame`
      : `the stream begins with ${nameOf(first)}, and has no ${type} frame`;
    return inFrame(first.number, own ? "out-of-order" : "missing", message, own && markOf(first));
  }
  if (!own) {
    if (!hasEnded(answer) || (!rule.always && frames.some(isFailureFrame))) return undefined;
    return breach(
      rule.unlessStopped && answer.stop ? "suspected" : "missing",
      `the stream has no ${type} frame`,
    );
  }

  const isLate = (frame: Frame): boolean => {
    if (frame.type === type) return once === true;
    // An empty delta adds nothing.
    return place === "last" ? isBound(frame) : ends.includes(frame.type ?? "") && frame.json?.delta !== "";
  };
  const late = frames.slice(own.number).find(isLate);
  if (!late) return undefined;
  return late.type === type
    ? inFrame(late.number, "twice", `the stream has a second ${type} frame`, markOf(late))
    : inFrame(late.number, "out-of-order", `${nameOf(late)} comes after the ${type} frame`, markOf(late));
}

const nameOf = ({ type }: Frame): string => (type ? `the ${named(type)} frame` : "a frame");

/** One delta looks like the next, so its text is marked and not its type. */
function markOf({ json }: Frame): Breach["mark"] {
  if (!json) return RAW_TEXT;
  return json.delta === undefined ? FRAME_TYPE : markAt("/delta");
}

/** A frame outside its part is the worst, since a reader throws on it. A part that is left open only looks unfinished. */
function unpaired(part: FramePart, answer: Answer, midway: boolean): Breach | undefined {
  const { key, keyOptional, open: openers, inside, close, within, undoneBy, outlastsStep } = part;
  const [opener] = openers;
  const open = new Map<Json | undefined, Frame>();
  const standing = answer.standing === answer.frames ? undefined : new Set(answer.standing);
  const mayStayOpen = answer.stop !== undefined || answer.frames.some(isFailureFrame);
  let lesser: Breach | undefined;
  const closeAll = (frame?: number): void => {
    const message = `a ${opener} frame is not closed by a ${close} frame${frame ? ` before ${within}` : ""}`;
    if (close && open.size > 0 && !mayStayOpen)
      lesser ??= { mistake: "missing", path: close, frame, message };
    open.clear();
  };

  for (const frame of answer.frames) {
    const { type = "", number } = frame;
    if (type === undoneBy)
      for (const [id, began] of open) if (!outlastsStep || !standing?.has(began)) open.delete(id);
    if (type === within) closeAll(number);
    const opens = openers.includes(type);
    if (!opens && !inside.includes(type) && type !== close) continue;
    const given = frame.json?.[key];
    // The check on a frame's fields reports a missing key.
    if (given === undefined && !keyOptional) continue;
    if (opens) {
      const message = `the ${type} frame has the ${key} of an earlier one that is still open`;
      if (close && open.has(given))
        lesser ??= { ...inFrame(number, "twice", message, FRAME_TYPE), path: type, soft: true };
      open.set(given, open.get(given) ?? frame);
      continue;
    }
    const id = given === undefined ? [...open.keys()][0] : open.has(undefined) ? undefined : given;
    if (!open.has(id) && !midway) {
      const message = `the ${type} frame has no ${close ? "open" : "earlier"} ${opener} frame with the same ${key}`;
      return { ...inFrame(number, "missing", message, markAt(`/${key}`, { unsure: true })), path: opener };
    }
    if (type === close) open.delete(id);
  }
  if (hasEnded(answer)) closeAll();
  return lesser;
}
