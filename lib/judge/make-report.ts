import type { Contract } from "../contract/contract.ts";
import type { Api } from "../model/api/terms.ts";
import type { Check } from "../model/checks/check.ts";
import { TOPIC_IDS, TOPICS } from "../model/checks/topics.ts";
import {
  countsOf,
  type Fates,
  REPORT_VERSION,
  type Report,
  type Result,
  type TopicResult,
  worstFirst,
} from "../model/reports/report.ts";
import type { Recording } from "../model/runs/recording.ts";
import type { Privacy } from "../privacy/privacy.ts";
import { whyFiltered } from "../run/plan.ts";
import { packageVersion } from "../system/package.ts";
import { isCharged } from "../wire/charge.ts";
import { sentJson } from "../wire/read.ts";
import { tokensIn } from "../wire/tokens.ts";
import { repeatsIn } from "../wire/trouble.ts";
import { excuser, notesOn } from "./baseline/apply.ts";
import type { Entry } from "./baseline/file.ts";
import { describeUpdate, updateBaseline } from "./baseline/update.ts";
import { coverageOf } from "./coverage.ts";
import { failedLanes, fatesOfRun } from "./fates.ts";
import { withHistory } from "./history.ts";
import { type Judged, judge } from "./judge.ts";
import { laneTimings, streamTimings } from "./timing.ts";
import { criticalUntried } from "./untried.ts";
import { gapsIn, missingAnswers, type VerdictRules, verdictOf } from "./verdict.ts";
import { withEvidence } from "./views.ts";

export interface ReportRules extends VerdictRules {
  /** The day, in UTC, against which entries of the baseline expire. */
  today: string;
  privacy: Privacy;
  onNotice?(line: string): void;
}

/** The results, with the baseline applied. It is updated first, if that was asked for. */
export function judgeWithBaseline(
  checks: Check[],
  recording: Recording,
  rules: ReportRules,
  isWhole: boolean,
): { judged: Judged[]; baseline: Report["baseline"] } {
  const { baseline, today, privacy } = rules;
  if (!baseline) return { judged: judge(checks, recording, rules), baseline };
  const judgeWith = (entries: Entry[], day: string): Judged[] =>
    judge(checks, recording, { ...rules, excuse: excuser(entries, day, privacy) });
  const entries = rules.updateBaseline
    ? updateBaseline(baseline, judgeWith(baseline.entries, BEFORE_ANY_DAY), today, isWhole)
    : baseline.entries;
  if (rules.updateBaseline) rules.onNotice?.(describeUpdate(baseline, entries));
  const judged = judgeWith(entries, today);
  return { judged, baseline: { file: baseline.file, notes: notesOn(entries, judged, today, isWhole) } };
}

const BEFORE_ANY_DAY = "0000-00-00";

/** Judges a recording, live or stored, into a report. */
export function makeReport(
  command: Report["command"],
  recording: Recording,
  checks: Check[],
  contract: Contract,
  rules: ReportRules,
): Report {
  const { runId, startedAt, durationMs, target, name, mock, traffic, scope, exchanges } = recording;
  const fates = recording.counts?.questions ?? fatesOfRun(recording);
  const apis = apisSpokenOf(recording, fates);
  const judgesServer = checks.some((it) => it.side === "server" && !whyFiltered(it, scope));
  const questions = judgesServer
    ? Object.fromEntries(apis.flatMap((api) => (fates[api] ? [[api, fates[api]]] : [])))
    : undefined;
  // A run that was cut short lacks answers for that reason, and the target is not to blame for them.
  const reasons = [recording.blockers, missingAnswers({ questions, traffic }), failedLanes(recording)];
  const stops = reasons.find((some) => some.length > 0) ?? [];
  const isWhole = stops.length === 0;
  const { judged, baseline } = judgeWithBaseline(checks, recording, rules, isWhole);
  const results = worstFirst(judged.map(({ observations: _, ...result }) => result));
  // Only the suite's own requests follow a profile. A client test would time only its mocks.
  const isClientTest = recording.command === "client";
  const profile = traffic || isClientTest ? undefined : scope.profile;
  const outcome = {
    blockers: [...stops, ...gapsIn(results, rules, isWhole)],
    topics: topicsOf(results),
    results,
    baseline,
    scope: { profile, apis, topics: scope.topics, only: scope.only, skip: scope.skip, strict: rules.strict },
  };
  const specCoverage = profile && command !== "onboard" ? coverageOf(exchanges, contract, apis) : undefined;
  const report: Report = {
    schemaVersion: REPORT_VERSION,
    command,
    traffic,
    use: recording.use,
    example: recording.example,
    suiteVersion: packageVersion,
    runId,
    startedAt,
    durationMs,
    target,
    name,
    mock,
    seed: scope.seed,
    verdict: verdictOf(outcome),
    cutShort: recording.blockers.length > 0 || undefined,
    criticalUntried: criticalUntried(checks, results, apis),
    questions,
    ...outcome,
    spec: contract.source,
    usage: recording.counts?.usage ?? {
      requests: exchanges.length,
      answers: exchanges.filter(isCharged).length,
      tokens: exchanges.filter(isCharged).reduce((sum, it) => sum + tokensIn(sentJson(it)), 0) || undefined,
      retried: repeatsIn(exchanges).size || undefined,
    },
    ...withEvidence(recording, results, specCoverage, rules.privacy),
    specCoverage,
    streams: isClientTest ? [] : streamTimings(recording),
    timing: isClientTest ? [] : laneTimings(recording),
  };
  return withHistory(report, { startedAt, judged, exchanges, isWhole }, rules.previous);
}

function topicsOf(results: Result[]): TopicResult[] {
  return TOPIC_IDS.flatMap((id): TopicResult[] => {
    const own = results.filter(({ topic }) => topic === id);
    const counts = countsOf(own);
    const { passed, failed, warned, excused } = counts;
    const status = failed > 0 ? "fail" : warned + excused > 0 ? "warn" : passed > 0 ? "pass" : "untested";
    return own.length > 0 ? [{ id, title: TOPICS[id], status, counts }] : [];
  });
}

/** The APIs in scope that the traffic has, or that the tested client uses. */
function apisSpokenOf({ scope, traffic, skipped }: Recording, fates: Fates): Api[] {
  const isUnused = (api: Api): boolean =>
    traffic
      ? !fates[api]
      : Object.values(skipped).some((why) => why.unseen === "api-unused" && why.api === api);
  return scope.apis.every(isUnused) ? scope.apis : scope.apis.filter((api) => !isUnused(api));
}
