import { SetupError, TargetError } from "../lib/basics/setup-error.ts";
import { API } from "../lib/model/api/apis.ts";
import { APIS } from "../lib/model/api/terms.ts";
import type { Checklist } from "../lib/model/reports/checklist.ts";
import type { Report } from "../lib/model/reports/report.ts";
import { type Use, unionOf, useOfApis } from "../lib/model/reports/use.ts";
import type { Recording } from "../lib/model/runs/recording.ts";
import { readReport } from "../lib/recording/stored.ts";
import { leftToDo, renderChecklistMarkdown, statusInWords, waitsOn } from "../lib/report/checklist.ts";
import type { Outputs } from "../lib/report/files.ts";
import { renderChecklistHtml } from "../lib/report/pages/checklist.ts";
import { selectChecks, totalCost } from "../lib/run/plan.ts";
import { distinctiveSecrets } from "../lib/wire/masking/secrets.ts";
import { serverToServer } from "../suites/catalogue.ts";
import { lacksAccess } from "../suites/shared/requests/contact.ts";
import { type Applicant, blockedChecklist, isRehearsal, makeChecklist } from "./checklist/checklist.ts";
import { useIn } from "./checklist/client-items.ts";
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
): Promise<PreparedRun & { clientReports: Report[]; stated: Use }> {
  const options = resolveOptions(given);
  const remote = targetOf(options);
  const { main } = remote.credentials;
  const target = { ...remote, credentials: main ? { main } : {} };
  return start("onboard", options, ({ contract }) => {
    const clientReports = [...new Set(given.clientReport)].map(readClientReport);
    const { apis = [], tools = [] } = options;
    const stated = unionOf([
      useOfApis(tools.length > 0 ? [...apis, "v3"] : apis, tools),
      ...clientReports.map((report) => useIn(report, contract)),
    ]);
    const only = checklistTopics(contract).flatMap(({ shownBy, alsoChecks = [] }) => [
      ...shownBy,
      ...alsoChecks,
    ]);
    if (options.tools) only.push("v3.tools.provisioned");
    const scope = {
      ...options.scope,
      apis: APIS.filter((api) => options.scope.apis.includes(api) || stated.lanes[api]),
      only: [...new Set(only)],
      essential: ["*.stream.live", "*.resume.stream"],
    };
    const context = { contract, scope };
    const { checks, probes: suite } = serverToServer(context);
    const selected = selectChecks(checks, scope);
    const probes = onboardingProbes(context, suite, selected, stated);
    const caps = {
      requests: Math.min(options.maxRequests ?? CAPS.requests, CAPS.requests),
      answers: Math.min(options.maxAnswers ?? CAPS.answers, CAPS.answers),
    };
    const plan = { checks: selected, skipped: {}, probes, cost: totalCost(probes), caps };
    return { scope, target, checks, probes, plan, clientReports, stated };
  });
}

export async function onboard(given: OnboardOptions): Promise<{ report: Report; checklist: Checklist }> {
  const job = await prepareOnboarding(given);
  const { scope, target, clientReports, stated, control } = job;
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
      job.out?.write(checklistOutputs(keys.within(blockedChecklist(applicant, stated, error))));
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
  const withoutV3 = lacksV3 ? (stated.lanes.v3 ? "unexpected" : "expected") : undefined;
  let checklist!: Checklist;
  const report = finish(job, recording, (judged) => {
    checklist = keys.within(
      makeChecklist(applicant, { context: job, recording, report: judged, stated, withoutV3 }),
    );
    return { ...statusOf(checklist), outputs: checklistOutputs(checklist) };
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

/** What the run's own reports say of the checklist, so that all give one status. */
function statusOf(checklist: Checklist): Pick<Report, "crossed" | "checklist"> {
  const left = leftToDo(checklist).map((it) => ({
    id: it.id,
    title: it.title,
    crossed: it.status === "crossed",
    waitsOn: waitsOn(it),
  }));
  return {
    crossed: left.filter(({ crossed }) => crossed).map(({ title }) => title),
    checklist: { verdict: statusInWords(checklist).verdict, left },
  };
}

function checklistOutputs(checklist: Checklist): Outputs {
  return {
    "checklist.md": () => renderChecklistMarkdown(checklist),
    "checklist.html": () => renderChecklistHtml(checklist),
    "checklist.json": () => `${JSON.stringify(checklist, null, 2)}\n`,
  };
}
