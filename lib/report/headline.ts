// What a reader needs before anything else: what was tested, the verdict with its reason, and what to do first.

import { counted } from "../basics/text.ts";
import { openCases } from "../judge/untried.ts";
import { spentNotes, staleNotes } from "../judge/verdict.ts";
import { remedyFor } from "../model/checks/unseen.ts";
import { IMPACTS } from "../model/reports/finding.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached, sideOf, withStatus } from "./breaches.ts";
import { isNew } from "./trends.ts";

export interface Headline {
  /** "The client is non-conformant". */
  title: string;
  /** To follow the verdict on its own line: ", with 3 critical checks not tried in full". Often empty. */
  limits: string;
  /** The next line: what the user needs in order to try those checks. */
  unlock?: string;
  /** "A client". */
  tested: string;
  /** What such a verdict does not say. */
  caveats: string[];
  reason: string;
  /** What to do first, and the check to start from, if there is one. */
  first: { advice: string; result?: Result };
}

const TESTED: Record<Report["command"] | "mock", { subject: string; tested: string; caveat?: string }> = {
  run: { subject: "server", tested: "A server" },
  mock: { subject: "mock", tested: "The built-in mock" },
  onboard: { subject: "server", tested: "A key and its server, from a partner's network" },
  client: {
    subject: "client",
    tested: "A client",
    caveat: "It ran against the mock, so this says nothing about Vera's service.",
  },
  proxy: {
    subject: "traffic",
    tested: "Traffic through the proxy",
    caveat: "The server and its caller are both judged, on only what they happened to send.",
  },
  judge: {
    subject: "recording",
    tested: "A file",
    caveat: "Nothing was sent: only what the file shows is judged.",
  },
};

export function headline(report: Report): Headline {
  const { command, mock, verdict, traffic } = report;
  const { subject, tested, caveat } = TESTED[mock && command === "run" ? "mock" : command];
  const caveats = [
    traffic && !report.questions ? "The server was not judged, only its caller." : caveat,
    report.example && "It is our example client, so this report counts for nothing on a checklist.",
    mock && command !== "client" && "The answers were the mock's, so this says nothing about Vera's service.",
    traffic?.blanked && "Questions, answers and other private values were blanked after judging.",
    traffic?.omitted &&
      `The counts include ${counted(traffic.omitted, "exchange")} that the suite judged and did not store.`,
  ];
  return {
    title: report.checklist?.verdict ?? `The ${subject} is ${verdict}`,
    limits: limitsOf(report),
    unlock: unlockOf(report),
    tested,
    caveats: caveats.filter((it): it is string => Boolean(it)),
    reason: reasonOf(report),
    first: firstStep(report),
  };
}

function limitsOf({ criticalUntried = [], questions, traffic }: Report): string {
  const limits = [
    questions && !traffic && Object.keys(questions).length === 0 && "no answer asked for",
    criticalUntried.length > 0 && `${counted(criticalUntried.length, "critical check")} not tried in full`,
  ].filter(Boolean);
  return limits.length > 0 ? `, with ${limits.join(" and ")}` : "";
}

function unlockOf({ criticalUntried = [], results }: Report): string | undefined {
  if (criticalUntried.length === 0) return undefined;
  const remedies = results
    .filter(({ id }) => criticalUntried.includes(id))
    .flatMap((result) => (result.why ? [result.why] : openCases(result).map(({ why }) => why)))
    .map((why) => remedyFor(why) ?? "another run, since this one did not meet the case");
  const list = new Intl.ListFormat("en-GB").format(new Set(remedies));
  return `To try ${criticalUntried.length === 1 ? "it" : "them"}, you need ${list}.`;
}

function failures(report: Report): Result[] {
  return breached(report).filter(({ status, excused }) => status === "fail" && !excused);
}

/** "3 checks failed: 1 critical, 2 major; 1 newly broken." */
function failedSentence(report: Report, failed: Result[]): string {
  const countsOf = (kinds: readonly string[], kindOf: (result: Result) => string | undefined): string =>
    kinds
      .map((kind) => [failed.filter((result) => kindOf(result) === kind).length, kind] as const)
      .flatMap(([count, kind]) => (count > 0 ? `${count} ${kind}` : []))
      .join(", ");
  const parts = [
    countsOf(IMPACTS, ({ impact }) => impact),
    countsOf(["by the server", "by the caller"], (it) => `by the ${sideOf(report, it)}`),
    countsOf(["newly broken"], ({ findings }) => (findings.some(isNew) ? "newly broken" : undefined)),
  ];
  return `${counted(failed.length, "check")} failed: ${parts.filter(Boolean).join("; ")}.`;
}

function reasonOf(report: Report): string {
  const { blockers, cutShort, crossed = [], results } = report;
  const stale = staleNotes(report).length;
  const failed = failures(report);
  const open = (report.checklist?.left.length ?? 0) - crossed.length;
  const excused = results.filter((it) => it.excused).length;
  const but = excused > 0 ? ` but ${excused} that the baseline excuses` : "";
  const sentences = [
    blockers.length > 0 &&
      failed.length === 0 &&
      (cutShort ? "The run was cut short or blocked." : blockers[0]),
    stale > 0 &&
      `--strict fails on the baseline, where ${stale === 1 ? "1 entry is" : `${stale} entries are`} stale.`,
    crossed.length > 0 && `The checklist has ${counted(crossed.length, "crossed item")}.`,
    open > 0 && `The checklist has ${counted(open, "open item")}.`,
    failed.length > 0 && failedSentence(report, failed),
    failed.length + crossed.length === 0 &&
      `${counted(withStatus(report, "pass").length, "check")} held, and none failed${but}.`,
    cutShort && failed.length > 0 && "The run was cut short or blocked, so more may be wrong.",
  ];
  return sentences.filter(Boolean).join(" ");
}

function firstStep(report: Report): Headline["first"] {
  const [failure] = failures(report);
  const [left] = report.checklist?.left ?? [];
  const [blocker] = report.blockers;
  const [warning] = breached(report).filter(({ status }) => status === "warn");
  if (failure) return { advice: "Start with the worst failure", result: failure };
  if (left) return { advice: `The checklist waits on ${left.waitsOn}: ${left.title}.` };
  if (staleNotes(report).length + spentNotes(report).length > 0)
    return { advice: "Remove or renew the baseline's stale entries." };
  if (blocker)
    return {
      advice: `${report.cutShort ? "Fix what stopped the run" : "Find out why it saw too little"}, and run it again. ${blocker}`,
    };
  if (warning)
    return {
      advice: "No failure needs fixing now. When there is time, read the worst warning",
      result: warning,
    };
  return { advice: `Nothing ${breached(report).length > 0 ? "new" : "that was tried"} needs fixing.` };
}
