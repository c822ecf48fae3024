// What every format says about the run as a whole, so that they all say it alike.

import { groupedBy } from "../basics/grouped.ts";
import { abridged, counted, duration } from "../basics/text.ts";
import { describeFates } from "../judge/fates.ts";
import { describeUntried } from "../judge/untried.ts";
import type { Report, Result, Status, TopicResult } from "../model/reports/report.ts";
import { withStatus } from "./breaches.ts";
import { coverageFact, specChangeLines, unexercisedLines } from "./coverage.ts";
import { comparisonOf } from "./trends.ts";

export interface Notice {
  title: string;
  lines: string[];
}

/** The checks that saw nothing, gathered by the reason: those that were tried first. */
export function unseenByReason(report: Report): [reason: string, results: Result[]][] {
  return [...groupedBy(withStatus(report, "inconclusive", "skip"), ({ message }) => message)];
}

/** A line for each reason that checks saw nothing, and for each set of cases that passes left untried. */
export function untestedLines(report: Report): string[] {
  const partial = withStatus(report, "pass").filter(({ untried }) => untried);
  const byCases = groupedBy(partial, ({ untried = [] }) => describeUntried(untried));
  return [...unseenByReason(report), ...byCases].map(([reason, results]) => {
    const which =
      results.length > 3 ? counted(results.length, "check") : results.map(({ id }) => id).join(", ");
    return `${results[0]?.status.toUpperCase()} ${which}: ${reason}`;
  });
}

function tally(report: Report): string {
  const words = {
    pass: "passed",
    fail: "failed",
    warn: "warned",
    inconclusive: "inconclusive",
    skip: "skipped",
  };
  const counts = Object.entries(words).map(([status, word]) => {
    const results = withStatus(report, status as Status);
    const excused = results.filter((result) => result.excused).length;
    return `${results.length} ${word}${excused > 0 ? ` (${excused} excused)` : ""}`;
  });
  return counts.join(", ");
}

/** "16 passed, 1 failed, 2 not tested". */
export function topicTally({ counts: { untested, ...tested } }: TopicResult): string {
  const counts = Object.entries({ ...tested, "not tested": untested });
  return counts.flatMap(([kind, count]) => (count > 0 ? `${count} ${kind}` : [])).join(", ");
}

/** What the verdict covers. It always stands beside the verdict. */
export function scopeLine(report: Report): string {
  const { profile, apis, topics = [], only, skip, strict } = report.scope;
  const parts = [
    report.command === "onboard" ? "onboarding" : profile && `profile ${profile}`,
    apis.join(" and "),
    report.traffic?.scenarios && `scenario ${report.traffic.scenarios.join(" and ")}`,
    topics.length > 0 && `topic ${topics.join(", ")}`,
    only.length > 0 &&
      report.command !== "onboard" &&
      `only ${only.length > 8 ? "some checks" : only.join(", ")}`,
    skip.length > 0 && `without ${skip.join(", ")}`,
    strict && "strict",
  ];
  return `${parts.filter(Boolean).join(", ")}: ${tally(report)}`;
}

export function runFacts(report: Report): [name: string, value: string][] {
  const { usage, spec } = report;
  const isMock = report.mock || report.command === "client" || report.traffic?.source === "client";
  const answers = counted(usage.answers, isMock ? "mock answer" : report.traffic ? "answer" : "paid answer");
  const hash = spec.sha256 ? ` (SHA-256 ${spec.sha256.slice(0, 12)})` : "";
  const facts = {
    target: report.target,
    usage: `${counted(usage.requests, "request")}${usage.retried ? ` (${usage.retried} sent again)` : ""}, ${answers}${usage.tokens && !report.traffic ? ` (about ${usage.tokens} input tokens)` : ""}, ${duration(report.durationMs)}`,
    answers: describeFates(report.questions),
    coverage: coverageFact(report),
    run: `${report.runId}, seed ${report.seed}, started ${report.startedAt}`,
    config: report.config ?? "",
    spec: `${spec.file} ${spec.version}${hash}, overlays: ${spec.overlays.join(", ")}`,
  };
  return Object.entries(facts).filter(([, value]) => value);
}

/** The most lines to list of one kind. A narrower run leaves out dozens of checks, which must not bury the rest. */
const MOST_LISTED = 10;

/** The comparison with the previous report, as text. */
export function changeNotices(report: Report): Notice[] {
  const comparison = comparisonOf(report);
  if (!comparison) return [];
  if (comparison.groups.length === 0) return [{ title: comparison.title, lines: [comparison.none] }];
  return comparison.groups.map(({ title, entries }) => {
    const details = entries.map(({ detail }) => detail);
    return { title, lines: abridged(details, MOST_LISTED, (more) => `and ${more} more, in report.html`) };
  });
}

/** What needs a person's attention, apart from the checks. */
export function notices(report: Report): Notice[] {
  const { blockers, cutShort, baseline, spec } = report;
  return [
    { title: cutShort ? "The run was cut short or blocked" : "The run saw too little", lines: blockers },
    { title: "Baseline", lines: baseline?.notes.map(({ message }) => message) ?? [] },
    { title: "Overlay actions that no longer apply", lines: spec.unusedActions },
    { title: "How this spec differs from the built-in one", lines: specChangeLines(report) },
    { title: "In the spec, and not exercised", lines: unexercisedLines(report) },
  ].filter(({ lines }) => lines.length > 0);
}
