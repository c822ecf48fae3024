// Counts slips by kind of answer. A slip is a breach that a model can make by chance. It fails only as a habit.
import type { Observation, Subject } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import { dig } from "../model/json.ts";
import { laneOf, sentJson } from "../wire/read.ts";
import { toolsOf, turnOf } from "../wire/turn.ts";

/** A slip is a habit when this many answers of one kind have it, and none of that kind is free of it. */
export const HABIT = 3;

/** The answers of one kind that show a check's slip, and whether any of that kind is free of it. */
export interface Tally {
  slipped: Set<Exchange>;
  /**
   * How many different questions those answer. A repeated question counts once, since a model may well repeat its
   * answer.
   */
  count: number;
  cleared: boolean;
}

/** The kind of an answer. Slips are counted among answers with the same lane, tools, kind of turn and variant. */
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
    const tally = tallies.get(kind) ?? { slipped: new Set(), count: 0, cleared: false };
    const isSame = (other: Exchange): boolean =>
      other === subject.exchange || askedAlike(other, subject.exchange);
    if (![...tally.slipped].some(isSame)) tally.count++;
    tally.slipped.add(subject.exchange);
    tallies.set(kind, tally);
  }
  // One answer may give several subjects. It is free of the slip only if all of them are.
  for (const { subject, kind } of seen) {
    const tally = tallies.get(kind);
    if (tally && !tally.slipped.has(subject.exchange)) tally.cleared = true;
  }
  return tallies;
}

/** Only the suite's own questions can be compared, since those of other traffic may have been blanked. */
function askedAlike(one: Exchange, other: Exchange): boolean {
  return one.intent.walk !== undefined && dig(sentJson(one), "question") === dig(sentJson(other), "question");
}

export function isHabit(tally: Tally | undefined): boolean {
  return tally !== undefined && !tally.cleared && tally.count >= HABIT;
}
