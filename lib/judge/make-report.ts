import { matches } from "../basics/glob.ts";
import type { Contract } from "../contract/contract.ts";
import type { Api } from "../model/api/terms.ts";
import type { Check } from "../model/checks/check.ts";
import {
  type Fates,
  isClientCheck,
  REPORT_VERSION,
  type Report,
  type Result,
  worstFirst,
} from "../model/reports/report.ts";
import { isPaid } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { whyFiltered } from "../run/plan.ts";
import { packageVersion } from "../system/package.ts";
import { repeatsIn } from "../wire/trouble.ts";
import { compared } from "./changes.ts";
import { coverageOf } from "./coverage.ts";
import { concealing } from "./evidence/conceal.ts";
import { leaksIn } from "./evidence/leaks.ts";
import { fatesOfRun } from "./fates.ts";
import { judge } from "./judge.ts";
import { laneTimings, streamTimings } from "./timing.ts";
import { criticalUntried } from "./untried.ts";
import { conclude, type VerdictRules, verdictOf } from "./verdict.ts";
import { withEvidence } from "./views.ts";

export type ReportRules = VerdictRules & { today: string; keepText?: boolean };

/** Judges a recording, live or stored, into a report. */
export function makeReport(
  command: Report["command"],
  recording: Recording,
  checks: Check[],
  contract: Contract,
  rules: ReportRules,
): Report {
  const { runId, startedAt, durationMs, target, mock, traffic, scope, exchanges } = recording;
  const judged = judge(checks, recording, rules.strict);
  const fates = recording.counts?.questions ?? fatesOfRun(exchanges);
  const apis = apisSpokenOf(recording, fates);
  const judgesServer = judged.some((it) => !isClientCheck(it) && it.why?.unseen !== "left-out");
  const questions = judgesServer
    ? Object.fromEntries(apis.flatMap((api) => (fates[api] ? [[api, fates[api]]] : [])))
    : undefined;
  const { isWhole, ...concluded } = conclude(judged, { ...recording, questions, today: rules.today }, rules);
  // Only the suite's own requests follow a profile. A client test would time only its mocks.
  const isClientTest = recording.command === "client";
  const profile = traffic || isClientTest ? undefined : scope.profile;
  const outcome = {
    ...concluded,
    scope: { profile, apis, only: scope.only, skip: scope.skip, strict: rules.strict },
  };
  const results = worstFirst(concluded.results);
  const specCoverage = profile && command !== "onboard" ? coverageOf(exchanges, contract, apis) : undefined;
  // Traffic has been blanked already.
  const hide =
    rules.keepText || traffic
      ? undefined
      : concealing(leaksIn([...results, ...leftOut(checks, recording)]), (api, type) =>
          contract[api].frames.has(type),
        );
  const report: Report = {
    schemaVersion: REPORT_VERSION,
    command,
    traffic,
    suiteVersion: packageVersion,
    runId,
    startedAt,
    durationMs,
    target,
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
      answers: exchanges.filter(isPaid).length,
      retried: repeatsIn(exchanges).size || undefined,
    },
    ...withEvidence(recording, results, specCoverage, hide),
    specCoverage,
    streams: isClientTest ? [] : streamTimings(recording),
    timing: isClientTest ? [] : laneTimings(recording),
  };
  return rules.previous ? compared(report, judged, rules.previous, isWhole) : report;
}

/** The checks that find leaks. */
const ON_LEAKS = ["v3.payloads.trimmed", "v3.tools", "*.extra-fields"];

/** What those checks find when a filter has left them out. It is not reported, but the values must still be hidden. */
function leftOut(checks: Check[], recording: Recording): Result[] {
  const { scope } = recording;
  const filtered = checks.filter((it) => matches(it.id, ON_LEAKS) && whyFiltered(it, scope));
  return judge(filtered, { ...recording, scope: { ...scope, only: [], skip: [] } }, false);
}

/** The APIs in scope that the traffic has, or that the tested client uses. */
function apisSpokenOf({ scope, traffic, skipped }: Recording, fates: Fates): Api[] {
  const isUnused = (api: Api): boolean =>
    traffic
      ? !fates[api]
      : Object.values(skipped).some((why) => why.unseen === "api-unused" && why.api === api);
  return scope.apis.every(isUnused) ? scope.apis : scope.apis.filter((api) => !isUnused(api));
}
