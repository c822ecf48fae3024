import { styleText } from "node:util";
import { capitalized, printable } from "../basics/text.ts";
import type { Checklist } from "../model/reports/checklist.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached, breachParts, failures, labelOf, tagsOf } from "./breaches.ts";
import { checklistInBrief, checklistLines } from "./checklist.ts";
import { headline } from "./headline.ts";
import {
  asides,
  blockersTitle,
  briefLine,
  changeNotices,
  type Notice,
  notices,
  runFacts,
  SIGNS,
  scopeLine,
  topicTally,
  untestedLines,
} from "./summary.ts";
import { timingTable } from "./trends.ts";

export interface TerminalOptions {
  verbose?: boolean;
  /** The command that tries every failure again, in place of the first failure's own. */
  rerun?: string;
  checklist?: Checklist;
}

const COLOURS = { pass: "green", fail: "red", warn: "yellow", untested: "dim" } as const;
/** 20 lines and 30, less one for the progress and one that names the page. */
const MOST_LINES = { green: 18, red: 28 };
const SHORT = { findings: 2, details: ["rule", "source", "steps", "accept", "request", "rerun"] };
/** What stands for a value that a report does not show. */
const WITHHELD = /\[\w+, \d+ characters?\]/;
/** Five rows of a usual terminal. */
const LONGEST_CURL = 500;

/** The topics, then what is wrong, then the verdict and one next step, which is where the eye lands. */
export function renderTerminal(report: Report, options: TerminalOptions = {}): string {
  const { verdict, tone, counts, gap, next } = headline(report);
  const brief = options.checklist && checklistInBrief(options.checklist);
  const isMock = report.mock && report.command !== "client";
  const mockNote = ` (${report.target === "the mock" ? "" : "the mock, "}not Vera's service)`;
  const header = `${report.target}${isMock ? mockNote : ""}   ${scopeLine(report)}`;
  const topics = report.topics.map((it) => [
    `  ${styleText(COLOURS[it.status], SIGNS[it.status])} ${it.title.padEnd(24)} ${topicTally(it)}`,
  ]);
  const step = brief?.next ?? (next.result || (tone === "pass" && !gap) ? [] : next.advice);
  const ending = [
    `${loud(tone, verdict.toUpperCase())}  ${counts}${gap ? `; ${gap}` : ""}`,
    ...[step].flat().map(printable),
  ];
  const blockers = report.blockers.map((it) => `${loud("warn", blockersTitle(report))}: ${printable(it)}`);
  if (options.verbose)
    return spaced([[printable(header)], topics.flat(), ...inFull(report, options), blockers, ending]);

  const failed = brief?.blocking.length ? brief.blocking.map(printable) : failureLines(report, options.rerun);
  const withheld = failed.some((line) => WITHHELD.test(line))
    ? ["--keep-text shows the values that are withheld here."]
    : [];
  const wrong = [...failed, ...withheld, ...blockers];
  const text = (gaps: string[], others: string[]): string =>
    spaced([[printable(header), ...gaps, ...topics.flat()], wrong, [...others, ...ending]]);
  const room = MOST_LINES[wrong.length > 0 ? "red" : "green"] - text([], []).split("\n").length;
  const others = [...(brief?.open ?? []), ...asides(report)].map(printable);
  const shown = others.slice(0, Math.max(room, 1));
  if (shown.length < others.length)
    shown.push(`${shown.pop()}   [and ${others.length - shown.length - 1} more: add --verbose]`);
  return text(shown.length < room ? [""] : [], shown);
}

const spaced = (blocks: string[][]): string =>
  blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");

/** The worst failure with its details, and a line for each of the others. */
function failureLines(report: Report, rerun: string | undefined): string[] {
  const [worst, ...others] = failures(report);
  if (!worst) return [];
  return [
    ...breachLines(report, { ...worst, rerun: rerun ?? worst.rerun }, SHORT),
    ...others.map((it) => printable(briefLine(report, it)).replace("FAIL", loud("fail", "FAIL"))),
  ];
}

function inFull(report: Report, { checklist }: TerminalOptions): string[][] {
  const { caveats } = headline(report);
  const told: Notice[] = [
    ...changeNotices(report),
    ...notices(report),
    { title: "Not tested", lines: untestedLines(report) },
  ];
  return [
    ...breached(report).map((result) => breachLines(report, result)),
    checklist ? checklistLines(checklist).map(printable) : [],
    ...told.map(({ title, lines }) =>
      lines.length > 0 ? [styleText("bold", printable(title)), ...lines.map(indented)] : [],
    ),
    columns(timingTable(report)),
    [...runFacts(report).map(([name, value]) => labelled(name, value)), ...caveats],
  ];
}

/** A table with names on the left. Its other columns are figures, on the right, or else words. */
export function columns(rows: string[][], of: "figures" | "words" = "figures"): string[] {
  const widths = rows[0]?.map((_, at) => Math.max(...rows.map((row) => row[at]?.length ?? 0))) ?? [];
  const padded = (cell: string, at: number): string =>
    at > 0 && of === "figures" ? ` ${cell.padStart(widths[at] ?? 0)}` : cell.padEnd(widths[at] ?? 0);
  return rows.map((row) => row.map(padded).join("  ").trimEnd());
}

/** Nested, because Node 20 colours piped output when given a list of formats. */
function loud(tone: keyof typeof COLOURS, text: string): string {
  return styleText("bold", styleText(COLOURS[tone], text));
}

function indented(line: string): string {
  return `  ${printable(line)}`;
}

function labelled(name: string, value: string): string {
  return `${styleText("dim", capitalized(name).padEnd(8))} ${printable(value)}`;
}

function breachLines(report: Report, result: Result, only?: typeof SHORT): string[] {
  const { findings, details } = breachParts(report, result, only?.findings);
  const readable = (name: string, value: string): string =>
    name === "curl" && value.length > LONGEST_CURL
      ? `too long for here: see report.html#${result.id}`
      : value;
  const tone = result.status === "fail" && !result.excused ? "fail" : "warn";
  return [
    `${loud(tone, labelOf(result))}  ${printable(`${result.id}   ${tagsOf(report, result)}`)}`,
    ...findings.map(indented),
    ...details
      .filter(([name]) => only?.details.includes(name) ?? true)
      .map(([name, value]) => `  ${labelled(name, readable(name, value))}`),
  ];
}
