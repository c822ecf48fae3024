import { join } from "node:path";
import type { RunOptions } from "../commands/job/options.ts";
import type { RunningMock } from "../commands/mock.ts";
import type { PreparedRun } from "../commands/run.ts";
import type { News } from "../commands/traffic.ts";
import { printable } from "../lib/basics/text.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import { KEY_VARIABLES } from "../lib/model/api/terms.ts";
import type { Report } from "../lib/model/reports/report.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { planLines } from "../lib/report/plan.ts";
import { showProgress } from "../lib/report/progress.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { rateFor } from "../lib/run/run.ts";

/**
 * Runs a job with live progress. Every signal asks for a clean stop, even a second one, because npm forwards a
 * duplicate.
 */
export async function watched<T>(options: RunOptions, job: (options: RunOptions) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  const progress = showProgress(process.stderr);
  return job({ ...options, signal: stop.signal, onProgress: progress.update }).finally(progress.end);
}

export function show(report: Report, text = renderTerminal(report)): void {
  if (process.env.GITHUB_ACTIONS === "true") for (const line of renderAnnotations(report)) console.log(line);
  console.log(`\n${text}`);
}

/** Prints the outcome and sets the exit status. */
export function present(report: Report, { out = "" }: RunOptions, text?: string): void {
  show(report, text);
  const page = report.command === "onboard" ? "checklist.html" : "report.html";
  console.log(`Open ${printable(join(out, page))}`);
  process.exitCode = EXIT_STATUS[report.verdict];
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
  const label = finding.excusedBy ? "EXCUSED" : finding.status.toUpperCase();
  console.log(printable(`${label} ${side}  ${check}  ${finding.message}`));
}
