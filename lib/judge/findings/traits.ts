// Finds what the subjects with a finding share, and those without it lack. That is the best clue to its cause.

import { chanceOf } from "../../basics/chance.ts";
import { memoize } from "../../basics/memoize.ts";
import { duration } from "../../basics/text.ts";
import { hasEnding } from "../../model/api/apis.ts";
import type { Evidence, Subject } from "../../model/checks/check.ts";
import type { Conditions, Situation } from "../../model/reports/finding.ts";
import type { Traffic } from "../../model/reports/report.ts";
import { type Exchange, isPaid } from "../../model/runs/exchange.ts";
import { streamOf } from "../../wire/read.ts";
import { isWithin } from "./situation.ts";

/** A subject, as it is compared with others. */
export type Compared = Situation & Pick<Subject, "exchange" | "variant">;

export interface Trait {
  /** To follow "5 of 5 answers". */
  words: string;
  has(subject: Compared): boolean;
  /** How a baseline entry says it, if it can. */
  conditions?: Conditions;
}

/** A trait that leaves some passing subjects unexplained counts only if chance would give it this rarely. */
const RARELY = 0.02;
/** A lone failure can never be that sure. But with no trait, its baseline entry would excuse every other subject too. */
const SELDOM = 0.2;
/** Most answers overlap another, so that can seldom be proved to matter. It is named if it is more likely than not. */
const OVERLAP_CHANCE = 0.5;
/** Answers that one time-out ended differ by this share of their time at most. */
const SAME_TIME = 0.1;
/** No buffer is smaller. */
const SMALLEST_BUFFER = 1000;

const narrowing = (words: string, conditions: Conditions): Trait => ({
  words,
  conditions,
  has: (it) => isWithin(conditions, it),
});

/** The fewest tools that every one of these has one of, taking the commonest first. */
function toolsOfAll(subjects: Compared[]): string[] {
  const uses = subjects.flatMap(({ tools }) => tools);
  const count = (tool: string): number => uses.filter((it) => it === tool).length;
  const [commonest] = [...new Set(uses)].sort((a, b) => count(b) - count(a));
  return commonest
    ? [commonest, ...toolsOfAll(subjects.filter(({ tools }) => !tools.includes(commonest)))]
    : [];
}

function toolTrait(failing: Compared[]): Trait | false {
  const tools = toolsOfAll(failing).sort();
  const names = tools.map((tool) => ({ none: "no tool", stop: "a refusal" })[tool] ?? tool);
  // Any failures share some list of tools, if that may be long.
  const isShort = tools.length <= Math.min(3, Math.ceil(failing.length / 2));
  return isShort && narrowing(`with ${names.join(" or ")}`, { tools });
}

/** The traits of the requests, which would be the same on any night. The likeliest cause comes first. */
function requestTraits(failing: Compared[]): Trait[] {
  const { variant, lane, turn } = failing[0] as Compared;
  const traits: (Trait | false | undefined | "")[] = [
    { words: "on a reconnect", has: ({ exchange }) => exchange.operation === "resume" },
    toolTrait(failing),
    lane && narrowing(`in ${lane === "json" ? "JSON" : lane} mode`, { lanes: [lane] }),
    turn && narrowing(turn === "first" ? "on a first turn" : "on a follow-up", { turn }),
    variant && { words: `for ${variant}`, has: (it) => it.variant === variant },
    {
      words: "to a question that was not refused",
      has: ({ tools }) => tools.length > 0 && !tools.includes("stop"),
    },
  ];
  return traits.filter((trait): trait is Trait => Boolean(trait && failing.every(trait.has)));
}

/** The fewest traits of the requests that tell the failing subjects from the passing ones, as far as any do. */
export function tellingTraits(failing: Compared[], passing: Compared[]): Trait[] {
  const left = (traits: Trait[]): number => passing.filter((it) => traits.every(({ has }) => has(it))).length;
  let traits = requestTraits(failing);
  for (const trait of traits.toReversed()) {
    const others = traits.filter((it) => it !== trait);
    if (left(others) === left(traits)) traits = others;
  }
  // Almost any one subject is the only one with all of its traits.
  if (left(traits) === 0 && (failing.length > 1 || traits.length <= 1)) return traits;
  const all = failing.length + passing.length;
  const bar = failing.length > 1 ? RARELY : SELDOM;
  return traits.filter((trait) => chanceOf(failing.length, failing.length + left([trait]), all) <= bar);
}

const lasted = ({ exchange }: Compared): number => exchange.ending.at - exchange.sentAt;

/** A stream that broke off, or that ended without its ending. */
function isCut({ exchange }: Compared): boolean {
  const frames = streamOf(exchange)?.frames;
  return exchange.ending.kind === "cut" || (frames !== undefined && !hasEnding(exchange.api, frames));
}

function timeTrait(failing: Compared[]): Trait | undefined {
  const times = failing.map(lasted).sort((a, b) => a - b);
  const [least = 0, most = 0] = [times[0], times.at(-1)];
  if (!failing.every(isCut) || least < (1 - SAME_TIME) * most) return undefined;
  return { words: `that were cut after about ${duration(least)}`, has: (it) => lasted(it) >= least };
}

const longestLine = memoize((exchange: Exchange): number => {
  const lines = streamOf(exchange) ? exchange.response?.body.toString("latin1").split("\n") : [];
  return lines?.reduce((most, { length }) => Math.max(most, length), 0) ?? 0;
});

function sizeTrait(failing: Compared[]): Trait | undefined {
  const least = failing.reduce((bytes, it) => Math.min(bytes, longestLine(it.exchange)), Infinity);
  if (least < SMALLEST_BUFFER) return undefined;
  return { words: `with a frame of ${least} bytes or more`, has: (it) => longestLine(it.exchange) >= least };
}

function overlapTrait(evidence: Evidence): Trait {
  const answers = evidence.filter(isPaid);
  const overlaps = (one: Exchange, other: Exchange): boolean =>
    one.id !== other.id && one.sentAt < other.ending.at && other.sentAt < one.ending.at;
  return {
    words: "that overlapped another answer",
    has: ({ exchange }) => answers.some((other) => overlaps(exchange, other)),
  };
}

/**
 * The traits that had to be measured. They need two failures to compare, and every exchange that came. `isExplained`
 * says that the requests' own traits already set the failures apart.
 */
export function measuredTraits(
  failing: Compared[],
  passing: Compared[],
  evidence: Evidence,
  traffic: Traffic | undefined,
  isExplained: boolean,
): Trait[] {
  if (traffic?.omitted || new Set(failing.map(({ exchange }) => exchange)).size < 2) return [];
  const hasSizes = !traffic?.blanked && passing.some(({ exchange }) => streamOf(exchange));
  const size = hasSizes ? sizeTrait(failing) : undefined;
  const exact = [timeTrait(failing), size].find((trait) => trait && !passing.some(trait.has));
  if (exact) return [exact];
  const overlap = overlapTrait(evidence);
  if (!failing.every((it) => isPaid(it.exchange) && overlap.has(it))) return [];
  // Beside a cause that explains everything, an overlap that explains less would only mislead.
  if (isExplained && passing.some(overlap.has)) return [];
  const having = failing.length + passing.filter(overlap.has).length;
  return chanceOf(failing.length, having, failing.length + passing.length) <= OVERLAP_CHANCE ? [overlap] : [];
}
