import { dig, type Json, parseJson } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { API } from "../model/api/apis.ts";
import type { Lane } from "../model/api/terms.ts";
import { type Exchange, type Frame, isStream } from "../model/runs/exchange.ts";
import { tooDeep } from "./limits.ts";
import { SseReader, type Stream } from "./sse.ts";

/** The request's body, parsed. */
export const sentJson = memoize(({ request }: Exchange): Json | undefined => parseJson(request.body ?? ""));

/** The lane that the request asked for. */
export function laneOf(exchange: Exchange): Lane {
  return dig(sentJson(exchange), "stream") === false ? "json" : "streamed";
}

export function responseText({ response }: Exchange): string {
  return new TextDecoder().decode(response?.body);
}

export const responseJson = memoize((exchange: Exchange): Json | undefined => {
  if (streamOf(exchange)) return undefined;
  const text = responseText(exchange);
  return tooDeep(text) ? undefined : parseJson(text);
});

export function errorCode(exchange: Exchange): Json | undefined {
  return dig(responseJson(exchange), "error", "code");
}

/** The response's frames with their arrival times, or undefined when it is no stream. */
export const streamOf = memoize(({ response }: Exchange): Stream | undefined => {
  if (!response || !isStream(response, response.body)) return undefined;
  const reader = new SseReader(response.body);
  let start = 0;
  for (const { at, end } of response.chunks) {
    reader.push(response.body.subarray(start, end), at);
    start = end;
  }
  return reader.end();
});

/** The frames that make up the parts of a message. */
const PART = /^(text|reasoning|tool|source|data)-|^(file|custom)$/;

/**
 * The frames that a client keeps. AI SDK 7 sends `reset-step` when it tries a step again, and that takes back every part
 * that the step began.
 */
export const standingFrames = memoize((exchange: Exchange): Frame[] => {
  const frames = streamOf(exchange)?.frames ?? [];
  if (!frames.some(({ type }) => type === "reset-step")) return frames;
  const [kept, earlierCalls] = [[] as Frame[], new Set<Json | undefined>()];
  const outlastsStep = ({ type = "", json }: Frame): boolean =>
    !PART.test(type) || (type.startsWith("tool-output") && earlierCalls.has(json?.toolCallId));
  let step: Frame[] = [];
  const keep = (some: Frame[]): void => {
    for (const frame of some) {
      kept.push(frame);
      if (frame.type?.startsWith("tool-input")) earlierCalls.add(frame.json?.toolCallId);
    }
    step = [];
  };
  for (const frame of frames) {
    step.push(frame);
    if (frame.type === "start-step") keep(step);
    if (frame.type === "reset-step") keep(step.filter(outlastsStep));
  }
  keep(step);
  return kept;
});

/** The frame by which a stream declines its question, if it has one. */
export function stopFrameOf(exchange: Exchange): Frame | undefined {
  return standingFrames(exchange).find(API[exchange.api].stop.is);
}

/** The error code in that frame. v3's has none. */
export function stopCode(exchange: Exchange): Json | undefined {
  return dig(stopFrameOf(exchange)?.json, "data", "code");
}

export function deltasIn(frames: Frame[]): (Json | undefined)[] {
  return frames.filter(({ type }) => type === "text-delta").map(({ json }) => json?.delta);
}

/** The answer's text in either lane, with a stream's deltas joined. */
export function answerText(exchange: Exchange): string {
  const parts = streamOf(exchange)
    ? deltasIn(standingFrames(exchange))
    : [dig(responseJson(exchange), "answer")];
  return parts.filter((part) => typeof part === "string").join("");
}

/** The longest time without a byte, from the response's headers to its last byte or its cut. */
export function longestGap({ response, ending }: Exchange): number {
  let [last, longest] = [response?.at ?? ending.at, 0];
  for (const { at } of [...(response?.chunks ?? []), ...(ending.kind === "complete" ? [] : [ending])]) {
    longest = Math.max(longest, at - last);
    last = at;
  }
  return longest;
}
