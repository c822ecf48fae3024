// Gathers a check's breaches into findings: one for each kind of mistake and path.

import { groupedBy } from "../../basics/grouped.ts";
import { counted, shortened } from "../../basics/text.ts";
import { PURPOSES } from "../../model/api/purposes.ts";
import { LANE_NAMES } from "../../model/api/terms.ts";
import { type Check, type Evidence, impactOf, type Observation } from "../../model/checks/check.ts";
import type { Breach } from "../../model/checks/outcome.ts";
import { type BreachView, type Finding, IMPACTS, type StepView } from "../../model/reports/finding.ts";
import { type Exchange, isSuccess } from "../../model/runs/exchange.ts";
import type { Recording } from "../../model/runs/recording.ts";
import { groupTallies, isHabit, type Tally, tallySlips } from "../../run/slips.ts";
import { courseOf, troubleOf } from "../../wire/trouble.ts";
import { isFreeAt, isWithin, situationOf } from "./situation.ts";
import { type Compared, measuredTraits, type Trait, tellingTraits } from "./traits.ts";

const LONGEST_MESSAGE = 400;
/** The most paths to report for one check. Any more are counted together as one. */
const MOST_PATHS = 50;

/** A breach with its subject, and with what it counts as. */
export interface Weighed
  extends Compared,
    Pick<Finding, "mistake" | "path" | "status" | "impact" | "excusedBy"> {
  observation: Observation;
  breach: Breach;
  /** For a slip, why it fails or only warns. */
  note: string;
  steps?: StepView[];
}

export interface FindingRules {
  /** Warnings fail. */
  strict: boolean;
  /** How many more slips than usual a habit takes. */
  extraSlips?: number;
  /** The reason of the baseline's entry that excuses a breach, if one does. */
  excuse?(check: Check, breach: Weighed): string | undefined;
}

/** How many things these observations stand for. A slip's rate is in answers, however many subjects each one has. */
export function unitsOf({ slip }: Check, observations: Observation[]): number {
  const units = new Map(observations.map((it) => [slip ? it.subject.exchange : it, it.times ?? 1]));
  return [...units.values()].reduce((sum, times) => sum + times, 0);
}

/** Failures come first, and among them those that are not excused. */
export function findingsOf(
  check: Check,
  observations: Observation[],
  evidence: Evidence,
  recording: Recording,
  rules: FindingRules,
): Finding[] {
  const idOf = ({ mistake, path }: Weighed): string => [check.id, mistake, path ?? []].flat().join(":");
  const breaches = weighed(check, observations, evidence, rules).sort(byGravity);
  return [...groupedBy(breaches, idOf)].map(([id, own]) => {
    const example = own[0] as Weighed;
    const { mistake, path, status, impact, excusedBy, exchange, breach, observation, steps } = example;
    return {
      id,
      mistake,
      path,
      status,
      impact,
      message: describe(example),
      ...patternOf(check, own, observations, evidence, recording),
      breaches: [...groupedBy(own, (it) => String(it.exchange.id)).values()].map((some) =>
        viewOf(check, some),
      ),
      exchange: exchange.id,
      frame: breach.frame ?? observation.subject.frame,
      expected: breach.expected,
      got: shortened(breach.got ?? breach.message, LONGEST_MESSAGE),
      mark: breach.mark,
      stderr: breach.stderr,
      steps,
      excusedBy,
    };
  });
}

