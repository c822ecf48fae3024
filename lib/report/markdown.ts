import { capitalized, listed, printable } from "../basics/text.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breachParts, failures, labelOf, tagsOf } from "./breaches.ts";
import { headline } from "./headline.ts";
import { asides, blockersTitle, SIGNS, scopeLine, topicTally, untestedLines } from "./summary.ts";

/** The most words in a report that has no failure. */
const MOST_WORDS = 300;
/** The most critical checks to name. A filter leaves out dozens. */
const MOST_NAMED = 12;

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

/** Code needs no escapes, and so can be copied. */
const code = (text: string): string => `${fenceFor(text, 1)} ${printable(text)} ${fenceFor(text, 1)}`;

export function factList(facts: [string, string][]): string {
  return facts.map(([name, value]) => `- ${name}: ${(name === "target" ? code : plain)(value)}`).join("\n");
}

const section = (heading: string, lines: string[]): string[] =>
  lines.length > 0 ? [`## ${plain(heading)}`, list(lines)] : [];

/** What the terminal says, with every failure in full. With none, it has only as much of the rest as fits. */
export function renderMarkdown(report: Report): string {
  const { verdict, counts, gap, unlock, caveats, next } = headline(report);
  const failed = failures(report);
  const limit = gap && failed.length === 0 ? `, with [${gap}](#not-tested)` : "";
  const main = [
    `# Vera conformance: ${plain(verdict)}${limit}`,
    `${code(report.target)} ${plain([`${scopeLine(report)}.`, ...caveats].join(" "))}`,
    list(report.topics.map((it) => `${SIGNS[it.status]} ${it.title}: ${topicTally(it)}`)),
    ...failed.flatMap((result) => breachBlocks(report, result)),
    ...section(blockersTitle(report), report.blockers),
    `**${plain(capitalized(verdict))}:** ${plain(counts)}${gap ? `; [${gap}](#not-tested)` : ""}.`,
    plain(next.result ? `${next.advice}: ${next.result.id}` : next.advice),
  ];
  const { criticalUntried = [] } = report;
  const critical = gap
    ? [`Critical: ${listed(criticalUntried, MOST_NAMED)}.${next.advice === unlock ? "" : ` ${unlock}`}`]
    : [];
  const [others, untested] = [asides(report), untestedLines(report, criticalUntried)];
  const withLines = (most: number): string => {
    const shown = (lines: string[], count: number): string[] =>
      count < lines.length
        ? [...lines.slice(0, count), `${lines.length - count} more in report.html`]
        : lines;
    return `${[
      ...main,
      ...section("Also seen", shown(others, most)),
      ...section("Not tested", [...critical, ...shown(untested, Math.max(0, most - others.length))]),
    ].join("\n\n")}\n`;
  };
  let most = others.length + untested.length;
  while (failed.length === 0 && most > 0 && withLines(most).split(/\s+/).length > MOST_WORDS) most--;
  return withLines(most);
}

function breachBlocks(report: Report, result: Result): string[] {
  const { findings, details } = breachParts(report, result);
  const isCommand = ([name]: [string, string]): boolean => ["accept", "rerun", "curl"].includes(name);
  const facts = details.filter((it) => !isCommand(it)).map((it) => capitalized(it.join(": ")));
  return [
    ...section(`${labelOf(result)} ${result.id} (${tagsOf(report, result)})`, [...findings, ...facts]),
    ...details.filter(isCommand).map(([, command]) => codeBlock(command)),
  ];
}
