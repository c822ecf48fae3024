// Turns a check's observations into sightings: its breaches, grouped by exact spot, each group with one example.

import { shortened } from "../basics/text.ts";
import { LANE_NAMES } from "../model/api/terms.ts";
import {
  type Check,
  type Evidence,
  impactOf,
  type Observation,
  type Subject,
} from "../model/checks/check.ts";
import type { Breach } from "../model/checks/outcome.ts";
import { worded } from "../model/checks/quote.ts";
import { IMPACTS, type Impact, type StepView } from "../model/reports/report.ts";
import { type Exchange, isSuccess } from "../model/runs/exchange.ts";
import { groupTallies, isHabit, tallySlips } from "../run/slips.ts";
import { courseOf, troubleOf } from "../wire/trouble.ts";
import { anyIndex, detailOf, joinedLeaks, MOST_PLACES, placeOf, type Sighting, spotOf } from "./places.ts";

const LONGEST_MESSAGE = 400;

/** The requests of an exchange's walk, up to its end. */
function stepsTo(exchange: Exchange, evidence: Evidence): StepView[] | undefined {
  const { walk } = exchange.intent;
  const steps = evidence.filter(
    (it) => walk !== undefined && it.intent.walk === walk && it.id <= exchange.id,
  );
  const since = (at: number): number => Math.round(at - (steps[0]?.sentAt ?? 0));
  if (steps.length < 2) return undefined;
  return steps.map(({ id, intent, response, sentAt, ending }) => ({
    exchange: id,
    label: intent.label,
    status: response?.status,
    startMs: since(sentAt),
    endMs: since(ending.at),
  }));
}

/** "medcalc, streamed, frame 4: …" for part of an answer; otherwise the request's label leads. */
function describe(subject: Subject, breach: Breach): string {
  const frame = breach.frame ?? subject.frame;
  const lead = subject.lane
    ? [breach.tool ?? subject.tool, LANE_NAMES[subject.lane]]
    : [subject.exchange.intent.label];
  const message = `${[...lead, frame && `frame ${frame}`].filter(Boolean).join(", ")}: ${worded(breach.message)}`;
  return message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message;
}

/** A rank in which 0 is the worst. Among critical breaches, a 2xx ranks before an error, since it gave more away. */
function mildness({ exchange }: Subject, impact: Impact): number {
  return 2 * IMPACTS.indexOf(impact) + Number(impact === "critical" && !isSuccess(exchange));
}

/** What tells two mistakes at one spot apart: the kind of place that is wrong, and for a status, which one came. */
function mistakeOf({ exchange }: Subject, { mark }: Breach): string {
  return `${mark?.in} ${mark?.in === "status" && exchange.response?.status}`;
}

/** A check's breaches, gathered by their exact spot and mistake, the worst first. */
export function sightingsOf(
  check: Check,
  observations: Observation[],
  evidence: Evidence,
  { strict, optionalProbes = [] }: { strict: boolean; optionalProbes?: string[] },
): Sighting[] {
  const tallies = check.slip ? tallySlips(observations) : undefined;
  // The first example of each spot is kept: a fixed case before a random one, then the shortest walk and body.
  const breached = observations
    .filter(({ breaches }) => breaches.length > 0)
    .map((it) => ({ ...it, steps: stepsTo(it.subject.exchange, evidence) }));
  const weigh = ({ subject: { exchange }, steps = [] }: (typeof breached)[number]): number =>
    (exchange.intent.mistake?.random ? 1e12 : 0) + steps.length * 1e8 + (exchange.request.body?.length ?? 0);

  const isSample = breached.some(({ times = 1 }) => times > 1);
  const sightings = new Map<string, Sighting>();
  const details = new Set<string | undefined>();
  for (const { subject, breaches, steps, times = 1 } of breached.sort((a, b) => weigh(a) - weigh(b))) {
    const { exchange } = subject;
    const seeded = optionalProbes.includes(exchange.probe ?? "");
    // A 500 that does not last may come from the host, and not the server's own code.
    const passing = troubleOf(exchange) === "server-error" && courseOf(exchange, evidence) !== "lasting";
    for (const breach of breaches) {
      const counts = breach.slip && !breach.soft && tallies ? groupTallies(subject, tallies) : [];
      const habit = counts.find(isHabit);
      const warns = check.level === "SHOULD" || breach.soft || passing || (breach.slip && !habit);
      const status = warns && !strict ? "warn" : "fail";
      const flood = details.size >= MOST_PLACES && !details.has(detailOf(breach));
      const [spot, detail] = flood ? [{}, "(other places)"] : [spotOf(subject, breach), detailOf(breach)];
      details.add(detail);
      const [mistake, rank] = [
        mistakeOf(subject, breach),
        mildness(subject, breach.impact ?? impactOf(check)),
      ];
      const key = JSON.stringify([status, spot, detail, mistake, rank]);
      // A slip's rate is in answers, however many subjects each one has.
      const unit = check.slip ? exchange : subject;
      // Past MOST_PLACES there are too many names to list, so every field of the same object counts as leaked.
      const leaks = breach.leaks?.map((it) => anyIndex(flood ? `${it.slice(0, it.lastIndexOf("/"))}/*` : it));
      const unsettled = status === "warn" && counts[0]?.cleared === false;
      const known = sightings.get(key);
      if (known) {
        known.count += times;
        known.units.set(unit, times);
        known.leaks = joinedLeaks(known.leaks, leaks);
        known.unsettled ||= unsettled;
        known.seeded &&= seeded;
        continue;
      }
      const chance = habit
        ? `; a habit, as all ${isSample ? "" : `${habit.slipped.size} `}answers ${habit.name} show it`
        : "; a slip that the model or its sources can make by chance, not shown to be a habit";
      const given = {
        variant: spot.variant,
        tool: (breach.tool ?? subject.tool) && spot.tool,
        lane: (breach.lane ?? subject.lane) && spot.lane,
      };
      sightings.set(key, {
        status,
        place: placeOf(given, detail),
        message: describe(subject, breach) + (counts.length > 0 ? chance : ""),
        count: times,
        exchange: exchange.id,
        frame: breach.frame ?? subject.frame,
        at: breach.path,
        expected: breach.expected && worded(breach.expected),
        got: shortened(worded(breach.got ?? breach.message), LONGEST_MESSAGE),
        mark: breach.mark,
        leaks,
        stderr: breach.stderr,
        case: exchange.intent.label,
        steps,
        spot,
        detail,
        mistake,
        rank,
        units: new Map([[unit, times]]),
        unsettled,
        seeded,
      });
    }
  }
  return [...sightings.values()].sort((a, b) => a.rank - b.rank);
}
