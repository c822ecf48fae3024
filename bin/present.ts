import { join } from "node:path";
import type { RunOptions } from "../commands/options.ts";
import type { PreparedRun } from "../commands/run.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import type { Report } from "../lib/model/report.ts";
import { printable } from "../lib/model/text.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { planLines } from "../lib/report/plan.ts";
import { showProgress } from "../lib/report/progress.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { rateFor } from "../lib/run/run.ts";

/** Runs a job with live progress. A signal stops it gently, however often it comes: npm passes on a second one. */
export async function watched<T>(options: RunOptions, job: (options: RunOptions) => Promise<T>): Promise<T> {
  const stop = new AbortController();
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => stop.abort());
  const progress = showProgress(process.stderr);
  return job({ ...options, signal: stop.signal, onProgress: progress.update }).finally(progress.end);
}

/** Prints the outcome and sets the exit status. */
export function present(report: Report, { out = "" }: RunOptions, text = renderTerminal(report)): void {
  if (process.env.GITHUB_ACTIONS === "true") for (const line of renderAnnotations(report)) console.log(line);
  const page = report.command === "onboard" ? "checklist.html" : "report.html";
  console.log(`\n${text}\nOpen ${printable(join(out, page))}`);
  process.exitCode = EXIT_STATUS[report.verdict];
}

export function presentPlan({ plan, target, scope, options }: PreparedRun): void {
  console.log(
    planLines(plan, target.baseUrl, scope.seed, rateFor(target, options)).map(printable).join("\n"),
  );
}
