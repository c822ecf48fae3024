import { API } from "../lib/model/apis.ts";
import type { Recording, Scope } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { isClientCheck } from "../lib/model/report.ts";
import { SetupError, TargetError } from "../lib/model/setup-error.ts";
import { readReport } from "../lib/recording/read-report.ts";
import { type Checklist, renderChecklistMarkdown } from "../lib/report/checklist.ts";
import type { Outputs } from "../lib/report/files.ts";
import { renderChecklistHtml } from "../lib/report/pages/checklist.ts";
import { selectChecks, totalCost } from "../lib/run/plan.ts";
import { serverToServer } from "../suites/catalogue.ts";
import { blockedChecklist, makeChecklist } from "../suites/onboarding/checklist.ts";
import { onboardingProbes } from "../suites/onboarding/probes.ts";
import { checklistTopics } from "../suites/onboarding/topics.ts";
import { lacksAccess } from "../suites/v3/requests/contact.ts";
import { finish, start } from "./job/job.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { requireKey, targetOf } from "./job/target.ts";
import type { PreparedRun } from "./run.ts";
import { record } from "./run.ts";

/** Flags can only lower these. */
const CAPS = { requests: 40, answers: 8 };

export interface OnboardOptions extends RunOptions {
  /** The report.json of a client test, or of the proxy. */
  clientReport?: string;
}

export async function prepareOnboarding(given: OnboardOptions): Promise<PreparedRun & { client?: Report }> {
  const options = resolveOptions(given);
  const remote = targetOf(options);
  const { main } = remote.credentials;
  const target = { ...remote, credentials: main ? { main } : {} };
  return start("onboard", options, ({ contract }) => {
    const only = checklistTopics(contract).flatMap(({ shownBy, alsoChecks = [] }) => [
      ...shownBy,
      ...alsoChecks,
    ]);
    if (options.tools) only.push("v3.tools.provisioned");
    const scope = {
      ...options.scope,
      only: [...new Set(only)],
      essential: ["*.stream.live", "*.resume.stream"],
    };
    const context = { contract, scope };
    const { checks, probes: suite } = serverToServer(context);
    const selected = selectChecks(checks, scope);
    const probes = onboardingProbes(context, suite, selected, needsV3(scope));
    const caps = {
      requests: Math.min(options.maxRequests ?? CAPS.requests, CAPS.requests),
      answers: Math.min(options.maxAnswers ?? CAPS.answers, CAPS.answers),
    };
    const plan = { checks: selected, skipped: {}, probes, cost: totalCost(probes), caps };
    const client = given.clientReport === undefined ? undefined : readClientReport(given.clientReport);
    return { scope, target, checks, probes, plan, client };
  });
}

/** A key is ready for what it has, so one without v3 only narrows the scope, unless the options ask for v3. */
function needsV3({ apis, tools }: Scope): boolean {
  return apis.every((api) => API[api].entitlements) || Boolean(tools?.length);
}

export async function onboard(given: OnboardOptions): Promise<{ report: Report; checklist: Checklist }> {
  const job = await prepareOnboarding(given);
  const { scope, target, client } = job;
  requireKey(target);
  const sent = await record(job).catch((error: unknown) => {
    if (error instanceof TargetError) {
      job.out?.write(
        checklistOutputs(blockedChecklist(job.control.runId, target.baseUrl, scope.apis, error)),
      );
      job.out?.finish();
    }
    throw error;
  });

  const lacksV3 = sent.exchanges.some((it) => it.probe === "v3.contact" && lacksAccess(it));
  const apis = scope.apis.filter((api) => !(lacksV3 && API[api].entitlements));
  const recording: Recording = {
    ...sent,
    scope: { ...scope, apis: apis.length > 0 ? apis : scope.apis },
  };
  const withoutV3 = lacksV3 ? (needsV3(scope) ? "unexpected" : "expected") : undefined;
  let checklist!: Checklist;
  const report = finish(job, recording, (judged) => {
    checklist = makeChecklist({ context: job, recording, report: judged, withoutV3, client });
    const crossed = checklist.tested.filter(({ state }) => state === "crossed").map(({ title }) => title);
    return { crossed, outputs: checklistOutputs(checklist) };
  });
  return { report, checklist };
}

function readClientReport(file: string): Report {
  const report = readReport(file, "the client report");
  if (report.command === "client" || report.results.some(isClientCheck)) return report;
  throw new SetupError(
    `${file} is the report of "${report.command}". --client-report takes that of "client" or "proxy".`,
  );
}

function checklistOutputs(checklist: Checklist): Outputs {
  return {
    "checklist.md": () => renderChecklistMarkdown(checklist),
    "checklist.html": () => renderChecklistHtml(checklist),
  };
}
