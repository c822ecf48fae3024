import { printable } from "../basics/text.ts";
import { spentNotes, staleNotes } from "../judge/verdict.ts";
import type { Report, Result } from "../model/reports/report.ts";
import { breached } from "./breaches.ts";
import { headline } from "./headline.ts";
import { blockersTitle } from "./summary.ts";

/** GitHub Actions workflow commands. It shows only ten of each kind for a step, so those about the whole run lead their kind. */
export function renderAnnotations(report: Report): string[] {
  const { title, gap, unlock } = headline(report);
  const about = (kind: string, results: Result[]): string[] =>
    results.map(({ id, impact, message }) => annotation(kind, id, `${impact}: ${message}`));
  const [all, known] = [breached(report), breached(report).filter(({ excused }) => excused)];
  const others = (wanted: string): Result[] =>
    all.filter(({ status, excused }) => status === wanted && !excused);
  return [
    ...[...staleNotes(report), ...spentNotes(report)].map(({ message }) =>
      annotation("error", "Stale baseline entry", message),
    ),
    ...about("error", others("fail")),
    ...report.blockers.map((blocker) => annotation("warning", blockersTitle(report), blocker)),
    ...about("warning", others("warn")),
    ...(unlock ? [annotation("notice", `${title}, with ${gap}`, unlock)] : []),
    ...about("notice", known),
  ];
}

function annotation(kind: string, title: string, message: string): string {
  const escaped = (text: string, special: RegExp): string =>
    printable(text).replace(special, encodeURIComponent);
  return `::${kind} title=${escaped(title, /[%:,]/g)}::${escaped(message, /%/g)}`;
}
