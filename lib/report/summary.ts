// What every format says about a report, so that they all say it alike.

import type { ExchangeView, Finding, Report, Result, Status, StepView } from "../model/report.ts";
import { worstFirst } from "../model/report.ts";
import { clockTime, counted, duration, printable } from "../model/text.ts";
import { changeGroups, differences, historyDetail, historyLine, NO_CHANGE, NO_DIFFERENCE } from "./trends.ts";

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

export function runFacts({ usage, spec, coverage, ...report }: Report): [name: string, value: string][] {
  const isMock = report.mock || report.command === "client" || report.traffic?.source === "client";
  const answers = counted(usage.answers, isMock ? "mock answer" : report.traffic ? "answer" : "paid answer");
  const pairs = Object.entries(coverage ?? {}).map(
    ([what, it]) => `${it.covered} of ${it.of} pairs of ${what}`,
  );
  const hash = spec.sha256 ? ` (SHA-256 ${spec.sha256.slice(0, 12)})` : "";
  const facts = {
    target: report.target,
    usage: `${counted(usage.requests, "request")}, ${answers}, ${duration(report.durationMs)}`,
    coverage: report.command === "onboard" ? "" : pairs.join(", "),
    run: `${report.runId}, seed ${report.seed}, started ${report.startedAt}`,
    config: report.config ?? "",
    spec: `${spec.file} ${spec.version}${hash}, overlays: ${spec.overlays.join(", ")}`,
  };
  return Object.entries(facts).filter(([, value]) => value);
}

export interface Notice {
  title: string;
  lines: string[];
}

/** Lines of one kind that are listed. A narrower run leaves out dozens of checks, which must not bury the rest. */
const MOST_LISTED = 10;

function listed(lines: string[]): string[] {
  const more = lines.length - MOST_LISTED;
  return more > 1 ? [...lines.slice(0, MOST_LISTED), `and ${more} more, in report.html`] : lines;
}

/** What has changed since the previous report, or how its target differs. */
export function changeNotices(report: Report): Notice[] {
  const { changes } = report;
  if (!changes) return [];
  if (changes.otherTarget !== undefined) {
    const { differing, oneSided } = differences(report);
    const lines = differing.map(
      ({ id, status, elsewhere, statement }) => `${id}: ${status} here, ${elsewhere} there. ${statement}`,
    );
    const title = `Beside ${changes.otherTarget}, another target, whose history is not carried over`;
    const rest =
      oneSided.length > 0 ? [`Seen on only one of the two: ${counted(oneSided.length, "check")}.`] : [];
    return [{ title, lines: [...(lines.length > 0 ? listed(lines) : [NO_DIFFERENCE]), ...rest] }];
  }
  const line = (result: Result): string => {
    const detail = historyDetail(report, result);
    return `${result.id}: ${result.statement}${detail ? ` (${detail})` : ""}`;
  };
  const groups = changeGroups(report).map(({ title, results }) => ({
    title,
    lines: listed(results.map(line)),
  }));
  return groups.length > 0 ? groups : [{ title: "Since the previous run", lines: [NO_CHANGE] }];
}

/** Drops each later sentence that an earlier line has said: the same advice follows many causes. */
export function adviceOnce(lines: string[]): string[] {
  const said = new Set<string>();
  return lines.map((line) => {
    const [cause, ...advice] = line.split(/(?<=\.) (?=[A-Z])/);
    return [cause, ...advice.filter((sentence) => !said.has(sentence) && said.add(sentence))].join(" ");
  });
}

/** What needs a person's attention, apart from the checks. */
export function notices({ blockers, baseline, spec }: Report): Notice[] {
  return [
    { title: "The run was cut short or blocked", lines: adviceOnce(blockers) },
    { title: "Baseline", lines: adviceOnce(baseline?.notes.map(({ message }) => message) ?? []) },
    { title: "Overlay actions that no longer apply", lines: spec.unusedActions },
  ].filter(({ lines }) => lines.length > 0);
}

export function groupedBy<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>(items.map((item) => [keyOf(item), []]));
  for (const item of items) groups.get(keyOf(item))?.push(item);
  return groups;
}

/** The checks that saw nothing, gathered by the reason. */
export function unseenByReason(report: Report, status: "skip" | "inconclusive"): Map<string, Result[]> {
  return groupedBy(withStatus(report, status), ({ message }) => message);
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

/** Of a long walk, how it began and how it came to the fault. report.html has every step. */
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
  const hidden = others.length - MOST_FINDINGS + 1;
  const details = {
    steps: first?.steps && stepsLine(first.steps),
    history: historyLine(report, result),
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
