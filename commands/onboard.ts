import { loadContract } from "../lib/contract/load.ts";
import { makeReport } from "../lib/judge/make-report.ts";
import { apiOf } from "../lib/model/check.ts";
import type { Recording } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError, TargetError } from "../lib/model/setup-error.ts";
import { renderHar } from "../lib/recording/har.ts";
import { readReport } from "../lib/recording/read-report.ts";
import { type Checklist, renderChecklistHtml, renderChecklistMarkdown } from "../lib/report/checklist.ts";
import { type Outputs, openOut, reportOutputs } from "../lib/report/files.ts";
import { type Plan, selectChecks, totalCost } from "../lib/run/plan.ts";
import { runPlan } from "../lib/run/run.ts";
import { serverToServer } from "../suites/catalogue.ts";
import { blockedChecklist, makeChecklist } from "../suites/onboarding/checklist.ts";
import { onboardingProbes } from "../suites/onboarding/probes.ts";
import { checklistTopics } from "../suites/onboarding/topics.ts";
import { NO_V3_ACCESS } from "../suites/v3/requests/contact.ts";
import { type RunOptions, resolveScope } from "./options.ts";
import type { PreparedRun } from "./run.ts";
import { refuseUnknownTools, remoteTarget, requireKey } from "./target.ts";

/** Flags can only lower these. */
const CAPS = { requests: 40, answers: 8 };

export interface OnboardOptions extends RunOptions {
  /** The report.json of a client test. */
  clientReport?: string;
}

export async function prepareOnboarding(options: OnboardOptions): Promise<PreparedRun> {
  const remote = remoteTarget(options);
  const target = { ...remote, credentials: { main: remote.credentials.main } };
  const contract = await loadContract(options);
  const only = checklistTopics(contract).flatMap(({ shownBy, alsoChecks = [] }) => [
    ...shownBy,
    ...alsoChecks,
  ]);
  if (options.tools) only.push("v3.tools.provisioned");
  const scope = {
    ...resolveScope(options),
    only: [...new Set(only)],
    essential: ["*.stream.live", "*.resume.stream"],
  };
  const context = { contract, scope };
  refuseUnknownTools(context);

  const { checks, probes: suite } = serverToServer(context);
  const probes = onboardingProbes(context, suite).filter(({ id }) => scope.apis.includes(apiOf(id)));
  const plan: Plan = {
    checks: selectChecks(checks, scope),
    skipped: {},
    probes,
    cost: totalCost(probes),
    caps: {
      requests: Math.min(options.maxRequests ?? CAPS.requests, CAPS.requests),
      answers: Math.min(options.maxAnswers ?? CAPS.answers, CAPS.answers),
    },
  };
  return { context, target, checks, probes, plan, rules: { strict: false, require: [] } };
}

export async function onboard(options: OnboardOptions): Promise<{ report: Report; checklist: Checklist }> {
  const { context, target, checks, plan, rules } = await prepareOnboarding(options);
  const client = options.clientReport === undefined ? undefined : readClientReport(options.clientReport);
  const write = openOut(options.out);
  requireKey(target);
  const run = await runPlan(plan, context, target, options).catch((error: unknown) => {
    if (error instanceof TargetError) write(checklistOutputs(blockedChecklist(target.baseUrl, error)));
    throw error;
  });

  // A key is ready for what it has, so one without v3 narrows the scope instead of blocking the run.
  const lacksV3 = run.blockers.includes(NO_V3_ACCESS);
  const apis = run.scope.apis.filter((api) => !(lacksV3 && api === "v3"));
  const wantedV3 = apis.length === 0 || Boolean(options.tools?.length);
  const recording: Recording = {
    ...run,
    command: "onboard",
    targetArguments: ["onboard", "--base-url", target.baseUrl],
    scope: { ...run.scope, apis: apis.length > 0 ? apis : run.scope.apis },
    blockers: run.blockers.filter((blocker) => wantedV3 || blocker !== NO_V3_ACCESS),
  };
  const judged = makeReport("onboard", recording, checks, context.contract, rules);
  const withoutV3 = lacksV3 ? (wantedV3 ? "unexpected" : "expected") : undefined;
  const checklist = makeChecklist({ context, recording, report: judged, withoutV3, client });
  const crossed = checklist.tested.some(({ state }) => state === "crossed");
  const report: Report = crossed ? { ...judged, verdict: "non-conformant" } : judged;
  write({
    ...reportOutputs(report),
    ...checklistOutputs(checklist),
    "exchanges.har": () => renderHar(recording),
  });
  return { report, checklist };
}

function readClientReport(file: string): Report {
  const report = readReport(file, "the client report");
  if (report.command === "client") return report;
  throw new SetupError(
    `${file} is the report of "${report.command}". --client-report takes that of "client".`,
  );
}

function checklistOutputs(checklist: Checklist): Outputs {
  return {
    "checklist.md": () => renderChecklistMarkdown(checklist),
    "checklist.html": () => renderChecklistHtml(checklist),
  };
}
