import { printable } from "../basics/text.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached, breachParts, labelOf, tagsOf } from "./breaches.ts";
import { headline } from "./headline.ts";
import { changeNotices, notices, runFacts, scopeLine, topicTally, untestedLines } from "./summary.ts";
import { timingTable } from "./trends.ts";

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

/** The first row names the columns. */
function table(rows: string[][]): string {
  const lines = rows.map((cells) => `| ${cells.map(plain).join(" | ")} |`);
  return lines
    .flatMap((line, at) => (at === 0 ? [line, `|${" --- |".repeat(rows[0]?.length ?? 0)}`] : line))
    .join("\n");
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

/** What the terminal says, with the verdict first and every breach in full. */
export function renderMarkdown(report: Report): string {
  const { title, limits, unlock, tested, caveats, reason, first } = headline(report);
  const section = (heading: string, content: string): string[] =>
    content ? [`## ${plain(heading)}`, content] : [];
  const topics = report.topics.map((it) => [it.title, it.status, topicTally(it)]);
  const blocks = [
    `# Vera conformance: ${report.verdict}${limits}`,
    ...(unlock ? [plain(unlock)] : []),
    `**${plain(title)}.** ${plain(reason)}`,
    list([
      [`Tested: ${tested}.`, ...caveats].join(" "),
      first.result ? `${first.advice}: ${first.result.id}` : first.advice,
      scopeLine(report),
    ]),
    ...section("Topics", table([["Topic", "Status", "Checks"], ...topics])),
    ...breached(report).flatMap((result) => breachBlocks(report, result)),
    ...[...changeNotices(report), ...notices(report)].flatMap((it) => section(it.title, list(it.lines))),
    ...section("Not tested", list(untestedLines(report))),
    ...section("Timing", table(timingTable(report))),
    ...section("Run", factList(runFacts(report))),
  ];
  return `${blocks.join("\n\n")}\n`;
}

function breachBlocks(report: Report, result: Result): string[] {
  const { findings, details } = breachParts(report, result);
  const isCommand = ([name]: [string, string]): boolean => ["accept", "rerun", "curl"].includes(name);
  return [
    `## ${labelOf(result)} ${plain(result.id)}`,
    `${[result.level, ...tagsOf(report, result)].join(", ")}: ${plain(result.statement)}.`,
    list([...findings, ...details.filter((it) => !isCommand(it)).map((it) => it.join(": "))]),
    ...details.filter(isCommand).map(([, command]) => codeBlock(command)),
  ];
}
