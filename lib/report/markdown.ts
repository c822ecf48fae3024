import { printable } from "../basics/text.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breachParts, labelOf, sideOf, withStatus } from "./breaches.ts";
import { summaryOf, topicTally } from "./summary.ts";
import { historyLine, timingTable } from "./trends.ts";

const ENTITIES: Record<string, string> = { "<": "&lt;", ">": "&gt;", "&": "&amp;" };

/** Text that Markdown shows as it is: no markup, HTML, link, mention or list. */
export function plain(text: string): string {
  return printable(text)
    .replace(
      /[\\`*[\]|~@#$]|(?<![\p{L}\d])_|_(?![\p{L}\d])|:(?=\/\/)|(?<=www)\.|^[-+=]|(?<=^\d+)[.)]/gu,
      "\\$&",
    )
    .replace(/[<>&]/g, (character) => ENTITIES[character] ?? "");
}

function table(columns: string[], rows: string[][]): string {
  const line = (cells: string[]): string => `| ${cells.join(" | ")} |`;
  return [line(columns), line(columns.map(() => "---")), ...rows.map((row) => line(row.map(plain)))].join(
    "\n",
  );
}

function list(lines: string[]): string {
  return lines.map((line) => `- ${plain(line)}`).join("\n");
}

/** More backticks than the text has in a row. */
function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));
}

function codeBlock(command: string): string {
  const fence = fenceFor(command, 3);
  return `${fence}sh\n${printable(command)}\n${fence}`;
}

/** The target is set as code, which needs no escapes and so can be copied. */
export function factList(facts: [string, string][]): string {
  const code = (text: string): string => `${fenceFor(text, 1)} ${printable(text)} ${fenceFor(text, 1)}`;
  return facts.map(([name, value]) => `- ${name}: ${(name === "target" ? code : plain)(value)}`).join("\n");
}

export function renderMarkdown(report: Report): string {
  const summary = summaryOf(report);
  const { limits, unlock, first, breaches } = summary;
  const section = (title: string, columns: string[], rows: string[][]): string[] =>
    rows.length > 0 ? [`## ${title}`, table(columns, rows)] : [];
  const blocks = [
    `# Vera conformance: ${report.verdict}${limits}`,
    ...(unlock ? [plain(unlock)] : []),
    `**${plain(summary.title)}.** ${plain(summary.reason)}`,
    list([
      [`Tested: ${summary.tested}.`, ...summary.caveats].join(" "),
      first.result ? `${first.advice}: ${first.result.id}, ${first.result.message}` : first.advice,
      summary.scope,
    ]),
    ...section(
      "Topics",
      ["Topic", "Status", "Checks"],
      report.topics.map((it) => [it.title, it.status, topicTally(it)]),
    ),
    ...breaches.flatMap((result) => (result.excused ? [] : breachBlocks(report, result))),
    ...[...summary.changes, ...summary.notices].flatMap((it) => [`## ${plain(it.title)}`, list(it.lines)]),
    ...breaches.flatMap((result) => (result.excused ? breachBlocks(report, result) : [])),
    "## Run",
    factList(summary.facts),
    ...section(
      "Not seen",
      ["Check", "Status", "Why"],
      summary.unseen
        .flatMap(({ results }) => results)
        .map(({ id, status, message }) => [id, status, message]),
    ),
    ...section("Timing", ...timingTable(report)),
    ...section(
      "Passed",
      ["Check", "Seen"],
      withStatus(report, "pass").map((it) => [
        it.id,
        [it.message, historyLine(report, it) ?? []].flat().join(" "),
      ]),
    ),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function breachBlocks(report: Report, result: Result): string[] {
  const { findings, details } = breachParts(report, result);
  const side = sideOf(report, result);
  const isCommand = ([name]: [string, string]): boolean => ["accept", "rerun", "curl"].includes(name);
  return [
    `## ${labelOf(result)} ${plain(result.id)}`,
    `${[result.level, result.impact, side && `the ${side}'s`].filter(Boolean).join(", ")}: ${plain(result.statement)}.`,
    list([...findings, ...details.filter((it) => !isCommand(it)).map((it) => it.join(": "))]),
    ...details.filter(isCommand).map(([, command]) => codeBlock(command)),
  ];
}
