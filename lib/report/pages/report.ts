// report.html: the topics, what to fix, what was not tested, and what passed.

import { groupedBy } from "../../basics/grouped.ts";
import { counted } from "../../basics/text.ts";
import type { Report, Result } from "../../model/reports/report.ts";
import { breached, isPartial, withStatus } from "../breaches.ts";
import { headline } from "../headline.ts";
import { untestedByReason } from "../summary.ts";
import { timingTable } from "../trends.ts";
import { untestable } from "../untestable.ts";
import { checkRow, type FindingLimits, historyLegend, kindOfResult } from "./check.ts";
import { citedBy, exchangeList } from "./exchanges.ts";
import {
  changesSection,
  coverageTables,
  hero,
  nextSection,
  noticeSections,
  runDetails,
  topicsSection,
} from "./overview.ts";
import { bullets, type Html, html, page, table, withCode } from "./page.ts";

/** Small enough to mail, or to attach to a ticket. */
const MOST_BYTES = 1_000_000;

interface Detail extends FindingLimits {
  wholeExchanges: number;
  /** Whether an exchange that nothing points to is listed, so that a search finds its request id. */
  allIds: boolean;
}

/** Levels of detail. The page uses the first that keeps it under MOST_BYTES. report.json always has everything. */
const DETAIL_LEVELS: Detail[] = [
  { inFull: Infinity, listed: Infinity, breaches: Infinity, wholeExchanges: 200, allIds: true },
  { inFull: 5, listed: Infinity, breaches: 50, wholeExchanges: 60, allIds: true },
  { inFull: 1, listed: Infinity, breaches: 10, wholeExchanges: 30, allIds: true },
  { inFull: 1, listed: 5, breaches: 3, wholeExchanges: 15, allIds: true },
  { inFull: 1, listed: 1, breaches: 1, wholeExchanges: 0, allIds: false },
];

/** With more failures than this, only the worst starts open, so that the list can be read as one. */
const MOST_OPEN = 3;

const FILTERS = {
  fail: "Failed",
  warn: "Warned",
  excused: "Known failures",
  skip: "Not tested",
  pass: "Passed",
};

export function renderHtml(report: Report): string {
  const title = `${headline(report).title} · Vera conformance`;
  let text = "";
  for (const detail of DETAIL_LEVELS.filter((it) => it.listed === 1 || leastBytes(report, it) < MOST_BYTES)) {
    text = page("report", title, body(report, detail));
    if (Buffer.byteLength(text) < MOST_BYTES) break;
  }
  return text;
}

/** A lower bound on the page's size, so that a page which cannot fit is not rendered. */
function leastBytes({ results }: Report, { inFull, listed }: Detail): number {
  const count = (most: number): number =>
    results.reduce((sum, it) => sum + Math.min(it.findings.length, most), 0);
  return 700 * count(inFull) + 500 * count(listed);
}

