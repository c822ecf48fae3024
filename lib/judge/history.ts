// Carries each finding's history from report to report, and labels this run's findings by it.

import type { Finding, FindingHistory, TargetHistory, Trend } from "../model/reports/finding.ts";
import { type Changes, isExercised, type Report, type Result } from "../model/reports/report.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { meets, showsAbsence, situationOf } from "./findings/situation.ts";
import type { Judged } from "./judge.ts";

/** How much is remembered: runs in each check's strip, and of the list, its findings, their runs and their conditions. */
const MOST = { earlierRuns: 30, findings: 500, runs: 400, conditions: 10, requests: 1000 };

type Named = Pick<Report, "target" | "mock" | "name">;

/** Names decide, if both have one. The built-in mock takes a new port each time. */
export function isSameTarget(a: Named, b: Named): boolean {
  if (a.name && b.name) return a.name === b.name;
  return a.target === b.target || (a.mock === true && b.mock === true);
}

/** A slip or a transient error that only warns comes and goes by chance, so it is never new or fixed. */
function isLasting({ status }: Finding, { slip, byRate }: Result): boolean {
  return status === "fail" || !(slip || byRate);
}

/** Each value once, where it last stood, and only the last `most`. */
function latest<T>(values: T[], most: number): T[] {
  const byText = new Map(values.toReversed().map((it) => [JSON.stringify(it), it]));
  return [...byText.values()].slice(0, most).reverse();
}

/** What a run has shown. Only one that reached its end can show that a finding is gone. */
interface Run {
  startedAt: string;
  judged: Judged[];
  exchanges: Exchange[];
  isWhole: boolean;
}

function withRun(earlier: TargetHistory, { startedAt, judged, exchanges, isWhole }: Run): TargetHistory {
  const seen = judged.flatMap((result) =>
    result.findings
      .filter((finding) => isLasting(finding, result))
      .map(({ id, path, conditions, breaches }): FindingHistory => {
        const before = [id, result.id]
          .map((key) => earlier.findings.find((it) => it.id === key))
          .find(Boolean);
        const exact = conditions.case ? breaches.map((it) => ({ ...conditions, case: it.case })) : [];
        return {
          id,
          check: result.id,
          path,
          conditions: latest(
            [...(before?.conditions ?? []), ...exact.reverse(), conditions],
            MOST.conditions,
          ),
          runs: [...(before?.runs ?? []), { startedAt, seen: true }].slice(-MOST.runs),
        };
      }),
  );
  const others = earlier.findings
    .filter(({ id }) => !seen.some((it) => it.id === id || it.check === id))
    .map((old): FindingHistory => {
      const { findings = [], observations = [] } = judged.find(({ id }) => id === old.check) ?? {};
      const isAbsent =
        isWhole &&
        !findings.some(({ id }) => id === old.id) &&
        old.conditions.some((conditions) => showsAbsence(observations, old.path, conditions));
      return isAbsent ? { ...old, runs: [...old.runs, { startedAt, seen: false }].slice(-MOST.runs) } : old;
    });
  const sent = exchanges.filter(({ response }) => response).map((exchange) => situationOf({ exchange }));
  return {
    findings: [...seen, ...others].slice(0, MOST.findings),
    requests: latest([...(earlier.requests ?? []), ...sent], MOST.requests),
  };
}

/** The trend of a finding that the last of these runs has. */
function trendOf(runs: FindingHistory["runs"]): Trend {
  const series = runs.slice(runs.findLastIndex(({ seen }) => !seen) + 1);
  return {
    label: runs.length === 1 ? "new" : series.length === 1 ? "returned" : "ongoing",
    since: series[0]?.startedAt ?? "",
    seen: runs.filter(({ seen }) => seen).length,
    tried: runs.length,
  };
}

/** The same recording, judged again, is not one more run. So what it added the first time is taken out. */
function historyBefore({ runId, startedAt }: Report, previous: Report): TargetHistory {
  const { findings = [], requests } = previous.history ?? {};
  if (previous.runId !== runId) return { findings, requests };
  const without = findings.map((it) => ({
    ...it,
    runs: it.runs.filter((run) => run.startedAt !== startedAt),
  }));
  return { findings: without.filter(({ runs }) => runs.length > 0), requests };
}

