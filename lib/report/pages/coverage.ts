// The whole table of what the spec has, and what exercised it.

import { groupedBy } from "../../model/grouped.ts";
import type { CoverageRow, Report } from "../../model/report.ts";
import { rowsInForce, SEEN_WORDS } from "../coverage.ts";
import { type Html, html } from "./page.ts";

function row({ kind, name, seen, exchange, change }: CoverageRow): Html {
  const by =
    exchange === undefined
      ? html`<strong>${SEEN_WORDS[seen]}</strong>`
      : html`<a href="#exchange-${exchange}">${SEEN_WORDS[seen]}</a>`;
  return html`<tr><td>${kind}</td><td><code>${name}</code> ${change && html`<span class="soft">${change}</span>`}</td><td>${by}</td></tr>`;
}

/** A table for each operation. */
export function coverageTables(report: Report): Html[] {
  return [...groupedBy(rowsInForce(report), ({ operation }) => operation)].map(([operation, rows]) => {
    const exercised = rows.filter(({ seen }) => seen !== "nothing").length;
    return html`<details><summary><strong>${operation}</strong>: ${exercised} of ${rows.length} exercised</summary>
<table><tr><th>Kind</th><th>In the spec</th><th>Exercised by</th></tr>${rows.map(row)}</table></details>`;
  });
}
