// What the spec has and the run did not test, and how a user's spec differs from ours.

import { groupedBy } from "../basics/grouped.ts";
import { listed } from "../basics/text.ts";
import type { CoverageRow, Report } from "../model/reports/report.ts";

/** The rows of the spec in force. */
export function rowsInForce({ specCoverage = [] }: Report): CoverageRow[] {
  return specCoverage.filter(({ change }) => change !== "removed");
}

export function coverageFact(report: Report): string {
  const rows = rowsInForce(report);
  const count = (seen: CoverageRow["seen"]): number => rows.filter((it) => it.seen === seen).length;
  if (rows.length === 0) return "";
  return `of ${rows.length} items in the spec, ${count("answer")} tested by a real answer, ${count("free")} only by a free request, and ${count("nothing")} not at all`;
}

/** The most names on one line. report.html has them all. */
const MOST_NAMED = 6;

/** A line for each operation and kind. A field stands for those under it. */
function linesOf(rows: CoverageRow[], lead: (row: CoverageRow) => string = () => ""): string[] {
  const isUnder = (row: CoverageRow, { operation, name, change }: CoverageRow): boolean =>
    operation === row.operation && change === row.change && row.name.startsWith(`${name}/`);
  const outer = rows.filter((row) => !rows.some((other) => isUnder(row, other)));
  const titleOf = (row: CoverageRow): string =>
    `${lead(row)}${row.kind === "operation" ? "operation" : `${row.operation}, ${row.kind}`}`;
  return [...groupedBy(outer, titleOf)].map(([title, some]) => {
    const names = some.map(({ name }) => name);
    return `${title}: ${listed(names, MOST_NAMED)}`;
  });
}

/** A narrow run leaves most of the spec out by choice, so it names only what a newer spec has added. */
export function untestedSpecLines(report: Report): string[] {
  const { profile, topics = [], only, skip } = report.scope;
  const isBroad =
    (profile === "standard" || profile === "full") &&
    topics.length + only.length + skip.length === 0 &&
    !report.cutShort;
  const untested = rowsInForce(report).filter(
    ({ seen, change }) => seen === "nothing" && (isBroad || change),
  );
  const unanswered = rowsInForce(report).filter(
    ({ seen, change, kind }) => seen === "free" && change && kind.startsWith("request"),
  );
  return [
    ...linesOf(untested.toSorted((a, b) => Number(!a.change) - Number(!b.change))),
    ...linesOf(unanswered, () => "In no real answer: "),
  ];
}

export function specChangeLines({ specCoverage = [] }: Report): string[] {
  const changed = specCoverage.filter(({ change }) => change);
  const leads = { added: "Added: ", changed: "Changed: ", removed: "Removed: " };
  return linesOf(changed, ({ change = "changed" }) => leads[change]).sort();
}
