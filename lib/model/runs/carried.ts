import type { Api, Lane } from "../api/terms.ts";

/** What one run saw of the answers of one API and lane. */
export interface LaneTally {
  api: Api;
  lane: Lane;
  answers: number;
  /** How many streams ended normally but had a failure frame. */
  failureFrames: number;
  /** A check failed on some of these answers, and held on most. */
  intermittent?: boolean;
}

/**
 * What a run passes to the next run on the same target, which uses it to plan. Both report.json and the recording store
 * it.
 */
export interface Carried {
  /** A fingerprint of the main key. */
  key?: string;
  /** A v3 thread of that key, and the case references of its last question. */
  thread?: { id: string; words: string[] };
  /** The latest runs that paid for answers, oldest first. */
  runs: LaneTally[][];
}

export const CARRIED_RUNS = 10;

export function talliesOf(carried: Carried | undefined, api: Api, lane: Lane): LaneTally[] {
  return (carried?.runs ?? []).flat().filter((it) => it.api === api && it.lane === lane);
}
