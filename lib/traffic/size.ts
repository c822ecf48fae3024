// The size limits for judging traffic. Judging takes many times a body's size in memory, and the proxy must not run
// out.

import type { RecordedRequest } from "../model/runs/exchange.ts";
import { inMib, LIMITS, tooDeep } from "../wire/limits.ts";

const MOST = { requestBytes: 2 * 2 ** 20, values: 50_000 };
/** A delta's frame has about this many JSON values, which do not count against its stream's limit. */
const VALUES_OF_A_FRAME = 5;

export const SIZE_LIMITS =
  `${inMib(MOST.requestBytes)} or ${LIMITS.jsonDepth} levels for a request, ${inMib(LIMITS.bodyBytes)} or ` +
  `${LIMITS.frames} frames for a response, and ${MOST.values} JSON values`;

export function isRequestTooLarge({ body = "" }: RecordedRequest): boolean {
  return Buffer.byteLength(body) > MOST.requestBytes || countOf(",", body) > MOST.values || tooDeep(body);
}

/** Frames and values are counted in the bytes, since reading too many is what the limits prevent. */
export function isResponseTooLarge(body: Buffer): boolean {
  if (body.length <= MOST.values) return false;
  if (body.length > LIMITS.bodyBytes) return true;
  const frames = countFrames(body);
  return (
    frames > LIMITS.frames || countOf(",", body.toString("latin1")) > MOST.values + VALUES_OF_A_FRAME * frames
  );
}

/** Counts a body's frames without parsing them. */
export function countFrames(body: Buffer | undefined): number {
  return countOf("data:", body?.toString("latin1") ?? "");
}

function countOf(sign: string, text: string): number {
  let count = 0;
  for (let at = text.indexOf(sign); at >= 0; at = text.indexOf(sign, at + 1)) count++;
  return count;
}
