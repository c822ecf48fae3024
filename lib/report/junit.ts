import XmlBuilder from "fast-xml-builder";
import { printable, printableLines } from "../basics/text.ts";
import { spentNotes, staleNotes } from "../judge/verdict.ts";
import { type BaselineNote, type Report, type Result, worstFirst } from "../model/reports/report.ts";
import { breachAsText } from "./breaches.ts";
import { headline, verdictLine } from "./headline.ts";
import { runFacts, scopeLine } from "./summary.ts";

/** `@` marks an attribute. */
interface TestCase {
  "@classname": string;
  "@name": string;
  failure?: { "@message": string; "@type": string; "#text": string };
  error?: { "@message": string; "@type": string; "#text": string };
  skipped?: { "@message": string; "#text": string };
  "system-out"?: string;
}

// XML has no spelling for most control characters, so they are made visible before it escapes the rest.
const builder = new XmlBuilder({
  format: true,
  ignoreAttributes: false,
  attributeNamePrefix: "@",
  suppressEmptyNode: true,
  suppressBooleanAttributes: false,
  attributeValueProcessor: (_, value) => printable(String(value)),
  tagValueProcessor: (_, value) => printableLines(String(value)),
});

/** A test case for each check, and one for the run itself, so that a run cut short is not green. */
export function renderJunit(report: Report): string {
  const head = headline(report);
  const messages = (notes: BaselineNote[]): string[] => notes.map(({ message }) => message);
  const testcase = [
    ...worstFirst(report.results).map((result) => caseOf(report, result)),
    ...checklistCases(report),
    ...runCase("run", "error", "inconclusive", report.blockers),
    ...runCase("baseline", "failure", "strict", messages(staleNotes(report))),
    ...runCase("baseline entries", "error", "baseline", messages(spentNotes(report))),
  ];
  const count = (kind: keyof TestCase): number => testcase.filter((it) => kind in it).length;
  // The schema allows `skipped` and `timestamp` on a suite, but not on the list of suites.
  const totals = {
    "@name": "vera-conformance",
    "@tests": testcase.length,
    "@failures": count("failure"),
    "@errors": count("error"),
    "@time": report.durationMs / 1000,
  };
  const facts = [
    ["verdict", verdictLine(head)],
    ["scope", scopeLine(report)],
    ...(report.checklist ? [["checklist", report.checklist.verdict]] : []),
    ...(head.unlock ? [["not tested", head.unlock]] : []),
    ...runFacts(report),
  ];
  const testsuite = {
    ...totals,
    "@skipped": count("skipped"),
    "@timestamp": report.startedAt.slice(0, "2027-01-01T00:00:00".length),
    properties: { property: facts.map(([name, value]) => ({ "@name": name, "@value": value })) },
    testcase,
  };
  return builder.build({
    "?xml": { "@version": "1.0", "@encoding": "UTF-8" },
    testsuites: { ...totals, testsuite },
  });
}

/** The file of a run that could not start: one test case, with the cause as its error. */
export function renderJunitError(cause: string): string {
  const totals = { "@name": "vera-conformance", "@tests": 1, "@failures": 0, "@errors": 1 };
  const testsuite = { ...totals, testcase: runCase("run", "error", "could not run", [cause]) };
  return builder.build({
    "?xml": { "@version": "1.0", "@encoding": "UTF-8" },
    testsuites: { ...totals, testsuite },
  });
}

/** Jenkins shows the attribute, and GitLab shows the text. */
function saying(message: string): { "@message": string; "#text": string } {
  return { "@message": message, "#text": printable(message) };
}

/** A case for what is wrong with the run itself, if anything is. */
function runCase(name: string, kind: "error" | "failure", type: string, causes: string[]): TestCase[] {
  const outcome = { ...saying(causes.join(" ")), "@type": type };
  return causes.length > 0 ? [{ "@classname": "run", "@name": name, [kind]: outcome }] : [];
}

/** A crossed item fails, and an open one is skipped. */
function checklistCases({ checklist }: Report): TestCase[] {
  return (checklist?.left ?? []).map(({ id, title, crossed, waitsOn }) => {
    const words = saying(`${title}. It waits on ${waitsOn}.`);
    const outcome = crossed ? { failure: { ...words, "@type": "crossed" } } : { skipped: words };
    return { "@classname": "checklist", "@name": id, ...outcome };
  });
}

function caseOf(report: Report, result: Result): TestCase {
  const { id, status, excused, message, level, error } = result;
  const names = { "@classname": result.topic, "@name": id };
  if (error !== undefined) return { ...names, error: { ...saying(message), "@type": "check" } };
  if (status === "pass") return result.untried ? { ...names, "system-out": message } : names;
  const text = `${status}: ${breachAsText(report, result)}`;
  if (status === "fail" && !excused)
    return { ...names, failure: { "@message": message, "@type": level, "#text": text } };
  return {
    ...names,
    ...(status !== "warn" && { skipped: saying(excused ? `Known failure: ${message}` : message) }),
    "system-out": text,
  };
}
