// What has changed since the previous report, in words.

import { counted, day, duration } from "../basics/text.ts";
import { isExercised, type Trend } from "../judge/changes.ts";
import type { LaneTiming, Report, Result } from "../model/reports/report.ts";

const TITLES: Record<Trend, string> = {
  newlyBroken: "Newly broken",
  stillBroken: "Still broken",
  flaky: "Flaky",
  newlyFixed: "Newly fixed",
  notRetried: "Passed, but not shown to be fixed",
  noLongerExercised: "No longer exercised",
};
const TRENDS = Object.keys(TITLES) as Trend[];

/** Two targets share no history, so nothing in one has broken or been fixed since the other. */
export function trendOf({ changes }: Report, { id }: Result): Trend | undefined {
  return changes?.otherTarget === undefined
    ? TRENDS.find((trend) => changes?.[trend]?.includes(id))
    : undefined;
}

export const NO_CHANGE = "Nothing has newly broken, or been fixed.";

/** The checks that changed, grouped by trend. A check that is still broken is left out, since its own row says so. */
export function changeGroups(report: Report): { trend: Trend; title: string; results: Result[] }[] {
  return TRENDS.map((trend) => ({
    trend,
    title: TITLES[trend],
    results: report.results.filter((result) => trendOf(report, result) === trend),
  })).filter(({ trend, results }) => trend !== "stillBroken" && results.length > 0);
}

export const NO_DIFFERENCE = "No check that both runs saw differs.";

/** The checks whose status on the other target differs, apart from those that only one of the runs saw. */
export function differences({ results }: Report): Record<"differing" | "oneSided", Result[]> {
  const seenBy = ({ status, elsewhere = "skip" }: Result): number =>
    [status, elsewhere].filter((it) => isExercised({ status: it })).length;
  return {
    differing: results.filter((result) => seenBy(result) === 2 && result.status !== result.elsewhere),
    oneSided: results.filter((result) => seenBy(result) === 1),
  };
}

/** "Broken since 2027-01-04": a few words to stand beside a check. */
export function trendLabel(report: Report, result: Result): string | undefined {
  const trend = trendOf(report, result);
  return trend === "stillBroken" && result.brokenSince
    ? `Broken since ${day(result.brokenSince)}`
    : trend && TITLES[trend];
}

/** All that the earlier runs, or the other target, say about a check. */
export function historyLine(report: Report, result: Result): string | undefined {
  if (result.elsewhere) return `${result.elsewhere} on ${report.changes?.otherTarget}`;
  return [trendLabel(report, result), historyDetail(report, result)].filter(Boolean).join("; ") || undefined;
}

/** The figures behind a trend, and a slip's rate. */
export function historyDetail(report: Report, result: Result): string | undefined {
  const { history = [], slipHistory, status, brokenSince } = result;
  const trend = trendOf(report, result);
  const seen = [...history, status].filter((it) => isExercised({ status: it }));
  const counts = slipHistory ? [...slipHistory, result] : [];
  const sum = (part: "seen" | "breaches"): number => counts.reduce((total, it) => total + it[part], 0);
  const rate = Math.round((100 * sum("breaches")) / sum("seen"));
  const parts = [
    trend === "flaky" &&
      `breached in ${seen.filter((it) => it !== "pass").length} of ${counted(seen.length, "run")}`,
    trend === "notRetried" &&
      brokenSince &&
      `the case that failed on ${day(brokenSince)} was not seen to hold`,
    sum("breaches") > 0 &&
      `${result.byRate ? "a transient error" : "a slip"} in ${sum("breaches")} of ${sum("seen")} (${rate || "under 1"}%) over ${counted(seen.length, "run")}`,
  ];
  return parts.filter(Boolean).join("; ") || undefined;
}

export const TIMING_COLUMNS = ["First text, median", "First text, worst", "End, median", "End, worst"];

export interface TimingRow {
  /** "v3, streamed". */
  name: string;
  answers: number;
  /** One for each column. `before` is the previous report's figure: "was 1.2 s", or "other: 1.2 s". */
  times: { now: string; before?: string }[];
}

export function timingRows({ timing = [], changes }: Report): TimingRow[] {
  const times = (it: LaneTiming | undefined): (string | undefined)[] =>
    [it?.firstText, it?.end]
      .flatMap((spread) => [spread?.medianMs, spread?.worstMs])
      .map((ms) => (ms === undefined ? undefined : duration(ms)));
  const was = changes?.otherTarget === undefined ? "was" : "other:";
  return timing.map((now) => {
    const old = times(changes?.previousTiming?.find(({ api, lane }) => api === now.api && lane === now.lane));
    return {
      name: `${now.api}, ${now.lane === "json" ? "JSON" : now.lane}`,
      answers: now.answers,
      times: times(now).map((time = "no text", at) => ({
        now: time,
        before: old[at] && `${was} ${old[at]}`,
      })),
    };
  });
}

/** The timing as a table of text. */
export function timingTable(report: Report): [columns: string[], rows: string[][]] {
  const rows = timingRows(report).map(({ name, answers, times }) => [
    name,
    String(answers),
    ...times.map(({ now, before }) => (before ? `${now} (${before})` : now)),
  ]);
  return [["Lane", "Answers", ...TIMING_COLUMNS], rows];
}