function body(report: Report, detail: Detail): Html {
  const toFix = breached(report);
  const passed = withStatus(report, "pass").filter((it) => !isPartial(it));
  const failures = toFix.filter((result) => kindOfResult(result) === "fail");
  const opened = failures.length > 0 && failures.length <= MOST_OPEN ? failures : toFix.slice(0, 1);
  const row = (result: Result): Html =>
    checkRow(report, result, detail, opened.includes(result) && !result.excused);
  const listed = [...toFix, ...withStatus(report, "pass")].map((it) => ({
    ...it,
    findings: it.findings
      .slice(0, detail.listed)
      .map((finding) => ({ ...finding, breaches: finding.breaches.slice(0, detail.breaches) })),
  }));
  const exchanges = exchangeList(report, citedBy(report, listed), detail);
  const topics = report.topics.flatMap(({ id, title }) => {
    const rows = passed.filter(({ topic }) => topic === id).map(row);
    const heading = html`<strong>${title}</strong> <span class="soft">${counted(rows.length, "check")}</span>`;
    return rows.length > 0 ? group(heading, rows, true) : [];
  });
  const timing = timingTable(report);
  const coverage = coverageTables(report);
  const card = (content: Html | Html[]): Html => html`<div class="card">${content}</div>`;
  const cited = html`${counted(exchanges.length, "exchange")} that the checks point to or that have a request id, by their numbers in exchanges.har`;
  const all: [id: string, title: string, content: Html | Html[] | false][] = [
    ["to-fix", "To fix", toFix.length > 0 && html`<div class="rows">${toFix.map(row)}</div>`],
    ["not-tested", "Not tested", notTested(report, row)],
    ["coverage", "Coverage", coverage.length > 0 && card(coverage)],
    ["timing", "Timing", timing.length > 0 && card(table(timing, "figures"))],
    ["run", "This run", card(runDetails(report))],
    ["passed", "Passed", topics.length > 0 && topics],
    ["exchanges", "Exchanges", exchanges.length > 0 && group(cited, exchanges, false)],
  ];
  const sections = all.filter(([, , content]) => content);
  const links = sections.map(([id, title]) => html`<a href="#${id}">${title}</a>`);
  const rendered = sections.map(
    ([id, title, content]) => html`<section id="${id}" data-group><h2>${title}</h2>${content}</section>`,
  );
  return html`${hero(report)}<main>${topicsSection(report)}${nextSection(report)}
${toolbar(report, links)}${historyLegend(report)}
${rendered.toSpliced(toFix.length > 0 ? 1 : 0, 0, ...noticeSections(report), changesSection(report))}
</main>`;
}

function group(title: Html, rows: Html[], open: boolean): Html {
  return html`<details class="rows" data-group ${open && "open"}><summary>${title}</summary>${rows}</details>`;
}

function toolbar({ results }: Report, links: Html[]): Html {
  const kinds = groupedBy(results, kindOfResult);
  const filter = (kind: string, name: string, count = 0): Html | false => {
    const partial = kind === "skip" ? results.filter(isPartial).length : 0;
    return (
      count + partial > 0 &&
      html`<button type="button" class="${kind}" data-filter="${kind}" aria-pressed="${String(kind === "all")}">${name} <b>${count}</b>${partial > 0 && ` + ${partial} in part`}</button>`
    );
  };
  return html`<div class="toolbar">
<search><input type="search" aria-label="Search" placeholder="Search checks, sources, request ids ( / )" autocomplete="off">
${filter("all", "All", results.length)}${Object.entries(FILTERS).map(([kind, name]) => filter(kind, name, kinds.get(kind)?.length))}</search>
<nav aria-label="Sections">${links}</nav></div><p id="matches" role="status"></p>`;
}

function notTested(report: Report, row: (result: Result) => Html): Html {
  const { gap, unlock = "" } = headline(report);
  const isCritical = ({ id }: Result): boolean => report.criticalUntried?.includes(id) === true;
  const unseen = untestedByReason(report, report.criticalUntried);
  // One that failed in the cases that it tried has its row under "To fix".
  const critical = report.results
    .filter(isCritical)
    .map((it) => (it.findings.length > 0 ? html`<p><a href="#${it.id}">${it.statement}</a></p>` : row(it)));
  const few = unseen.flatMap(([, results]) => (results.length <= MOST_OPEN ? results : []));
  const many = unseen.flatMap(([reason, results]) => {
    const heading = html`<strong>${counted(results.length, "check")}:</strong> ${withCode(reason)}`;
    return results.length > MOST_OPEN ? group(heading, results.map(row), false) : [];
  });
  const promises = untestable().map(
    ({ promise, why }) => html`${withCode(promise)}. <span class="soft">${withCode(why)}</span>`,
  );
  return html`${gap && html`<details class="rows" id="critical-untested" data-group open><summary><strong>${gap}.</strong> ${withCode(unlock)}</summary>${critical}</details>`}
${few.length > 0 && html`<div class="rows" data-group>${few.map(row)}</div>`}${many}
<details class="rows untestable" data-searched><summary><strong>What no run can test:</strong> ${counted(promises.length, "promise")} in Vera's documents</summary>${bullets(promises)}</details>`;
}