/** A value for each of the last `count` runs. A check that is newer than some of them has `blank` there. */
function lastOf<T>(values: T[], count: number, blank: T): T[] {
  return Array.from({ length: count }, (_, at) => values[values.length - count + at] ?? blank);
}

/** A check's status in each earlier run, and a slip's counts. `last` is its result in a run that they lack so far. */
function strips(now: Result, before: Result | undefined, last: Result[], runs: number): Partial<Result> {
  const statuses = [...(before?.history ?? []), ...last.map(({ status }) => status)];
  const counts = [...(before?.slipHistory ?? []), ...last.map(({ seen, breaches }) => ({ seen, breaches }))];
  return {
    history: lastOf(statuses, runs, "skip"),
    slipHistory: now.slip || now.byRate ? lastOf(counts, runs, { seen: 0, breaches: 0 }) : undefined,
  };
}

/** The report with its history, and with what has changed since `previous`. Another target's is only compared. */
export function withHistory(report: Report, run: Run, previous: Report | undefined): Report {
  if (!previous) return { ...report, history: withRun({ findings: [] }, run) };
  const earlier = historyBefore(report, previous);
  const history = withRun(earlier, run);
  const isAgain = previous.runId === report.runId;
  const added = isAgain ? [] : [{ runId: previous.runId, startedAt: previous.startedAt }];
  const earlierRuns = [...(previous.earlierRuns ?? []), ...added].slice(-MOST.earlierRuns);
  const beforeOf = ({ id }: Result): Result | undefined => previous.results.find((it) => it.id === id);

  const results = report.results.map((now): Result => {
    const before = beforeOf(now);
    const dated = { ...now, ...strips(now, before, before && !isAgain ? [before] : [], earlierRuns.length) };
    const wasTried = ({ breaches, conditions }: Finding): boolean =>
      (dated.history ?? []).some((status) => isExercised({ status })) &&
      (earlier.requests?.some((sent) =>
        breaches.some((it) => meets({ ...conditions, case: conditions.case && it.case }, sent)),
      ) ??
        true);
    const findings = now.findings.map((finding): Finding => {
      const hasTrend = earlierRuns.length > 0 && isLasting(finding, now);
      const runs = hasTrend && history.findings.find(({ id }) => id === finding.id)?.runs;
      const firstTry = runs && runs.length === 1 && !wasTried(finding);
      return runs ? { ...finding, trend: { ...trendOf(runs), firstTry: firstTry || undefined } } : finding;
    });
    return { ...dated, findings };
  });

  const wasSeen = ({ id }: FindingHistory): boolean | undefined =>
    earlier.findings.find((it) => it.id === id)?.runs.at(-1)?.seen;
  const fixed = history.findings.filter((it) => wasSeen(it) && !it.runs.at(-1)?.seen);
  const idsOf = (test: (labels: Trend["label"][], result: Result) => unknown): string[] =>
    results
      .filter((it) =>
        test(
          it.findings.flatMap(({ trend }) => trend?.label ?? []),
          it,
        ),
      )
      .map(({ id }) => id);
  const changes: Changes = {
    previousRunId: previous.runId,
    previousStartedAt: previous.startedAt,
    previousTiming: previous.timing,
    newlyBroken: idsOf((labels) => labels.some((it) => it !== "ongoing")),
    stillBroken: idsOf((labels) => labels.length > 0 && labels.every((it) => it === "ongoing")),
    newlyFixed: idsOf((labels, { id }) => labels.length === 0 && fixed.some(({ check }) => check === id)),
    noLongerExercised: idsOf((_, now) => !isExercised(now) && isExercised(beforeOf(now) ?? now)),
    fixedFindings: fixed.map(({ id }) => id),
  };
  if (isSameTarget(report, previous)) return { ...report, results, earlierRuns, history, changes };
  return {
    ...withHistory(report, run, undefined),
    results: report.results.map((now) => ({ ...now, elsewhere: beforeOf(now)?.status })),
    changes: { ...changes, otherTarget: previous.target },
  };
}
