// What a reader needs before anything else: the verdict, what it does not cover, and what to do next.

import { counted } from "../basics/text.ts";
import { howToTest, openCases } from "../judge/untried.ts";
import { spentNotes, staleNotes } from "../judge/verdict.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached, failures } from "./breaches.ts";
import { tally } from "./summary.ts";

export interface Headline {
  /** "non-conformant". For onboarding it is the checklist's status, since passing checks do not make a partner ready. */
  verdict: string;
  tone: "pass" | "fail" | "warn";
  /** "The client is non-conformant". */
  title: string;
  /** "1 failed, 160 passed, 12 not tested". */
  counts: string;
  /** "3 critical checks not fully tested". */
  gap?: string;
  /** What the user must do to test those checks. */
  unlock?: string;
  /** What such a verdict does not say. */
  caveats: string[];
  /** What to do next, and the check to start from, if there is one. */
  next: { advice: string; result?: Result };
}

const SUBJECTS = { run: "server", onboard: "server", client: "client", proxy: "traffic", judge: "recording" };
const TONES = { conformant: "pass", "non-conformant": "fail", inconclusive: "warn" } as const;

const CAVEATS: Partial<Record<Report["command"], string>> = {
  proxy: "The server and its caller are both judged, on only what they happened to send.",
  judge: "Nothing was sent: only what the file shows is judged.",
};

export function headline(report: Report): Headline {
  const { command, mock, verdict, traffic, checklist, questions, criticalUntried = [] } = report;
  const caveats = [
    traffic && !questions ? "The server was not judged, only its caller." : CAVEATS[command],
    report.example && "It is our example client, so this report counts for nothing on a checklist.",
    (mock || command === "client") &&
      "The answers were the mock's, so this says nothing about Vera's service.",
    traffic?.blanked && "Questions, answers and other private values were blanked after judging.",
    traffic?.omitted &&
      `The counts include ${counted(traffic.omitted, "exchange")} that the suite judged and did not store.`,
  ];
  const askedNothing = questions && !traffic && Object.keys(questions).length === 0;
  const critical = report.results.filter(({ id }) => criticalUntried.includes(id));
  const unlock = unlockOf(critical);
  return {
    verdict: checklist?.verdict ?? verdict,
    tone: verdict === "conformant" && checklist?.left.length ? "warn" : TONES[verdict],
    title:
      checklist?.verdict ?? `The ${mock && command === "run" ? "mock" : SUBJECTS[command]} is ${verdict}`,
    counts: `${checklistCounts(report)}${tally(report.results)}${askedNothing ? ", no answer asked for" : ""}`,
    gap: unlock && `${counted(critical.length, "critical check")} not fully tested`,
    unlock,
    caveats: caveats.filter((it): it is string => Boolean(it)),
    next: nextStep(report, unlock),
  };
}

/** The verdict and its counts on one line. */
export function verdictLine({ verdict, counts, gap }: Headline): string {
  return `${verdict}: ${counts}${gap ? `; ${gap}` : ""}`;
}

function checklistCounts({ checklist, crossed = [] }: Report): string {
  if (!checklist) return "";
  return `${counted(crossed.length, "checklist item")} crossed, ${checklist.left.length - crossed.length} open; checks: `;
}

function unlockOf(critical: Result[]): string | undefined {
  if (critical.length === 0) return undefined;
  const reasonsOf = (result: Result) => (result.why ? [result.why] : openCases(result).map(({ why }) => why));
  const fixable = critical.filter((result) => howToTest(reasonsOf(result)));
  const them = critical.length === 1 ? "it" : "them";
  if (fixable.length === 0) return `No option would test ${them}. "Not tested" in report.html says why.`;
  const which = fixable.length === critical.length ? them : `${fixable.length} of them`;
  return `To test ${which}, ${howToTest(fixable.flatMap(reasonsOf))}.`;
}

function nextStep(report: Report, unlock: string | undefined): Headline["next"] {
  const [failure] = failures(report);
  const [left] = report.checklist?.left ?? [];
  const [warning] = breached(report).filter(({ status }) => status === "warn");
  if (failure) return { advice: "Start with the worst failure", result: failure };
  if (left) return { advice: `The checklist waits on ${left.waitsOn}: ${left.title}.` };
  if (staleNotes(report).length + spentNotes(report).length > 0)
    return { advice: "Remove or renew the baseline's stale entries." };
  if (report.blockers.length > 0)
    return {
      advice: `${report.cutShort ? "Fix what stopped the run" : "Find out why the run saw too little"}, and run it again.`,
    };
  if (unlock) return { advice: unlock };
  if (warning) return { advice: "When there is time, read the worst warning", result: warning };
  return { advice: `Nothing ${breached(report).length > 0 ? "new" : "that was tested"} needs fixing.` };
}
