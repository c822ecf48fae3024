import { printable } from "../basics/text.ts";
import { spentNotes, staleNotes } from "../judge/verdict.ts";
import type { Report } from "../model/reports/report.ts";
import { breached } from "./breaches.ts";
import { headline } from "./headline.ts";

/** GitHub Actions workflow commands, one for each breached check and each blocker. */
export function renderAnnotations(report: Report): string[] {
  const { title, limits, unlock } = headline(report);
  return [
    ...breached(report).map(({ id, status, excused, impact, message }) =>
      annotation(excused ? "notice" : status === "fail" ? "error" : "warning", id, `${impact}: ${message}`),
    ),
    ...report.blockers.map((blocker) =>
      annotation("warning", report.cutShort ? "Run cut short" : "Too little seen", blocker),
    ),
    ...[...staleNotes(report), ...spentNotes(report)].map(({ message }) =>
      annotation("error", "Stale baseline entry", message),
    ),
    ...(unlock ? [annotation("notice", title + limits, unlock)] : []),
  ];
}

function annotation(kind: string, title: string, message: string): string {
  const escaped = (text: string, special: RegExp): string =>
    printable(text).replace(special, encodeURIComponent);
  return `::${kind} title=${escaped(title, /[%:,]/g)}::${escaped(message, /%/g)}`;
}
