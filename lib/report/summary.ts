// What every format says about a report, so that they all say it alike.

import { groupedBy } from "../basics/grouped.ts";
import { abridged, counted, duration } from "../basics/text.ts";
import { describeFates } from "../judge/fates.ts";
import type { Report, Result, Status, TopicResult } from "../model/reports/report.ts";
import { breached, withStatus } from "./breaches.ts";
import { coverageFact, specChangeLines, untestedLines } from "./coverage.ts";
import { type Headline, headline } from "./headline.ts";
import { changeGroups, differences, NO_CHANGE, NO_DIFFERENCE } from "./trends.ts";

/** All that a report says of the run as a whole. The terminal, Markdown, JUnit and the page only lay it out. */
export interface Summary extends Headline {
  /** What the verdict covers, and the count of each status. */
  scope: string;
  /** Failures, warnings, then excused failures, each with the worst first. */
  breaches: Result[];
  /** Since the previous report. */
  changes: Notice[];
  notices: Notice[];
  /** The checks that saw nothing, gathered by the reason: those that were tried first. */
  unseen: { reason: string; results: Result[] }[];
  /** The passes that leave some of their cases untried. */
  partial: Result[];
  facts: [name: string, value: string][];
}

export function summaryOf(report: Report): Summary {
  const unseen = groupedBy(withStatus(report, "inconclusive", "skip"), ({ message }) => message);
  return {
    ...headline(report),
    scope: scopeLine(report),
    breaches: breached(report),
    changes: changeNotices(report),
    notices: notices(report),
    unseen: [...unseen].map(([reason, results]) => ({ reason, results })),
    partial: withStatus(report, "pass").filter(({ untried }) => untried),
    facts: runFacts(report),
  };
}

function tally(report: Report): string {
  const count = (status: Status): number => withStatus(report, status).length;
  const excused = (status: Status): string => {
    const some = withStatus(report, status).filter((result) => result.excused);
    return some.length > 0 ? ` (${some.length} excused)` : "";
  };
  return [
    `${count("pass")} passed`,
    `${count("fail")} failed${excused("fail")}`,
    `${count("warn")} warned${excused("warn")}`,
    `${count("inconclusive")} inconclusive`,
    `${count("skip")} skipped`,
  ].join(", ");
}

/** "16 passed, 1 failed, 2 not tested". */
export function topicTally({ counts: { untested, ...tested } }: TopicResult): string {
  const counts = Object.entries({ ...tested, "not tested": untested });
  return counts.flatMap(([kind, count]) => (count > 0 ? `${count} ${kind}` : [])).join(", ");
}

/** What the verdict covers. It always stands beside the verdict. */
function scopeLine(report: Report): string {
  const { profile, apis, topics = [], only, skip, strict } = report.scope;
  const parts = [
    report.command === "onboard" ? "onboarding" : profile && `profile ${profile}`,
    apis.join(" and "),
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
    usage: `${counted(usage.requests, "request")}${usage.retried ? ` (${usage.retried} sent again)` : ""}, ${answers}, ${duration(report.durationMs)}`,
    answers: describeFates(report.questions),
    coverage: coverageFact(report),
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

/** The most lines to list of one kind. A narrower run leaves out dozens of checks, which must not bury the rest. */
const MOST_LISTED = 10;

function listed(lines: string[]): string[] {
  return abridged(lines, MOST_LISTED, (more) => `and ${more} more, in report.html`);
}

/** What has changed since the previous report, or how its target differs. */
function changeNotices(report: Report): Notice[] {
  const { changes } = report;
  if (!changes) return [];
  if (changes.otherTarget !== undefined) {
    const { differing, oneSided } = differences(report);
    const lines = differing.map(
      ({ id, status, elsewhere, statement }) => `${id}: ${status} here, ${elsewhere} there. ${statement}`,
    );
    const title = `Compared with another target, ${changes.otherTarget}, whose history is not carried over`;
    const rest =
      oneSided.length > 0 ? [`Seen on only one of the two: ${counted(oneSided.length, "check")}.`] : [];
    return [{ title, lines: [...(lines.length > 0 ? listed(lines) : [NO_DIFFERENCE]), ...rest] }];
  }
  const groups = changeGroups(report).map(({ title, entries }) => ({
    title,
    lines: listed(entries.map(({ detail }) => detail)),
  }));
  return groups.length > 0 ? groups : [{ title: "Since the previous run", lines: [NO_CHANGE] }];
}

/** What needs a person's attention, apart from the checks. */
function notices(report: Report): Notice[] {
  const { blockers, cutShort, baseline, spec } = report;
  return [
    {
      title: cutShort ? "The run was cut short or blocked" : "The run saw too little",
      lines: blockers,
    },
    { title: "Baseline", lines: baseline?.notes.map(({ message }) => message) ?? [] },
    { title: "Overlay actions that no longer apply", lines: spec.unusedActions },
    { title: "How this spec differs from the built-in one", lines: specChangeLines(report) },
    { title: "In the spec, and not exercised", lines: untestedLines(report) },
  ].filter(({ lines }) => lines.length > 0);
}
