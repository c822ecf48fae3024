import { styleText } from "node:util";
import type { Report, Result } from "../model/report.ts";
import { counted, printable } from "../model/text.ts";
import { headline, sideOf } from "./headline.ts";
import {
  adviceOnce,
  breached,
  breachParts,
  changeNotices,
  labelOf,
  notices,
  runFacts,
  scopeLine,
  unseenByReason,
} from "./summary.ts";
import { timingTable, trendLabel } from "./trends.ts";

const COLOURS = { conformant: "green", "non-conformant": "red", inconclusive: "yellow" } as const;
/** Breaches shown in full. Each of the rest takes a line. */
const MOST_IN_FULL = 10;
/** Four rows of a usual terminal. */
const LONGEST_CURL = 400;

/** The report for a terminal. It begins with the worst, and ends on the verdict, which is where the eye lands. */
export function renderTerminal(report: Report): string {
  const { tested, caveats, reason, first } = headline(report);
  const all = breached(report);
  const inFull = all.filter(({ excused }) => !excused).slice(0, MOST_IN_FULL);
  const [names, timing] = timingTable(report);
  const facts = [["tested", [`${tested}.`, ...caveats].join(" ")], ...runFacts(report)];
  const blocks = [
    ...inFull.map((result) => breachLines(report, result)),
    all.filter((result) => !inFull.includes(result)).map((result) => briefLine(report, result)),
    ...[...changeNotices(report), ...notices(report)].map(({ title, lines }) => [
      styleText("bold", printable(title)),
      ...lines.map(indented),
    ]),
    unseenLines(report),
    timing.length > 0 ? columns([names, ...timing]) : [],
    facts.map(([name = "", value = ""]) => labelled(name, value)),
    [
      `${loud(COLOURS[report.verdict], report.verdict.toUpperCase())}  ${printable(scopeLine(report))}`,
      printable(first.result && all.length > 1 ? `${reason} ${first.advice}: ${first.result.id}` : reason),
    ],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** A table: names on the left, and figures on the right. */
export function columns(rows: string[][]): string[] {
  const width = (at: number): number => Math.max(...rows.map((row) => row[at]?.length ?? 0));
  return rows.map((row) =>
    row.map((cell, at) => cell[at === 0 ? "padEnd" : "padStart"](width(at))).join("   "),
  );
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
  const side = sideOf(report, result);
  const parts = [result.id, result.impact, side && `the ${side}'s`, text];
  return `${loud(colour, labelOf(result))} ${printable(parts.filter(Boolean).join("   "))}`;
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

function unseenLines(report: Report): string[] {
  const groups = (["inconclusive", "skip"] as const).flatMap((status) => [...unseenByReason(report, status)]);
  const reasons = adviceOnce(groups.map(([reason]) => reason));
  return groups.map(([, results], at) => {
    const which =
      results.length > 3 ? counted(results.length, "check") : results.map(({ id }) => id).join(", ");
    return `${styleText("dim", results[0]?.status.toUpperCase() ?? "")} ${printable(`${which}: ${reasons[at]}`)}`;
  });
}
