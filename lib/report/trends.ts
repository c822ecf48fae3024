// What has changed since the previous report, in words.

import { abridged, counted, day, duration } from "../basics/text.ts";
import type { Finding } from "../model/reports/finding.ts";
import type { LaneTiming, Report, Result } from "../model/reports/report.ts";
import { isExercised } from "../model/reports/report.ts";

const TITLES = {
  newlyBroken: "Newly broken",
  newlyFixed: "Newly fixed",
  noLongerExercised: "No longer exercised",
};

export const NO_CHANGE = "Nothing has newly broken, or been fixed.";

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
  const newest = findings.find(({ trend }) => trend && trend.label !== "ongoing") ?? findings[0];
  const isFixed = changes?.otherTarget === undefined && changes?.newlyFixed.includes(id);
  return isFixed ? "fixed" : newest && trendWords(newest);
}

export interface ChangeGroup {
  title: string;
  /** Each check, with the findings of it that changed. */
  entries: { result: Result; detail: string }[];
}

/** What changed on this target. A finding that goes on is left out, since its own line says so. */
export function changeGroups({ changes, results, history }: Report): ChangeGroup[] {
  const fixed = history?.findings.filter(({ id }) => changes?.fixedFindings.includes(id)) ?? [];
  const details: Record<keyof typeof TITLES, (result: Result) => string[]> = {
    newlyBroken: ({ findings }) =>
      findings.flatMap((it) =>
        it.trend && it.trend.label !== "ongoing" ? `${it.id} is ${trendWords(it)}` : [],
      ),
    newlyFixed: ({ id }) => fixed.flatMap((it) => (it.check === id ? `${it.id} is gone` : [])),
    noLongerExercised: ({ id }) => (changes?.noLongerExercised.includes(id) ? [id] : []),
  };
  return (Object.keys(TITLES) as (keyof typeof TITLES)[]).flatMap((kind) => {
    const entries = results.map((result) => ({
      result,
      detail: abridged(details[kind](result), 2, (more) => `and ${more} more`).join("; "),
    }));
    const changed = entries.filter(({ detail }) => detail);
    return changed.length > 0 ? [{ title: TITLES[kind], entries: changed }] : [];
  });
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

/** What the other target says about a check, or the rate of its slips over the earlier runs. */
export function historyLine(report: Report, result: Result): string | undefined {
  const { history = [], slipHistory, status, elsewhere } = result;
  if (elsewhere) return `${elsewhere} on ${report.changes?.otherTarget}`;
  const counts = slipHistory ? [...slipHistory, result] : [];
  const sum = (part: "seen" | "breaches"): number => counts.reduce((total, it) => total + it[part], 0);
  if (sum("breaches") === 0) return undefined;
  const runs = [...history, status].filter((it) => isExercised({ status: it })).length;
  const rate = Math.round((100 * sum("breaches")) / sum("seen"));
  return `${result.byRate ? "a transient error" : "a slip"} in ${sum("breaches")} of ${sum("seen")} (${rate || "under 1"}%) over ${counted(runs, "run")}`;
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
