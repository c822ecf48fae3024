import type { Check, Evidence, Observation, Subject } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import { laneOf } from "../wire/read.ts";
import { toolsOf, turnOf } from "../wire/turn.ts";
import { Slots } from "./slots.ts";

/** So many answers of one kind, with none free of a slip, make it a habit. */
export const HABIT = 3;

/** The answers of one kind that show a check's slip, and whether any of that kind is free of it. */
export interface Tally {
  slipped: Set<Exchange>;
  cleared: boolean;
}

/** Answers are of one kind when a model would be asked alike: the same lane, tools and place in a thread. */
export function kindOf({ exchange, variant }: Subject): string {
  return [laneOf(exchange), toolsOf(exchange), turnOf(exchange), variant].join(" ");
}

export function tallySlips(observations: Observation[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  const seen = observations
    .filter(({ unseen }) => !unseen)
    .map((it) => ({ ...it, kind: kindOf(it.subject) }));
  for (const { subject, breaches, kind } of seen) {
    if (!breaches.some(({ slip }) => slip)) continue;
    const tally = tallies.get(kind) ?? { slipped: new Set(), cleared: false };
    tally.slipped.add(subject.exchange);
    tallies.set(kind, tally);
  }
  // An answer may be several subjects, and is free of the slip only if all of them are.
  for (const { subject, kind } of seen) {
    const tally = tallies.get(kind);
    if (tally && !tally.slipped.has(subject.exchange)) tally.cleared = true;
  }
  return tallies;
}

export function isHabit(tally: Tally | undefined): boolean {
  return tally !== undefined && !tally.cleared && tally.slipped.size >= HABIT;
}

/**
 * How many answers in a row have shown one of this exchange's slips, or 0 when asking again would show nothing
 * new. A run asks once more than a habit needs, since among dozens of kinds three slips in a row do come by chance.
 */
function openSlips(checks: Check[], evidence: Evidence, exchange: Exchange): number {
  // Its own conversation is enough to show whether it slipped at all, which few answers do.
  const own = evidence.filter((it) => it.probe === exchange.probe);
  const slipping = (check: Check): boolean =>
    check.judge(own).some((it) => it.subject.exchange === exchange && it.breaches.some(({ slip }) => slip));
  const runs = checks
    .filter((check) => check.slip && check.level === "MUST" && check.api === exchange.api && slipping(check))
    .flatMap((check) => {
      const open = [...tallySlips(check.judge(evidence)).values()].filter(({ cleared }) => !cleared);
      if (open.some(({ slipped }) => slipped.size > HABIT)) return [];
      return open.filter(({ slipped }) => slipped.has(exchange)).map(({ slipped }) => slipped.size);
    });
  return Math.max(0, ...runs);
}

/** Asks the same in other words. `attempt` counts from 1. Undefined when the budget has no room. */
export type AskAgain = (attempt: number) => Promise<Exchange | undefined>;

/** Follows up one slip at a time, so that the few spare answers settle one question and are not spread over many. */
export function slipSettler(
  checks: Check[],
  spareAnswers: () => number,
): (evidence: () => Evidence, first: Exchange, askAgain: AskAgain) => Promise<void> {
  const turn = new Slots(1);
  return async (evidence, first, askAgain) => {
    if (openSlips(checks, evidence(), first) === 0) return;
    await turn.use(async () => {
      let last: Exchange | undefined = first;
      for (let attempt = 1; last; attempt++) {
        const inARow = openSlips(checks, evidence(), last);
        // The answer that would make a habit is asked for only if one more could still clear it.
        if (inARow === 0 || (inARow === HABIT - 1 && spareAnswers() < 2)) return;
        last = await askAgain(attempt);
      }
    });
  };
}
