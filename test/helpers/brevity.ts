import { stripVTControlCharacters } from "node:util";
import { failures } from "../../lib/report/breaches.ts";
import { renderMarkdown } from "../../lib/report/markdown.ts";
import { renderTerminal } from "../../lib/report/terminal.ts";

export const terminalOf = (report, options) => stripVTControlCharacters(renderTerminal(report, options));

/** The command adds a line of progress, and one that names the page. */
const OTHER_LINES = 2;

/** Each limit on length that a report's outputs break. A failure after the first may take one more line. */
export function excessesOf(report, options) {
  const isGreen = report.verdict === "conformant";
  const mostLines = isGreen ? 20 : 30 + Math.max(0, failures(report).length - 1);
  const lines = terminalOf(report, options).split("\n").length + OTHER_LINES;
  const words = renderMarkdown(report).trim().split(/\s+/).length;
  return [
    ...(lines > mostLines ? [`${lines} lines in the terminal`] : []),
    ...(isGreen && words > 300 ? [`${words} words in report.md`] : []),
  ];
}
