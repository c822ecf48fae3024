// What every format says about a breached check.

import { abridged, clockTime, printable } from "../basics/text.ts";
import {
  type ExchangeView,
  type Finding,
  isClientCheck,
  type Report,
  type Result,
  type Status,
  type StepView,
  worstFirst,
} from "../model/reports/report.ts";
import { historyLine } from "./trends.ts";

export function withStatus({ results }: Report, ...statuses: Status[]): Result[] {
  return statuses.flatMap((status) => results.filter((result) => result.status === status));
}

/** Failures, warnings, then excused failures, each with the worst first. */
export function breached(report: Report): Result[] {
  return worstFirst(withStatus(report, "fail", "warn"));
}

export function labelOf({ status, excused }: Result): string {
  return excused ? "EXCUSED" : status.toUpperCase();
}

/** Whose duty a check is, in a report that judges both sides. */
export function sideOf({ results }: Report, result: Result): "caller" | "server" | undefined {
  if (results.every(isClientCheck) || !results.some(isClientCheck)) return undefined;
  return isClientCheck(result) ? "caller" : "server";
}

export function findingLine({ message, count, alike = count, excusedBy }: Finding): string {
  return `${message}${alike > 1 ? ` (${alike} times)` : ""}${excusedBy ? ` [excused: ${excusedBy}]` : ""}`;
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

/** A walk's steps on one line. A long walk keeps its first step and its last three. report.html has them all. */
function stepsLine(steps: StepView[]): string {
  const labels = steps.map(({ label }) => label);
  const between = labels.length - 4;
  return (between > 1 ? labels.toSpliced(1, between, `${between} more steps`) : labels).join(" → ");
}

/** A breached check's findings, then its labelled details. */
export function breachParts(
  report: Report,
  result: Result,
): { findings: string[]; details: [string, string][] } {
  const [first, ...others] = result.findings;
  const example = exampleOf(report, first);
  const details = {
    steps: first?.steps && stepsLine(first.steps),
    history: historyLine(report, result),
    source: result.source,
    request: example && requestLine(example),
    rerun: result.rerun,
    curl: example?.curl,
  };
  const lead = result.message + (first?.excusedBy ? ` [excused: ${first.excusedBy}]` : "");
  const rest = (more: number): string => `and ${more} more places, in report.html`;
  return {
    findings: abridged([lead, ...others.map(findingLine)], MOST_FINDINGS, rest),
    details: Object.entries(details).filter((detail): detail is [string, string] => detail[1] !== undefined),
  };
}

/** The same as plain lines, for a test runner. */
export function breachAsText(report: Report, result: Result): string {
  const { findings, details } = breachParts(report, result);
  return [...findings, ...details.map((detail) => detail.join(": "))].map(printable).join("\n");
}
