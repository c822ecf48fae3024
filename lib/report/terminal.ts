import { styleText } from "node:util";
import { printable } from "../basics/text.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached, breachParts, labelOf, tagsOf } from "./breaches.ts";
import { headline } from "./headline.ts";
import { changeNotices, notices, runFacts, scopeLine, topicTally, untestedLines } from "./summary.ts";
import { timingTable, trendLabel } from "./trends.ts";

const COLOURS = { conformant: "green", "non-conformant": "red", inconclusive: "yellow" } as const;
const SIGNS = { pass: "✓", warn: "!", fail: "✗", untested: "–" };
/** Breaches shown in full. Each of the rest takes a line. */
const MOST_IN_FULL = 10;
/** Five rows of a usual terminal. */
const LONGEST_CURL = 500;

/** The report for a terminal. It begins with the topics and then the worst, and ends on the verdict, which is where the eye lands. */
export function renderTerminal(report: Report): string {
  const { tested, caveats, reason, first, limits, unlock } = headline(report);
  const all = breached(report);
  const inFull = all.filter(({ excused }) => !excused).slice(0, MOST_IN_FULL);
  const topics = report.topics.map((it) => [`  ${SIGNS[it.status]} ${it.title}`, topicTally(it)]);
  const facts = [["tested", [`${tested}.`, ...caveats].join(" ")], ...runFacts(report)];
  const blocks = [
    columns(topics, "words"),
    ...inFull.map((result) => breachLines(report, result)),
    all.filter((result) => !inFull.includes(result)).map((result) => briefLine(report, result)),
    ...[...changeNotices(report), ...notices(report)].map(({ title, lines }) => [
      styleText("bold", printable(title)),
      ...lines.map(indented),
    ]),
    untestedLines(report).map(printable),
    columns(timingTable(report)),
    facts.map(([name = "", value = ""]) => labelled(name, value)),
    [
      `${loud(COLOURS[report.verdict], report.verdict.toUpperCase())}  ${printable(scopeLine(report) + limits)}`,
      ...(unlock ? [printable(unlock)] : []),
      printable(first.result && all.length > 1 ? `${reason} ${first.advice}: ${first.result.id}` : reason),
    ],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** A table with names on the left. Its other columns are figures, on the right, or else words. */
export function columns(rows: string[][], of: "figures" | "words" = "figures"): string[] {
  const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0))) ?? [];
  const padded = (cell: string, at: number): string =>
    at > 0 && of === "figures" ? ` ${cell.padStart(widths[at] ?? 0)}` : cell.padEnd(widths[at] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

/** Nested, because Node 20 colours piped output when given a list of formats. */
function loud(colour: "green" | "red" | "yellow", text: string): string {
  return styleText("bold", styleText(colour, text));
}

function indented(line: string): string {
  return `  ${printable(line)}`;
}

function labelled(name: string, value: string): string {
  return `${styleText("dim", name.padEnd(8))} ${printable(value)}`;
}

function heading(report: Report, result: Result, text: string): string {
  const colour = result.status === "fail" && !result.excused ? "red" : "yellow";
  return `${loud(colour, labelOf(result))} ${printable([result.id, ...tagsOf(report, result), text].join("   "))}`;
}

function briefLine(report: Report, result: Result): string {
  const excuses = new Set(result.findings.flatMap(({ excusedBy }) => excusedBy ?? []));
  const text = result.excused ? [...excuses].join("; ") : result.message;
  const trend = trendLabel(report, result);
  return heading(report, result, trend ? `${text}   (${trend})` : text);
}

function breachLines(report: Report, result: Result): string[] {
  const { findings, details } = breachParts(report, result);
  const readable = (name: string, value: string): string =>
    name === "curl" && value.length > LONGEST_CURL
      ? `too long for here: see report.html#${result.id}`
      : value;
  return [
    heading(report, result, result.statement),
    ...findings.map(indented),
    ...details.map(([name, value]) => `  ${labelled(name, readable(name, value))}`),
  ];
}
