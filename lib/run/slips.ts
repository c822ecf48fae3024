// Counts slips in groups of similar answers. A slip is a breach that a model can make by chance. It fails only as a habit.

import { dig } from "../basics/json.ts";
import { isPlainFollowUp } from "../model/api/drugs.ts";
import type { Observation, Subject } from "../model/checks/check.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { laneOf, sentJson } from "../wire/read.ts";
import { toolsOf, turnOf } from "../wire/turn.ts";

/** A slip is a habit when this many answers of one kind have it, and none of that kind is free of it. */
export const HABIT = 3;

/** A model may slip in this share of its answers before a habit takes more. Each further tenth adds a slip. */
const [USUAL_SHARE, SLIPS_FOR_SHARE] = [0.3, 10];
/** A share of fewer answers than this says little. */
const FEWEST_ANSWERS = 10;

/** Answers among which slips are counted. */
interface Group {
  key: string;
  /** Its name, to follow "all 3 answers". */
  name: string;
  /** How many of its answers must have a slip to make a habit. */
  habit: number;
}

/** The answers of one group that show a check's slip, and whether any of the group is free of it. */
export interface Tally extends Group {
  slipped: Set<Exchange>;
  /**
   * How many different questions those answer. A repeated question counts once, since a model may well repeat its
   * answer.
   */
  count: number;
  cleared: boolean;
}

/** The kind of an answer: its lane, tools, kind of turn and variant. */
export function kindOf({ exchange, variant }: Subject): string {
  return [laneOf(exchange), toolsOf(exchange), turnOf(exchange), variant].join(" ");
}

/**
 * An answer's kind, and the wider groups that share just its lane, its tools or its kind of turn. A run has few answers
 * of each kind, so a fault that reaches many kinds shows first in a wider group. There a habit takes one more slip.
 */
function groupsOf(subject: Subject): Group[] {
  const { exchange, variant } = subject;
  const wider = (name: string, shared: unknown): Group => ({
    key: [name, shared, variant].join(" "),
    name,
    habit: HABIT + 1,
  });
  return [
    { key: kindOf(subject), name: "of this kind", habit: HABIT },
    wider("delivered this way", laneOf(exchange)),
    wider("with these tools", toolsOf(exchange)),
    wider("to this kind of turn", turnOf(exchange)),
  ];
}

/** A tally for each group that has a slip, by the group's key. */
export function tallySlips(observations: Observation[]): Map<string, Tally> {
  const tallies = new Map<string, Tally>();
  // A soft slip is one that the answer has an excuse for. It neither counts towards a habit nor clears one.
  const seen = observations.filter(
    ({ unseen, breaches }) => !unseen && !breaches.some((it) => it.slip && it.soft),
  );
  for (const { subject } of seen.filter(({ breaches }) => breaches.some(({ slip }) => slip))) {
    const isSame = (other: Exchange): boolean =>
      other === subject.exchange || askedAlike(other, subject.exchange);
    for (const group of groupsOf(subject)) {
      const tally = tallies.get(group.key) ?? { ...group, slipped: new Set(), count: 0, cleared: false };
      if (![...tally.slipped].some(isSame)) tally.count++;
      tally.slipped.add(subject.exchange);
      tallies.set(group.key, tally);
    }
  }
  // One answer may give several subjects. It is free of the slip only if all of them are.
  for (const { subject } of tallies.size > 0 ? seen : [])
    for (const tally of groupTallies(subject, tallies))
      tally.cleared ||= !tally.slipped.has(subject.exchange);
  return tallies;
}

/** The tallies of the groups that a subject is in, with that of its kind first. */
export function groupTallies(subject: Subject, tallies: Map<string, Tally>): Tally[] {
  return groupsOf(subject).flatMap(({ key }) => tallies.get(key) ?? []);
}

/**
 * Only the suite's own questions can be compared, since those of other traffic may have been blanked. The plain follow-ups
 * of one thread are alike, because a model copies its answer to the one before.
 */
export function askedAlike(one: Exchange, other: Exchange): boolean {
  const gist = (exchange: Exchange): unknown => {
    const [question, thread] = ["question", "thread_id"].map((name) => dig(sentJson(exchange), name));
    return (isPlainFollowUp(question) && thread) || question;
  };
  return one.intent.walk !== undefined && gist(one) === gist(other);
}

/** `extra` is what `extraSlips` asks for. */
export function isHabit({ cleared, count, habit }: Tally, extra = 0): boolean {
  return !cleared && count >= habit + extra;
}

/**
 * How many more slips a habit takes in this run. A model that slips by chance in most of its answers will also slip three
 * or four times in a row. `observed` has the observations of each check that can slip.
 */
export function extraSlips(observed: Observation[][]): number {
  const answers = new Set(observed.flat().map(({ subject }) => subject.exchange));
  const byChance = observed.flatMap((some) => {
    const tallies = [...tallySlips(some).values()];
    return tallies.some((it) => isHabit(it)) ? [] : tallies.flatMap(({ slipped }) => [...slipped]);
  });
  const share = new Set(byChance).size / Math.max(answers.size, FEWEST_ANSWERS);
  return Math.max(0, Math.ceil((share - USUAL_SHARE) * SLIPS_FOR_SHARE));
}
