// Compares a run with the previous one, and carries each check's history from report to report.

import type { Changes, KnownFinding, Report, Result, Status } from "../model/reports/report.ts";
import { isFixed, type Judged } from "./fixed.ts";
import { covers, type Sighting } from "./places.ts";

const MOST_EARLIER_RUNS = 30;
/** A check is flaky if it broke twice, with a pass between, in this many runs that saw it. */
const FLAKY_WITHIN = 10;

export type Trend = keyof Changes &
  ("flaky" | `newly${string}` | "stillBroken" | "notRetried" | "noLongerExercised");

export function isExercised({ status }: Pick<Result, "status">): boolean {
  return status !== "skip" && status !== "inconclusive";
}

/** A slip or a transient error that only warns comes and goes by chance, so it never counts as newly broken or fixed. */
function isBreach(status: Status, { slip, byRate }: Result): boolean {
  return status === "fail" || (status === "warn" && !slip && !byRate);
}

function knownFindings(result: Result | undefined): KnownFinding[] {
  const found = result?.findings.filter(({ status }) => isBreach(status, result)) ?? [];
  return [
    ...found.map((it) => ({ status: it.status, place: it.place, case: it.case })),
    ...(result?.unresolved ?? []),
  ];
}

/**
 * A finding's place can be wider or narrower from run to run, so earlier findings are compared with this run's exact
 * sightings.
 */
function breachesOf(now: Judged): Sighting[] {
  return now.sightings.filter(({ status }) => isBreach(status, now));
}

/** The earlier findings that this run neither found again nor showed to be fixed. */
function unresolvedOf(now: Judged, earlier: KnownFinding[], ranToEnd: boolean): KnownFinding[] {
  // One place can be fixed while another still fails.
  const elsewhere: Judged = isExercised(now) ? { ...now, status: "pass" } : now;
  return earlier.filter(
    (old) =>
      !breachesOf(now).some((it) => covers(old.place, it)) &&
      !isFixed(elsewhere, { ...old.place, case: old.case }, ranToEnd),
  );
}

function isFlaky(result: Result): boolean {
  const broken = [...(result.history ?? []), shownStatus(result)]
    .filter((status) => isExercised({ status }))
    .slice(-FLAKY_WITHIN)
    .map((status) => isBreach(status, result));
  return broken.filter((now, at) => now && !broken[at - 1]).length > 1;
}

/** `wasExcused`: the baseline has an entry for it that excuses nothing any more. */
function trendOf(
  now: Result,
  breaches: Sighting[],
  before: Result | undefined,
  wasExcused: boolean,
): Trend | undefined {
  if (!isExercised(now)) return before && isExercised(before) ? "noLongerExercised" : undefined;
  const earlier = knownFindings(before);
  const broken = isBreach(now.status, now);
  const isKnown = (it: Sighting): boolean =>
    earlier.some((old) => old.status === "fail" && it.status === "warn") ||
    earlier.some((old) => old.status === it.status && covers(old.place, it));
  const isNew = broken && !breaches.every(isKnown);
  // When a critical or once excused failure comes back, it is reported as newly broken, and not as flaky.
  const isAlarming = now.status === "fail" && (now.impact === "critical" || wasExcused);
  if (isNew && (earlier.length > 0 || isAlarming)) return "newlyBroken";
  if (isFlaky(now)) return "flaky";
  if (broken) return isNew ? "newlyBroken" : "stillBroken";
  if (earlier.length === 0) return undefined;
  return now.unresolved ? "notRetried" : "newlyFixed";
}

/** The status to record in the history. A pass that did not try an earlier failing case counts as inconclusive. */
function shownStatus({ status, unresolved }: Result): Status {
  return status === "pass" && unresolved ? "inconclusive" : status;
}

/** A value for each of the last `count` runs. A check that is newer than some of them has `blank` there. */
function lastOf<T>(values: T[], count: number, blank: T): T[] {
  return Array.from({ length: count }, (_, at) => values[values.length - count + at] ?? blank);
}

function withHistory(now: Result, before: Result | undefined, report: Report, previous: Report): Result {
  const runs = report.earlierRuns?.length ?? 0;
  // The same recording, judged again, is not one more night.
  const added = before && previous.runId !== report.runId ? [before] : [];
  const history = lastOf([...(before?.history ?? []), ...added.map(shownStatus)], runs, "skip");
  const counts = [...(before?.slipHistory ?? []), ...added.map(({ seen, breaches }) => ({ seen, breaches }))];
  // An unresolved finding is dropped once the last run that failed on it has left the history.
  const remembered = [...history, now.status].some((status) => isBreach(status, now));
  const unresolved = remembered ? now.unresolved : undefined;
  const since =
    knownFindings(before).length > 0 ? (before?.brokenSince ?? previous.startedAt) : report.startedAt;
  return {
    ...now,
    history,
    slipHistory: now.slip || now.byRate ? lastOf(counts, runs, { seen: 0, breaches: 0 }) : undefined,
    unresolved,
    brokenSince: isBreach(now.status, now) || unresolved ? since : undefined,
  };
}

/** The built-in mock takes a new port each time. */
export function isSameTarget(a: Pick<Report, "target" | "mock">, b: typeof a): boolean {
  return a.target === b.target || (a.mock === true && b.mock === true);
}

/** The report with what has changed since `previous`, and with its history if that is of the same target. */
export function compared(report: Report, judged: Judged[], previous: Report, ranToEnd: boolean): Report {
  const sameTarget = isSameTarget(report, previous);
  const { runId, startedAt } = previous;
  const runs = [...(previous.earlierRuns ?? []), ...(runId === report.runId ? [] : [{ runId, startedAt }])];
  const dated = { ...report, earlierRuns: sameTarget ? runs.slice(-MOST_EARLIER_RUNS) : undefined };
  const trends: Record<Trend, string[]> = {
    newlyBroken: [],
    stillBroken: [],
    flaky: [],
    newlyFixed: [],
    notRetried: [],
    noLongerExercised: [],
  };
  const results = report.results.map((result) => {
    const before = previous.results.find(({ id }) => id === result.id);
    const { sightings = [], subjects = [] } = judged.find(({ id }) => id === result.id) ?? {};
    const whole = { ...result, sightings, subjects };
    const left = unresolvedOf(whole, knownFindings(before), ranToEnd);
    const open = { ...result, unresolved: left.length > 0 ? left : undefined };
    const now = sameTarget ? withHistory(open, before, dated, previous) : open;
    const wasExcused = report.baseline?.notes.some((it) => it.check === result.id && it.kind === "expired");
    const trend = trendOf(now, breachesOf(whole), before, wasExcused === true);
    if (trend) trends[trend].push(result.id);
    return sameTarget ? now : { ...result, elsewhere: before?.status };
  });
  const changes = {
    previousRunId: runId,
    previousStartedAt: startedAt,
    otherTarget: sameTarget ? undefined : previous.target,
    previousTiming: previous.timing,
    ...trends,
  };
  return { ...dated, results, changes };
}
