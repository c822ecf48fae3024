// What every format says about a report, so that they all say it alike.
import type { ExchangeView, Finding, Report, Result, Status } from "../model/report.ts";
import { clockTime, counted, duration, printable } from "../model/text.ts";

export const STATUSES: Status[] = ["fail", "warn", "inconclusive", "skip", "pass"];

export function withStatus({ results }: Report, ...statuses: Status[]): Result[] {
  return statuses.flatMap((status) => results.filter((result) => result.status === status));
}

/** Failures, excused failures, then warnings. */
export function breached(report: Report): Result[] {
  const failures = withStatus(report, "fail").sort((a, b) => Number(a.excused ?? 0) - Number(b.excused ?? 0));
  return [...failures, ...withStatus(report, "warn")];
}

export function labelOf({ status, excused }: Result): string {
  return excused ? "EXCUSED" : status.toUpperCase();
}

export function tally(report: Report): string {
  const count = (status: Status): number => withStatus(report, status).length;
  const excused = report.results.filter((result) => result.excused).length;
  return [
    `${count("pass")} passed`,
    `${count("fail")} failed${excused > 0 ? ` (${excused} excused)` : ""}`,
    `${count("warn")} warned`,
    `${count("inconclusive")} inconclusive`,
    `${count("skip")} skipped`,
  ].join(", ");
}

/** What the verdict covers. It always stands beside the verdict. */
export function scopeLine(report: Report): string {
  const { profile, apis, only, skip, strict } = report.scope;
  const parts = [
    report.command === "onboard" ? "onboarding" : profile && `profile ${profile}`,
    apis.join(" and "),
    only.length > 0 &&
      report.command !== "onboard" &&
      `only ${only.length > 8 ? "some checks" : only.join(", ")}`,
    skip.length > 0 && `without ${skip.join(", ")}`,
    strict && "strict",
  ];
  return `${parts.filter(Boolean).join(", ")}: ${tally(report)}`;
}

export function runFacts({ usage, spec, ...report }: Report): [name: string, value: string][] {
  const answers = counted(usage.answers, report.command === "client" ? "mock answer" : "paid answer");
  return [
    ["target", report.target],
    ["usage", `${counted(usage.requests, "request")}, ${answers}, ${duration(report.durationMs)}`],
    ["run", `${report.runId}, seed ${report.seed}, started ${report.startedAt}`],
    ["spec", `${spec.file} ${spec.version}, overlays: ${spec.overlays.join(", ")}`],
  ];
}

export interface Notice {
  title: string;
  lines: string[];
}

/** What a report opens with. */
export function notices({ changes, blockers, baseline, spec }: Report): Notice[] {
  // A narrower run leaves out dozens, which must not push the rest off the screen.
  const unseen = changes?.noLongerExercised ?? [];
  const all = [
    { title: "Newly broken", lines: changes?.newlyBroken ?? [] },
    { title: "Newly fixed", lines: changes?.newlyFixed ?? [] },
    { title: "No longer exercised", lines: unseen.length > 10 ? [unseen.join(", ")] : unseen },
  ];
  if (changes && all.every(({ lines }) => lines.length === 0))
    all.push({ title: "Since the previous run", lines: ["Nothing has changed."] });
  all.push(
    { title: "The run was cut short or blocked", lines: blockers },
    { title: "Baseline", lines: baseline?.notes.map(({ message }) => message) ?? [] },
    { title: "Overlay actions that no longer apply", lines: spec.unusedActions },
  );
  return all.filter(({ lines }) => lines.length > 0);
}

/** The checks that saw nothing, gathered by the reason. */
export function unseenByReason(report: Report, status: "skip" | "inconclusive"): Map<string, string[]> {
  const reasons = new Map<string, string[]>();
  for (const { id, message } of withStatus(report, status))
    reasons.set(message, [...(reasons.get(message) ?? []), id]);
  return reasons;
}

export function findingLine({ message, count, excusedBy }: Finding): string {
  return `${message}${count > 1 ? ` (${count} times)` : ""}${excusedBy ? ` [excused: ${excusedBy}]` : ""}`;
}

export function exampleOf(report: Report, finding: Finding | undefined): ExchangeView | undefined {
  return report.exchanges.find(({ id }) => id === finding?.exchange);
}

/** What Vera's support needs to find a request. */
export function requestLine({ requestId, startedAt, threadId, id }: ExchangeView): string | undefined {
  if (!startedAt) return undefined;
  return `${requestId ?? `number ${id}`} at ${clockTime(startedAt)}${threadId ? `, thread ${threadId}` : ""}`;
}

const MOST_FINDINGS = 5;

/** A breached check's findings, then its labelled details. */
export function breachParts(
  report: Report,
  result: Result,
): { findings: string[]; details: [string, string][] } {
  const [first, ...others] = result.findings;
  const example = exampleOf(report, first);
  const hidden = others.length - MOST_FINDINGS + 1;
  const details = {
    source: result.source,
    request: example && requestLine(example),
    rerun: result.rerun,
    curl: example?.curl,
  };
  return {
    findings: [
      result.message + (first?.excusedBy ? ` [excused: ${first.excusedBy}]` : ""),
      ...others.slice(0, MOST_FINDINGS - 1).map(findingLine),
      ...(hidden > 0 ? [`and ${counted(hidden, "more place")}, in report.html`] : []),
    ],
    details: Object.entries(details).filter((detail): detail is [string, string] => detail[1] !== undefined),
  };
}

/** The same as plain lines, for a test runner. */
export function breachAsText(report: Report, result: Result): string {
  const { findings, details } = breachParts(report, result);
  return [...findings, ...details.map((detail) => detail.join(": "))].map(printable).join("\n");
}

/** The streams' timing as a table. */
export function timingTable({ streams }: Report): [columns: string[], rows: string[][]] {
  const time = (ms: number | undefined): string => (ms === undefined ? "none" : duration(ms));
  const rows = streams.map((it) => [
    `${it.api}: ${it.label}`,
    String(it.frames),
    ...[it.firstFrameMs, it.firstTextMs, it.longestGapMs, it.totalMs].map(time),
  ]);
  return [["Stream", "Frames", "First frame", "First text", "Longest gap", "Total"], rows];
}
