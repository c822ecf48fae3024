// What every format says about the run as a whole, so that they all say it alike.

import { groupedBy } from "../basics/grouped.ts";
import { counted, duration, listed } from "../basics/text.ts";
import { describeFates } from "../judge/fates.ts";
import { describeUntried } from "../judge/untried.ts";
import {
  countsOf,
  type Report,
  type Result,
  type Status,
  type TopicResult,
} from "../model/reports/report.ts";
import { breached, isPartial, labelOf, tagsOf, withStatus } from "./breaches.ts";
import { coverageFact, specChangeLines, untestedSpecLines } from "./coverage.ts";
import { comparisonOf, historyLine } from "./trends.ts";

export interface Notice {
  title: string;
  lines: string[];
  /** It is only about what the run left out, so the short outputs omit it. */
  isDetail?: boolean;
}

export const SIGNS = { pass: "✓", warn: "!", fail: "✗", untested: "–" };

/** The checks that saw nothing, or passed without trying all their cases, gathered by the reason. */
export function untestedByReason(
  report: Report,
  except: string[] = [],
): [reason: string, results: Result[]][] {
  const those = (...statuses: Status[]): Result[] =>
    withStatus(report, ...statuses).filter(({ id }) => !except.includes(id));
  const partly = those("pass").filter(isPartial);
  return [
    ...groupedBy(those("inconclusive", "skip"), ({ message }) => message),
    ...groupedBy(partly, ({ untried = [] }) => `Passed in part. ${describeUntried(untried)}`),
  ];
}

export function untestedLines(report: Report, except?: string[]): string[] {
  return untestedByReason(report, except).map(([reason, results]) => {
    const ids = results.map(({ id }) => id);
    return `${ids.length > 3 ? counted(ids.length, "check") : ids.join(", ")}: ${reason}`;
  });
}

/** "1 failed, 16 passed, 2 not tested". */
export function topicTally({ counts }: Pick<TopicResult, "counts">): string {
  const { failed, warned, excused, passed, untested } = counts;
  const parts = [
    `${failed} failed`,
    counted(warned, "warning"),
    counted(excused, "known failure"),
    `${passed} passed`,
    `${untested} not tested`,
  ];
  return parts.filter((part) => !part.startsWith("0")).join(", ");
}

export const tally = (results: Result[]): string => topicTally({ counts: countsOf(results) });

function answersUsed({ mock, command, traffic, usage }: Report): string {
  const isMock = mock || command === "client" || traffic?.source === "client";
  return counted(usage.answers, isMock ? "mock answer" : traffic ? "answer" : "paid answer");
}

/** What the verdict covers, and what it cost. It always stands beside the target. */
export function scopeLine(report: Report): string {
  const { profile, apis, topics = [], only, skip, strict } = report.scope;
  const isOnboarding = report.command === "onboard";
  const parts = [
    isOnboarding ? "onboarding" : profile && `profile ${profile}`,
    apis.join(" and "),
    report.traffic?.scenarios && `scenario ${report.traffic.scenarios.join(" and ")}`,
    topics.length > 0 && `topic ${topics.join(", ")}`,
    only.length > 0 && !isOnboarding && `only ${only.length > 3 ? "some checks" : only.join(", ")}`,
    skip.length > 0 && `without ${skip.length > 3 ? "some checks" : skip.join(", ")}`,
    strict && "strict",
  ];
  const used = [
    report.traffic ? counted(report.usage.requests, "request") : `seed ${report.seed}`,
    answersUsed(report),
    report.durationMs < 120_000
      ? duration(report.durationMs)
      : `${Math.round(report.durationMs / 60_000)} min`,
  ];
  // A saved answer comes with no request and no times.
  const isBare = report.command === "judge" && report.usage.requests === 0;
  return [...parts, ...(isBare ? [] : used)].filter(Boolean).join(", ");
}

export function runFacts(report: Report): [name: string, value: string][] {
  const { usage, spec } = report;
  const hash = spec.sha256 ? ` (SHA-256 ${spec.sha256.slice(0, 12)})` : "";
  const facts = {
    target: report.target,
    usage: `${counted(usage.requests, "request")}${usage.retried ? ` (${usage.retried} sent again)` : ""}, ${answersUsed(report)}${usage.tokens && !report.traffic ? ` (about ${usage.tokens} input tokens)` : ""}, ${duration(report.durationMs)}`,
    answers: describeFates(report.questions),
    coverage: coverageFact(report),
    run: `${report.runId}, seed ${report.seed}, started ${report.startedAt}`,
    config: report.config ?? "",
    spec: `${spec.file} ${spec.version}${hash}, overlays: ${spec.overlays.join(", ")}`,
  };
  return Object.entries(facts).filter(([, value]) => value);
}

export const blockersTitle = ({ cutShort }: Report): string =>
  cutShort ? "Run cut short" : "Too little seen";

/** What needs a person's attention, apart from the checks and the blockers. */
export function notices(report: Report): Notice[] {
  const { baseline, spec } = report;
  const specChanges = specChangeLines(report);
  return [
    { title: "Baseline", lines: baseline?.notes.map(({ message }) => message) ?? [] },
    { title: "Overlay actions that no longer apply", lines: spec.unusedActions },
    { title: "How this spec differs from the built-in one", lines: specChanges },
    {
      title: "In the spec, and not tested",
      lines: untestedSpecLines(report),
      isDetail: specChanges.length === 0,
    },
  ].filter(({ lines }) => lines.length > 0);
}

/** The comparison with the previous report, as text. */
export function changeNotices(report: Report): Notice[] {
  const comparison = comparisonOf(report);
  if (!comparison) return [];
  const { title, groups, none } = comparison;
  if (groups.length === 0)
    return [{ title, lines: [none], isDetail: report.changes?.otherTarget === undefined }];
  return groups.map(({ entries, ...group }) => ({ ...group, lines: entries.map(({ detail }) => detail) }));
}

/** A breached check on one line. */
export function briefLine(report: Report, result: Result): string {
  const excuses = new Set(result.findings.flatMap(({ excusedBy }) => excusedBy ?? []));
  const text = result.excused ? [...excuses].join("; ") : result.message;
  const history = historyLine(report, result);
  return `${labelOf(result)}  ${result.id}   ${tagsOf(report, result)}   ${text}${history ? ` (${history})` : ""}`;
}

/** What a short output says beside its failures: a line for each warning, notice and known failure. */
export function asides(report: Report): string[] {
  const lesser = breached(report).filter(({ status, excused }) => status === "warn" || excused);
  const brief = (isKnown: boolean): string[] =>
    lesser.filter(({ excused = false }) => excused === isKnown).map((it) => briefLine(report, it));
  const told = [...notices(report), ...changeNotices(report)].filter(({ isDetail }) => !isDetail);
  return [
    ...brief(false),
    ...told.map(({ title, lines }) => `${title}: ${listed(lines, 2, "; ")}`),
    ...brief(true),
  ];
}
