import { html } from "hono/html";
import type { Finding, Report, Result } from "../model/report.ts";
import { printable } from "../model/text.ts";
import { command, exchangeHtml } from "./html-exchange.ts";
import { type Html, page } from "./page.ts";
import {
  breached,
  exampleOf,
  findingLine,
  labelOf,
  notices,
  requestLine,
  runFacts,
  scopeLine,
  withStatus,
} from "./summary.ts";
import { timingTable } from "./trends.ts";

/** Findings of a check that are shown with their exchange. The rest are listed. */
const MOST_EXAMPLES = 5;

export function renderHtml(report: Report): string {
  const toFix = breached(report);
  const others = withStatus(report, "inconclusive", "skip", "pass");
  const filters = (["fail", "warn", "inconclusive", "skip", "pass"] as const).map(
    (status) =>
      html`<button type="button" data-filter="${status}" aria-pressed="false">${status} ${withStatus(report, status).length}</button>`,
  );
  return page(
    `Vera conformance: ${report.verdict}`,
    html`
    <header class="${report.verdict}">
      <p class="soft">Vera chat API conformance</p>
      <h1>${report.verdict.replace(/^./, (letter) => letter.toUpperCase())}</h1>
      <p>${printable(scopeLine(report))}</p>
      ${facts(runFacts(report))}
    </header>
    ${notices(report).map(({ title, lines }) => html`<h2>${title}</h2>${bullets(lines)}`)}
    ${toFix.length > 0 && html`<h2>What to fix</h2><ul>${toFix.map(shortcut)}</ul>`}
    <nav aria-label="Filter by status">
      <button type="button" data-filter="all" aria-pressed="true">all ${report.results.length}</button>${filters}
    </nav>
    ${toFix.map((result, at) => breach(report, result, at === 0))}
    ${others.length > 0 && html`<section data-results><h2>Checks</h2><table>${others.map(row)}</table></section>`}
    ${report.streams.length > 0 && timings(report)}`,
  );
}

export function facts(pairs: [string, string][]): Html {
  return html`<dl>${pairs.map(([name, value]) => html`<dt>${name}</dt><dd>${printable(value)}</dd>`)}</dl>`;
}

export function bullets(lines: string[]): Html {
  return html`<ul>${lines.map((line) => html`<li>${printable(line)}</li>`)}</ul>`;
}

function badge(result: Result): Html {
  return html`<span class="badge ${labelOf(result).toLowerCase()}">${labelOf(result)}</span>`;
}

function shortcut(result: Result): Html {
  return html`<li>${badge(result)} <a href="#${result.id}"><code>${result.id}</code></a> ${printable(result.message)}</li>`;
}

function breach(report: Report, result: Result, open: boolean): Html {
  const { id, status, level, statement, source, findings, breaches, seen } = result;
  return html`<article id="${id}" class="${labelOf(result).toLowerCase()}" data-status="${status}">
    <h3>${badge(result)} <code>${id}</code></h3>
    <p>${level}: ${statement}. <span class="soft">Breached in ${breaches} of ${seen}. Source: ${source}.</span></p>
    ${findings.slice(0, MOST_EXAMPLES).map((finding, at) => example(report, finding, open && at === 0))}
    ${findings.length > MOST_EXAMPLES && bullets(findings.slice(MOST_EXAMPLES).map(findingLine))}
    ${command(result.rerun)}
  </article>`;
}

function example(report: Report, finding: Finding, open: boolean): Html {
  const view = exampleOf(report, finding);
  const line = html`<strong>${printable(findingLine(finding))}</strong>`;
  if (!view) return html`<p>${line}</p>`;
  return html`<details ${open && "open"}>
    <summary>${line}</summary>
    <p class="soft">${printable([view.label, requestLine(view)].filter(Boolean).join("; request "))}</p>
    ${exchangeHtml(view, finding.frame)}
  </details>`;
}

function row(result: Result): Html {
  return html`<tr id="${result.id}" data-status="${result.status}">
    <td>${badge(result)}</td>
    <td class="tight"><code>${result.id}</code></td>
    <td>${result.statement}. <span class="soft">${printable(result.message)}</span></td>
  </tr>`;
}

function timings(report: Report): Html {
  const [columns, rows] = timingTable(report);
  const cells = (values: string[]): Html[] => values.map((value) => html`<td>${printable(value)}</td>`);
  return html`<h2>Stream timing</h2><table>
    <tr>${columns.map((name) => html`<th>${name}</th>`)}</tr>
    ${rows.map((it) => html`<tr>${cells(it)}</tr>`)}
  </table>`;
}