function weighed(
  check: Check,
  observations: Observation[],
  evidence: Evidence,
  rules: FindingRules,
): Weighed[] {
  const tallies = check.slip ? tallySlips(observations) : new Map<string, Tally>();
  const isSample = observations.some(({ times = 1 }) => times > 1);
  const paths = new Set<string | undefined>();
  return observations.flatMap((observation) =>
    observation.breaches.flatMap((breach): Weighed | [] => {
      const { subject } = observation;
      const { exchange, variant } = subject;
      const isSlip = breach.slip && !breach.soft;
      const habit = isSlip
        ? groupTallies(subject, tallies).find((it) => isHabit(it, rules.extraSlips))
        : undefined;
      if (breach.slip === "as a habit" && !habit) return [];
      // A 500 that does not last may come from the host, and not the server's own code.
      const isPassing = troubleOf(exchange) === "server-error" && courseOf(exchange, evidence) !== "lasting";
      const warns = check.level === "SHOULD" || breach.soft || isPassing || (isSlip && !habit);
      if (paths.size < MOST_PATHS) paths.add(breach.path);
      const found: Weighed = {
        ...situationOf(subject, breach),
        exchange,
        variant,
        observation,
        breach,
        mistake: breach.mistake ?? "wrong",
        path: paths.has(breach.path) ? breach.path || undefined : "(other paths)",
        status: warns && !rules.strict ? "warn" : "fail",
        impact: breach.impact ?? impactOf(check),
        note: isSlip ? slipNote(habit, isSample) : "",
        steps: stepsTo(exchange, evidence),
      };
      return { ...found, excusedBy: rules.excuse?.(check, found) };
    }),
  );
}

function slipNote(habit: Tally | undefined, isSample: boolean): string {
  if (!habit)
    return "; the model or its sources can do this by chance, and it was not shown to be consistent";
  return `; this is consistent, as all ${isSample ? "" : `${habit.slipped.size} `}answers ${habit.name} show it`;
}

/** The worst breach first. Among equals, the best example is a fixed case, shrunk furthest, early in its conversation, with a short body. */
function byGravity(one: Weighed, other: Weighed): number {
  const ranks = ({ status, excusedBy, impact, exchange, turn, steps = [] }: Weighed): number[] => [
    Number(status === "warn"),
    Number(excusedBy !== undefined),
    IMPACTS.indexOf(impact),
    // A 2xx gave more away than an error.
    Number(impact === "critical" && !isSuccess(exchange)),
    Number(exchange.intent.mistake?.random === true),
    // Each shrunk request that fails is smaller than those before it.
    exchange.intent.shrunk ? -exchange.id : 0,
    Number(turn === "follow-up"),
    steps.length,
    exchange.request.body?.length ?? 0,
  ];
  const theirs = ranks(other);
  return (
    ranks(one)
      .map((rank, at) => rank - (theirs[at] ?? 0))
      .find(Boolean) ?? 0
  );
}

/** "medcalc, streamed, frame 4: …" for part of an answer; otherwise the request's label leads. */
function describe({ observation: { subject }, breach, note }: Weighed): string {
  const frame = breach.frame ?? subject.frame;
  const lead = subject.lane
    ? [breach.tool ?? subject.tool, LANE_NAMES[subject.lane]]
    : [subject.exchange.intent.label];
  const message = `${[...lead, frame && `frame ${frame}`].filter(Boolean).join(", ")}: ${breach.message}`;
  return (message.length > LONGEST_MESSAGE ? `${message.slice(0, LONGEST_MESSAGE)}…` : message) + note;
}

function viewOf(check: Check, inExchange: Weighed[]): BreachView {
  const worst = inExchange[0] as Weighed;
  const { exchange, lane, turn } = worst;
  const tools = [...new Set(inExchange.flatMap((it) => it.tools))];
  const count = unitsOf(
    check,
    inExchange.map(({ observation }) => observation),
  );
  return { exchange: exchange.id, message: describe(worst), count, case: worst.case, tools, lane, turn };
}

type Pattern = Pick<Finding, "count" | "of" | "pattern" | "conditions" | "intermittent">;

