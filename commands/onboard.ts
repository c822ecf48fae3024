import { SetupError, TargetError } from "../lib/basics/setup-error.ts";
import { API } from "../lib/model/api/apis.ts";
import type { Checklist } from "../lib/model/reports/checklist.ts";
import type { Report } from "../lib/model/reports/report.ts";
import type { Recording, Scope } from "../lib/model/runs/recording.ts";
import { readReport } from "../lib/recording/stored.ts";
import { renderChecklistMarkdown } from "../lib/report/checklist.ts";
import type { Outputs } from "../lib/report/files.ts";
import { renderChecklistHtml } from "../lib/report/pages/checklist.ts";
import { selectChecks, totalCost } from "../lib/run/plan.ts";
import { distinctiveSecrets } from "../lib/wire/masking/secrets.ts";
import { serverToServer } from "../suites/catalogue.ts";
import { lacksAccess } from "../suites/shared/requests/contact.ts";
import { type Applicant, blockedChecklist, isRehearsal, makeChecklist } from "./checklist/checklist.ts";
import { onboardingProbes } from "./checklist/probes.ts";
import { checklistTopics } from "./checklist/topics.ts";
import { finish } from "./job/finish.ts";
import { start } from "./job/job.ts";
import { type RunOptions, resolveOptions } from "./job/options.ts";
import { requireKey, targetOf } from "./job/target.ts";
import { type PreparedRun, record } from "./run.ts";

/** The most that onboarding sends. --max-requests and --max-answers can only lower these. */
const CAPS = { requests: 40, answers: 8 };

export interface OnboardOptions extends RunOptions {
  partner?: string;
  /** The report.json of each client test, or proxy run, to put on the checklist. */
  clientReport?: string[];
}

export async function prepareOnboarding(
  given: OnboardOptions,
): Promise<PreparedRun & { clientReports: Report[] }> {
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
    const clientReports = [...new Set(given.clientReport)].map(readClientReport);
    return { scope, target, checks, probes, plan, clientReports };
  });
}

/** Whether the options ask for v3. If they do not, a key without v3 is no fault, and only v2 is tested. */
function needsV3({ apis, tools }: Scope): boolean {
  return apis.every((api) => API[api].entitlements) || Boolean(tools?.length);
}

export async function onboard(given: OnboardOptions): Promise<{ report: Report; checklist: Checklist }> {
  const job = await prepareOnboarding(given);
  const { scope, target, clientReports, control } = job;
  requireKey(target);
  const applicant: Applicant = {
    runId: control.runId,
    startedAt: control.startedAt,
    target: target.baseUrl,
    partner: given.partner,
    key: target.credentials.main,
    clientReports,
  };
  // The partner's name and the client reports come from outside the run, so nothing has masked them yet.
  const keys = distinctiveSecrets(job.options.keys);
  const sent = await record(job).catch((error: unknown) => {
    if (error instanceof TargetError) {
      job.out?.write(checklistOutputs(keys.within(blockedChecklist(applicant, scope.apis, error))));
      job.out?.finish();
    }
    throw error;
  });

  const lacksV3 = sent.exchanges.some((it) => it.probe === "v3.contact" && lacksAccess(it));
  const apis = scope.apis.filter((api) => !(lacksV3 && API[api].entitlements));
  const recording: Recording = {
    ...sent,
    mock: isRehearsal(applicant, sent.exchanges) || undefined,
    scope: { ...scope, apis: apis.length > 0 ? apis : scope.apis },
  };
  const withoutV3 = lacksV3 ? (needsV3(scope) ? "unexpected" : "expected") : undefined;
  let checklist!: Checklist;
  const report = finish(job, recording, (judged) => {
    checklist = keys.within(makeChecklist(applicant, { context: job, recording, report: judged, withoutV3 }));
    const crossed = checklist.items.filter(({ status }) => status === "crossed").map(({ title }) => title);
    return { crossed, outputs: checklistOutputs(checklist) };
  });
  return { report, checklist };
}

function readClientReport(file: string): Report {
  const report = readReport(file, "the client report");
  if (report.command === "client" || report.results.some(({ side }) => side === "caller")) return report;
  throw new SetupError(
    `${file} is the report of "${report.command}". --client-report takes that of "client" or "proxy".`,
  );
}

function checklistOutputs(checklist: Checklist): Outputs {
  return {
    "checklist.md": () => renderChecklistMarkdown(checklist),
    "checklist.html": () => renderChecklistHtml(checklist),
    "checklist.json": () => `${JSON.stringify(checklist, null, 2)}\n`,
  };
}
