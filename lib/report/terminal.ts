import { styleText } from "node:util";
import type { Report, Result } from "../model/report.ts";
import { counted, printable } from "../model/text.ts";
import { breached, breachParts, labelOf, notices, runFacts, scopeLine, unseenByReason } from "./summary.ts";

const COLOURS = { conformant: "green", "non-conformant": "red", inconclusive: "yellow" } as const;

/** The report for a terminal. It ends on the verdict, which is where the eye lands. */
export function renderTerminal(report: Report): string {
  const verdict = loud(COLOURS[report.verdict], report.verdict.toUpperCase());
  const blocks = [
    ...notices(report).map(({ title, lines }) => [styleText("bold", title), ...lines.map(indented)]),
    ...breached(report).map((result) => breachLines(report, result)),
    unseenLines(report),
    runFacts(report).map(([name, value]) => `${styleText("dim", name.padEnd(7))} ${printable(value)}`),
    [`${verdict}  ${printable(scopeLine(report))}`],
  ];
  return blocks
    .filter((lines) => lines.length > 0)
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}

/** Nested, because Node 20 colours piped output when given a list of formats. */
function loud(colour: "green" | "red" | "yellow", text: string): string {
  return styleText("bold", styleText(colour, text));
}

function indented(line: string): string {
  return `  ${printable(line)}`;
}

function breachLines(report: Report, result: Result): string[] {
  const { findings, details } = breachParts(report, result);
  const colour = result.status === "fail" && !result.excused ? "red" : "yellow";
  return [
    `${loud(colour, labelOf(result))} ${printable(`${result.id}   ${result.statement}`)}`,
    ...findings.map(indented),
    ...details.map(([name, value]) => `  ${styleText("dim", name.padEnd(8))} ${printable(value)}`),
  ];
}

function unseenLines(report: Report): string[] {
  return (["inconclusive", "skip"] as const).flatMap((status) =>
    [...unseenByReason(report, status)].map(([reason, ids]) => {
      const which = ids.length > 3 ? counted(ids.length, "check") : ids.join(", ");
      return `${styleText("dim", status.toUpperCase())} ${printable(`${which}: ${reason}`)}`;
    }),
  );
}
