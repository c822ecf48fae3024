import type { Contract } from "../contract/contract.ts";
import { packageVersion } from "../package.ts";
import { REPORT_VERSION, type Report } from "../report/model.ts";
import { isPaid } from "../wire/exchange.ts";
import type { Check } from "./check.ts";
import { rerunCommand } from "./commands.ts";
import { judge } from "./judge.ts";
import type { Recording } from "./recording.ts";
import { conclude, type VerdictRules } from "./verdict.ts";
import { exchangeViews, streamTimings } from "./views.ts";

/** Judges a recording, live or stored, into a report. */
export function makeReport(
  command: Report["command"],
  recording: Recording,
  checks: Check[],
  contract: Contract,
  rules: VerdictRules,
): Report {
  const { runId, startedAt, durationMs, target, scope } = recording;
  const judged = judge(checks, recording, rules.strict).map((result) =>
    result.findings.length > 0 ? { ...result, rerun: rerunCommand(recording, result.id) } : result,
  );
  const { verdict, blockers, results, baseline, changes } = conclude(judged, recording.blockers, rules);
  const sent = recording.exchanges.filter(({ bodyOnly }) => !bodyOnly);
  const profile = sent.length < recording.exchanges.length ? undefined : scope.profile;
  return {
    schemaVersion: REPORT_VERSION,
    command,
    suiteVersion: packageVersion,
    runId,
    startedAt,
    durationMs,
    target,
    seed: scope.seed,
    verdict,
    blockers,
    scope: { profile, apis: scope.apis, only: scope.only, skip: scope.skip, strict: rules.strict },
    spec: contract.source,
    usage: { requests: sent.length, answers: sent.filter(isPaid).length },
    results,
    exchanges: exchangeViews(recording, results),
    streams: streamTimings(recording),
    baseline,
    changes,
  };
}
