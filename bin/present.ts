import { join } from "node:path";
import { FlawedRun } from "../commands/job/finish.ts";
import type { Flags, RunOptions } from "../commands/job/options.ts";
import type { RunningMock } from "../commands/mock.ts";
import type { PreparedRun } from "../commands/run.ts";
import type { News } from "../commands/traffic.ts";
import { counted, printable } from "../lib/basics/text.ts";
import { headerFromVariable, quote } from "../lib/judge/shell-lines.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import { KEY_VARIABLES } from "../lib/model/api/terms.ts";
import type { Checklist } from "../lib/model/reports/checklist.ts";
import type { Report } from "../lib/model/reports/report.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { failures } from "../lib/report/breaches.ts";
import { planLines } from "../lib/report/plan.ts";
import { showProgress } from "../lib/report/progress.ts";
import { renderTerminal, type TerminalOptions } from "../lib/report/terminal.ts";
import { rateFor } from "../lib/run/run.ts";
import { launcher } from "../lib/system/package.ts";
import { notify, toRunOptions } from "./flags.ts";

/**
 * Runs a job with live progress. Every signal asks for a clean stop, even a second one, because npm forwards a
 * duplicate.
 */
export async function watched<T>(flags: Flags, job: (options: RunOptions) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  const { update, end } = showProgress(process.stderr, flags.verbose);
  const onNotice = (line: string): void => {
    end();
    notify(line);
  };
  return job({ ...toRunOptions(flags), signal: stop.signal, onProgress: update, onNotice }).finally(end);
}

function show(report: Report, options: TerminalOptions): void {
  if (process.env.GITHUB_ACTIONS === "true") for (const line of renderAnnotations(report)) console.log(line);
  console.log(renderTerminal(report, options));
}

/** Prints a job's outcome and sets the exit status. */
export async function present(
  flags: Flags,
  job: Promise<Report | { report: Report; checklist: Checklist }>,
): Promise<void> {
  const { verbose, out = "reports" } = flags;
  const outcome = await job.catch((error: unknown) => {
    if (error instanceof FlawedRun) show(error.report, { verbose });
    throw error;
  });
  const { report, checklist } = "report" in outcome ? outcome : { report: outcome, checklist: undefined };
  // A reader of a CI log lacks the folder that --last-failed reads.
  show(report, { verbose, checklist, rerun: process.env.CI ? undefined : lastFailedLine(report, flags) });
  console.log(`Open ${printable(join(out, checklist ? "checklist.html" : "report.html"))}`);
  process.exitCode = EXIT_STATUS[report.verdict];
}

/** The command that sends again all that failed, with its cost. Only a run has one. */
export function lastFailedLine(
  report: Report,
  { out = "reports", config, configured }: Flags,
): string | undefined {
  const failed = failures(report);
  if (!report.rerunOptions || !failed.every(({ rerun }) => rerun)) return undefined;
  const headers = configured?.includes("header") ? [] : (report.headerNames ?? []);
  const words = [
    ...[...launcher(), "--last-failed", ...(out === "reports" && !config ? [] : ["--out", out])].map(quote),
    ...headers.map((name) => `--header ${headerFromVariable(name)}`),
  ];
  // Checks that need the same requests share them.
  const resends = new Map(failed.map(({ resend }) => [resend?.probes.join(), resend?.answers ?? Number.NaN]));
  const apart = [...resends.values()].reduce((sum, it) => sum + it, 0);
  const answers = Math.min(apart, report.usage.answers);
  const cost = `${resends.size > 1 && answers > 0 ? "at most " : ""}${counted(answers, report.mock ? "mock answer" : "paid answer")}`;
  return words.join(" ") + (Number.isNaN(answers) ? "" : `   (${cost})`);
}

export function presentPlan({ plan, target, scope, options }: PreparedRun): void {
  console.log(
    planLines(plan, target.baseUrl, scope.seed, rateFor(target, options)).map(printable).join("\n"),
  );
}

export function presentProxy(url: string, target: string, mock?: RunningMock): void {
  const variables = [`VERA_BASE_URL=${url}`, ...(mock ? [`${KEY_VARIABLES.main}=${mock.keys.main}`] : [])];
  console.log(
    `The proxy is listening on ${url}, in front of ${printable(target)}. Point your service at it:\n`,
  );
  console.log(`${variables.join("\n")}\n\nFindings print as they happen.\n`);
}

export function presentNews({ side, check, finding }: News): void {
  const label = finding.excusedBy ? "KNOWN" : finding.status.toUpperCase();
  console.log(printable(`${label} ${side}  ${check}  ${finding.message}`));
}
