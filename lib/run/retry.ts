// The one retry policy: what is tried again, after which pauses, and for how long.

import { THRESHOLDS } from "../model/api/thresholds.ts";
import type { Control } from "./control.ts";

const PAUSE_MS = { first: 250, longest: 5000 };

/** The most that waiting on 429s may take, in multiples of `--timeout`. */
export const THROTTLED_TIMEOUTS = 5;

/**
 * The longest wait for each cause of a retry. All depend on `--timeout`. A run that is not `paced` takes only seconds, so
 * it waits less for a target or a model to recover.
 */
export function patience(
  timeoutMs: number,
  paced = true,
): Record<"throttled" | "outage" | "recovery" | "locked", number> {
  return {
    throttled: THROTTLED_TIMEOUTS * timeoutMs,
    outage: Math.min(THRESHOLDS.outageMs / (paced ? 1 : 5), timeoutMs),
    recovery: paced ? Math.min(THRESHOLDS.recoveryMs, timeoutMs / 2) : 0,
    locked: timeoutMs + Math.min(THRESHOLDS.longestLockMs, timeoutMs) + THRESHOLDS.lockGraceMs,
  };
}

/** The pause after a try, counted from 1. It doubles each time. */
export function pauseAfter(tries: number): number {
  return Math.min(PAUSE_MS.first * 2 ** (tries - 1), PAUSE_MS.longest);
}

/** Tries until the result is settled or the time is up, and returns the last result. */
export async function tryUntil<Result>(
  control: Pick<Control, "now" | "sleep">,
  withinMs: number,
  attempt: (tries: number) => Promise<Result>,
  isSettled: (result: Result) => boolean,
): Promise<Result> {
  const end = control.now() + withinMs;
  for (let tries = 1; ; tries++) {
    const result = await attempt(tries);
    if (isSettled(result) || control.now() >= end) return result;
    await control.sleep(Math.min(pauseAfter(tries), end - control.now()));
  }
}
