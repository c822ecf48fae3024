// What has changed since the previous report, in words.

import { counted, day, duration, listed, moment } from "../basics/text.ts";
import type { Finding } from "../model/reports/finding.ts";
import {
  type Changes,
  isExercised,
  type LaneTiming,
  type Report,
  type Result,
} from "../model/reports/report.ts";

/** Whether a finding is new, or has returned. */
export const isNew = ({ trend }: Finding): boolean => trend !== undefined && trend.label !== "ongoing";

/** "new", "ongoing since 2027-01-04", or "returned: in 3 of 5 runs". */
export function trendWords({ trend }: Finding): string | undefined {
  if (!trend) return undefined;
  if (trend.label === "ongoing") return `ongoing since ${day(trend.since)}`;
  if (trend.label === "returned")
    return `returned: in ${trend.seen} of the ${trend.tried} runs that tried it`;
  return trend.firstTry ? "new, and never tried before" : "new";
}

/** A few words to stand beside a check: the trend of its newest finding, or that it has been fixed. */
export function trendLabel({ changes }: Report, { id, findings }: Result): string | undefined {
  const newest = findings.find(isNew) ?? findings[0];
  const isFixed = changes?.otherTarget === undefined && changes?.newlyFixed.includes(id);
  return isFixed ? "fixed" : newest && trendWords(newest);
}

export interface Comparison {
  title: string;
  /** For each kind of change: the checks that have it, and what changed in each. */
  groups: { title: string; isDetail: boolean; entries: { result: Result; detail: string }[] }[];
  /** What to say if there are no groups. */
  none: string;
}

/** Each kind of change by its title, with what it says of a check. */
type ChangeKinds = Record<string, (result: Result) => string[]>;

const FIXED = "Newly fixed";

/** A finding that goes on is left out, since its own line says so. */
function sinceLastRun(
  { fixedFindings, noLongerExercised }: Changes,
  history: Report["history"],
): ChangeKinds {
  const fixed = history?.findings.filter(({ id }) => fixedFindings.includes(id)) ?? [];
  return {
    "Newly broken": ({ findings }) => findings.filter(isNew).map((it) => `${it.id} is ${trendWords(it)}`),
    [FIXED]: ({ id }) => fixed.flatMap((it) => (it.check === id ? `${it.id} is gone` : [])),
    "No longer tested": ({ id }) => (noLongerExercised.includes(id) ? [id] : []),
  };
}

function besideTarget(other: string): ChangeKinds {
  const seenBy = ({ status, elsewhere = "skip" }: Result): number =>
    [status, elsewhere].filter((it) => isExercised({ status: it })).length;
  const both = ({ id, status, elsewhere }: Result): string =>
    `${id}: ${status} here, ${elsewhere ?? "absent"} there.`;
  return {
    [`Different on ${other}`]: (it) => (seenBy(it) === 2 && it.status !== it.elsewhere ? [both(it)] : []),
    [`Seen only here, or only on ${other}`]: (it) => (seenBy(it) === 1 ? [both(it)] : []),
  };
}

/** What has changed since the previous report, or how its target differs. */
export function comparisonOf({ changes, results, history }: Report): Comparison | undefined {
  if (!changes) return undefined;
  const { otherTarget, previousStartedAt } = changes;
  const kinds = otherTarget === undefined ? sinceLastRun(changes, history) : besideTarget(otherTarget);
  const groups = Object.entries(kinds).flatMap(([title, detailsOf]) => {
    const entries = results.flatMap((result) => {
      const detail = listed(detailsOf(result), 2, "; ");
      return detail ? { result, detail } : [];
    });
    // A new finding's own line says that it is new.
    const isDetail = otherTarget === undefined && title !== FIXED;
    return entries.length > 0 ? { title, entries, isDetail } : [];
  });
  if (otherTarget !== undefined)
    return {
      title: `Compared with ${otherTarget}, which shares no history`,
      groups,
      none: "No check differs.",
    };
  const since = previousStartedAt ? `the run of ${moment(previousStartedAt)}` : "the previous run";
  return { title: `Since ${since}`, groups, none: "Nothing has newly broken, or been fixed." };
}

/** What the other target says about a check, or the rate of its occasional breaches over the earlier runs. */
export function historyLine(report: Report, result: Result): string | undefined {
  const { history = [], slipHistory, status, elsewhere } = result;
  if (elsewhere) return `${elsewhere} on ${report.changes?.otherTarget}`;
  const counts = slipHistory ? [...slipHistory, result] : [];
  const sum = (part: "seen" | "breaches"): number => counts.reduce((total, it) => total + it[part], 0);
  if (sum("breaches") === 0) return undefined;
  // With nothing from earlier runs, the finding has already given this rate.
  if (!result.byRate && sum("seen") === result.seen) return undefined;
  const runs = [...history, status].filter((it) => isExercised({ status: it })).length;
  const rate = Math.round((100 * sum("breaches")) / sum("seen"));
  return `${result.byRate ? "a transient error" : "seen"} in ${sum("breaches")} of ${sum("seen")} (${rate || "under 1"}%) over ${counted(runs, "run")}`;
}

/** The times of each lane, beside those of the previous report. The first row names the columns. Empty without times. */
export function timingTable({ timing = [], changes }: Report): string[][] {
  const times = (it: LaneTiming | undefined): (string | undefined)[] =>
    [it?.firstText, it?.end]
      .flatMap((spread) => [spread?.medianMs, spread?.worstMs])
      .map((ms) => (ms === undefined ? undefined : duration(ms)));
  const was = changes?.otherTarget === undefined ? "was" : "other:";
  const rows = timing.map((now) => {
    const old = times(changes?.previousTiming?.find(({ api, lane }) => api === now.api && lane === now.lane));
    const cells = times(now).map((time = "no text", at) => (old[at] ? `${time} (${was} ${old[at]})` : time));
    return [`${now.api}, ${now.lane === "json" ? "JSON" : now.lane}`, String(now.answers), ...cells];
  });
  const names = ["Answers", "Count", "First text, median", "First text, worst", "End, median", "End, worst"];
  return rows.length > 0 ? [names, ...rows] : [];
}
