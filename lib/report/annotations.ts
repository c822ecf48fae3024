import type { Report } from "../model/report.ts";
import { printable } from "../model/text.ts";
import { breached } from "./summary.ts";

/** GitHub Actions workflow commands, one for each breached check and each blocker. */
export function renderAnnotations(report: Report): string[] {
  return [
    ...breached(report).map(({ id, status, excused, impact, message }) =>
      annotation(
        excused ? "notice" : status === "fail" ? "error" : "warning",
        id,
        impact ? `${impact}: ${message}` : message,
      ),
    ),
    ...report.blockers.map((blocker) => annotation("warning", "Run cut short", blocker)),
  ];
}

function annotation(kind: string, title: string, message: string): string {
  const escaped = (text: string, special: RegExp): string =>
    printable(text).replace(special, encodeURIComponent);
  return `::${kind} title=${escaped(title, /[%:,]/g)}::${escaped(message, /%/g)}`;
}