/** How many subjects have a finding, and what sets them apart from those that could have had it and did not. */
function patternOf(
  check: Check,
  own: Weighed[],
  observations: Observation[],
  evidence: Evidence,
  recording: Recording,
): Pattern {
  const example = own[0] as Weighed;
  // One subject can be breached for several tools, and the conditions must cover them all.
  const failing = [...groupedBy(own, ({ tools }) => tools.join()).values()].flatMap((some) => [
    ...new Map(some.map((it) => [it.observation, it])).values(),
  ]);
  const slipped = new Set(check.slip ? failing.map(({ exchange }) => exchange) : []);
  const breached = new Set(failing.map(({ observation }) => observation));
  const passing = observations
    .filter((it) => !breached.has(it) && !slipped.has(it.subject.exchange) && isFreeAt(example.path, it))
    .map((observation) => ({ ...observation.subject, ...situationOf(observation.subject), observation }));
  // Slips and transient errors fall at random, so what they share means nothing.
  const isChance = check.byRate || (example.breach.slip && example.status === "warn");
  const telling = isChance ? [] : tellingTraits(failing, passing);
  const unexplained = passing.filter((it) => telling.every(({ has }) => has(it)));
  const isExplained = unexplained.length === 0;
  const rivals = isExplained ? passing : unexplained;
  const measured = isChance ? [] : measuredTraits(failing, rivals, evidence, recording.traffic, isExplained);
  const traits = [...telling, ...measured];

  const units = (some: { observation: Observation }[]): number =>
    unitsOf(
      check,
      some.map((it) => it.observation),
    );
  const count = units(failing);
  const alike = units(passing.filter((it) => traits.every(({ has }) => has(it))));
  const others = units(passing) - alike;
  const share = [
    `${count} of ${counted(count + alike, check.slip ? "answer" : check.noun)}`,
    ...traits.map(({ words }) => words),
  ];
  return {
    count,
    of: count + alike,
    pattern:
      share.join(" ") +
      (others > 0 ? `, and ${others === 1 ? "not the other one" : `none of the other ${others}`}` : ""),
    ...conditionsOf(example, failing, unexplained, telling, recording),
  };
}

/** What a later run must send to try a finding. `unexplained` are the passing subjects that have its `telling` traits. */
function conditionsOf(
  example: Weighed,
  failing: Weighed[],
  unexplained: Compared[],
  telling: Trait[],
  recording: Recording,
): Pick<Finding, "conditions" | "intermittent"> {
  // A later run can show the finding gone only with a request that it sends too.
  const isFixed = ({ exchange: { probe, intent } }: Weighed): boolean =>
    !intent.mistake?.random && !recording.optionalProbes?.includes(probe ?? "");
  const cases = new Set(failing.map((it) => it.case));
  // A tool that only the breach names, such as one that ran unasked, picks out no request.
  const picksRequests = ({ conditions }: Trait): boolean =>
    conditions !== undefined &&
    failing.every((it) => isWithin(conditions, situationOf(it.observation.subject)));
  const isGeneral = unexplained.length === 0 && cases.size > 1 && telling.every(picksRequests);
  // A shrunk request comes after the one that it was made from, and is sent only while that one fails.
  const [first = example] = failing.filter(isFixed).sort((a, b) => a.exchange.id - b.exchange.id);
  const isOwnCase = ({ exchange: { probe, intent } }: Weighed): boolean =>
    probe !== undefined && (!intent.walk || PURPOSES[intent.purpose].owed !== "answer");
  // Each request that is no ordinary question tries something else, so one that passes says nothing of another
  // that fails.
  const isErratic = failing.every(isOwnCase)
    ? unexplained.some((it) => cases.has(it.case))
    : unexplained.length > 0;
  return {
    conditions: Object.assign(
      { case: isGeneral ? undefined : first.case },
      ...telling.map(({ conditions }) => conditions),
    ),
    intermittent: isErratic || !failing.some(isFixed) || undefined,
  };
}

/** The requests of an exchange's walk, up to its end. */
function stepsTo(exchange: Exchange, evidence: Evidence): StepView[] | undefined {
  const { walk } = exchange.intent;
  if (walk === undefined) return undefined;
  const steps = evidence.filter((it) => it.intent.walk === walk && it.id <= exchange.id);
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
