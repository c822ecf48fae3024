import { join } from "node:path";
import type { RunOptions } from "../commands/options.ts";
import type { PreparedRun } from "../commands/run.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import type { Report } from "../lib/model/report.ts";
import { counted, printable } from "../lib/model/text.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { showProgress } from "../lib/report/progress.ts";
import { renderTerminal } from "../lib/report/terminal.ts";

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

export function presentPlan({ plan, target, scope }: PreparedRun): void {
  const { probes, cost, caps, checks, skipped } = plan;
  const row = (name: string, requests: unknown, answers: unknown): string =>
    `${name.padEnd(44)}${String(requests).padStart(9)}${String(answers).padStart(9)}`;
  const reasons = Object.values(skipped);
  const lines = [
    row("probe", "requests", "answers"),
    ...probes.filter((it) => it.cost.requests > 0).map((it) => row(it.id, it.cost.requests, it.cost.answers)),
    "",
    ...[...new Set(reasons)].map(
      (why) => `Skipping ${counted(reasons.filter((it) => it === why).length, "check")}: ${why}`,
    ),
    `Planned for ${target.baseUrl}, seed ${scope.seed}: ${counted(cost.requests, "request")} and ${counted(cost.answers, "paid answer")}, for ${counted(checks.length - reasons.length, "check")}.`,
    `With asking again and shrinking, at most ${counted(caps.requests, "request")} and ${counted(caps.answers, "paid answer")}.`,
    ...(cost.requests > caps.requests || cost.answers > caps.answers
      ? ["The caps are below the plan, so the run would be cut short."]
      : []),
    "Nothing was sent.",
  ];
  console.log(lines.map(printable).join("\n"));
}
