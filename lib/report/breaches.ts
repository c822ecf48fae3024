// What every format says about a breached check.

import { abridged, clockTime, day, printable } from "../basics/text.ts";
import { entryFor } from "../judge/baseline/update.ts";
import type { Side } from "../model/checks/topics.ts";
import { type Finding, type StepView, sentencesOf } from "../model/reports/finding.ts";
import {
  type ExchangeView,
  isFailure,
  type Report,
  type Result,
  type Status,
  worstFirst,
} from "../model/reports/report.ts";
import { historyLine, trendLabel, trendWords } from "./trends.ts";

export function withStatus({ results }: Report, ...statuses: Status[]): Result[] {
  return statuses.flatMap((status) => results.filter((result) => result.status === status));
}

/** Failures, warnings, then excused failures, each with the worst first. */
export function breached(report: Report): Result[] {
  return worstFirst(withStatus(report, "fail", "warn"));
}

/** The failures that the baseline does not know. */
export function failures(report: Report): Result[] {
  return breached(report).filter(isFailure);
}

/** It passed, but some of its cases were not tested. */
export const isPartial = ({ status, untried }: Result): boolean => status === "pass" && untried !== undefined;

export function labelOf({ status, excused }: Result): string {
  return excused ? "KNOWN" : status.toUpperCase();
}

/** Whose duty a check is, in a report that judges both sides. */
export function sideOf({ results }: Report, { side }: Result): Side | undefined {
  return results.some((it) => it.side !== side) ? side : undefined;
}

/** What stands beside a breached check's id: "critical, the caller's, new". */
export function tagsOf(report: Report, result: Result): string {
  const side = sideOf(report, result);
  return [result.impact, side && `the ${side}'s`, trendLabel(report, result)].filter(Boolean).join(", ");
}

/** A finding, with what the baseline says of it, and its trend unless that is the one `alreadySaid`. */
export function findingLine(finding: Finding, alreadySaid?: string, text = sentencesOf(finding)): string {
  const notes = [trendWords(finding), finding.excusedBy && `known failure: ${finding.excusedBy}`];
  return text + notes.map((note) => (note && note !== alreadySaid ? ` [${note}]` : "")).join("");
}

/** For a drift that is not accepted yet: the line that accepts it, to copy under `known:` in the baseline. */
export function acceptLine(report: Report, result: Result, finding: Finding | undefined): string | undefined {
  if (result.topic !== "drift" || !finding || finding.excusedBy) return undefined;
  const today = day(report.startedAt);
  return `- ${JSON.stringify({ ...entryFor(result, finding, today), reason: `Accepted on ${today}.` })}`;
}

export function exampleOf(report: Report, finding: Finding | undefined): ExchangeView | undefined {
  return report.exchanges.find(({ id }) => id === finding?.exchange);
}

/** What Vera's support needs to find a request. */
export function requestLine({ requestId, startedAt, threadId, id }: ExchangeView): string | undefined {
  if (!startedAt) return undefined;
  return `${requestId ?? `number ${id} of the run`} at ${clockTime(startedAt)}${threadId ? `, thread ${threadId}` : ""}`;
}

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
  mostFindings = 5,
): { findings: string[]; details: [string, string][] } {
  const [first, ...others] = result.findings;
  const example = exampleOf(report, first);
  const details = {
    rule: result.statement,
    source: result.source,
    steps: first?.steps && stepsLine(first.steps),
    history: historyLine(report, result),
    accept: acceptLine(report, result, first),
    request: example && requestLine(example),
    rerun: result.rerun,
    curl: example?.curl,
  };
  const trend = trendLabel(report, result);
  const lead = first ? findingLine(first, trend, result.message) : result.message;
  const rest = (more: number): string => `and ${more} more findings, in report.html`;
  return {
    findings: abridged([lead, ...others.map((it) => findingLine(it, trend))], mostFindings, rest),
    details: Object.entries(details).filter((detail): detail is [string, string] => detail[1] !== undefined),
  };
}

/** The same as plain lines, for a test runner. */
export function breachAsText(report: Report, result: Result): string {
  const { findings, details } = breachParts(report, result);
  const trend = trendLabel(report, result);
  const lines = [...details, ...(trend ? [["trend", trend]] : [])].map((detail) => detail.join(": "));
  return [...findings, ...lines].map(printable).join("\n");
}
