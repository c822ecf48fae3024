import type { Contract } from "../contract/contract.ts";
import type { Check } from "../model/check.ts";
import { isPaid } from "../model/exchange.ts";
import type { Recording } from "../model/recording.ts";
import { REPORT_VERSION, type Report, worstFirst } from "../model/report.ts";
import { packageVersion } from "../system/package.ts";
import { compared } from "./changes.ts";
import { coverageOf } from "./coverage.ts";
import { judge } from "./judge.ts";
import { laneTimings, streamTimings } from "./timing.ts";
import { blockersOf, conclude, type VerdictRules } from "./verdict.ts";
import { withEvidence } from "./views.ts";

/** Judges a recording, live or stored, into a report. */
export function makeReport(
  command: Report["command"],
  recording: Recording,
  checks: Check[],
  contract: Contract,
  rules: VerdictRules,
): Report {
  const { runId, startedAt, durationMs, target, scope } = recording;
  const judged = judge(checks, recording, rules.strict);
  const { verdict, blockers, results, baseline } = conclude(judged, blockersOf(recording), rules);
  const sent = recording.exchanges.filter(({ bodyOnly }) => !bodyOnly);
  const profile = sent.length < recording.exchanges.length ? undefined : scope.profile;
  const report: Report = {
    schemaVersion: REPORT_VERSION,
    command,
    traffic: recording.traffic,
    suiteVersion: packageVersion,
    runId,
    startedAt,
    durationMs,
    target,
    mock: recording.mock,
    seed: scope.seed,
    verdict,
    blockers,
    scope: { profile, apis: scope.apis, only: scope.only, skip: scope.skip, strict: rules.strict },
    spec: contract.source,
    usage: { requests: sent.length, answers: sent.filter(isPaid).length },
    ...withEvidence(recording, worstFirst(results)),
    coverage: coverageOf(recording.exchanges, contract),
    streams: streamTimings(recording),
    timing: laneTimings(recording),
    baseline,
  };
  return rules.previous
    ? compared(report, judged, rules.previous, blockersOf(recording).length === 0)
    : report;
}
