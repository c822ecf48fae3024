// The parts of the report that are about the run as a whole.

import { groupedBy } from "../../basics/grouped.ts";
import { counted, moment } from "../../basics/text.ts";
import type { CoverageRow, Report } from "../../model/reports/report.ts";
import { failures, sideOf } from "../breaches.ts";
import { rowsInForce } from "../coverage.ts";
import { headline } from "../headline.ts";
import { blockersTitle, notices, runFacts, scopeLine, topicTally } from "../summary.ts";
import { comparisonOf } from "../trends.ts";
import { badgeOf } from "./check.ts";
import { bullets, facts, type Html, html, sign, table, withCode } from "./page.ts";

/** A longer list of changes starts closed, so that it does not bury the failures. */
const MOST_OPEN = 5;
const SEEN_WORDS = { answer: "a real answer", free: "a free request", nothing: "nothing" };

/** What was not tested stands here only if nothing failed. */
export function hero(report: Report): Html {
  const { title, tone, counts, gap, caveats } = headline(report);
  const limit = gap && failures(report).length === 0 && html`, with <a href="#critical-untested">${gap}</a>`;
  return html`<header class="hero plain ${tone}"><div>
<p class="label">Vera conformance · ${moment(report.startedAt)}</p>
<h1>${sign(tone)} <span>${title}${limit}</span></h1>
<p class="reason">${counts}. ${report.blockers[0]}</p>
${facts([
  ["Target", html`<code>${report.target}</code>`],
  ["Scope", scopeLine(report)],
])}
${caveats.length > 0 && html`<p class="caveat">${caveats.join(" ")}</p>`}</div></header>`;
}

export function nextSection(report: Report): Html {
  const { tone, gap, unlock, next } = headline(report);
  const { advice, result } = next;
  const side = result && sideOf(report, result);
  return html`<section class="card first ${tone}"><h2 class="label">What to do next</h2>
<p>${advice === unlock && `${gap}. `}${withCode(advice)}${side && `, which is the ${side}'s`}${result && html`: <strong><a href="#${result.id}">${result.statement}</a></strong> <code class="soft">${result.id}</code>`}</p>
${report.command === "onboard" && html`<p><a href="checklist.html">Open the checklist</a></p>`}</section>`;
}

export function topicsSection({ topics }: Report): Html {
  const rows = topics.map((topic) => {
    const tone = topic.status === "untested" ? "skip" : topic.status;
    return html`<li>${sign(tone)} <strong>${topic.title}</strong> <span class="soft">${topicTally(topic)}</span></li>`;
  });
  return html`<section class="card" aria-label="Topics"><ul class="topics">${rows}</ul></section>`;
}

export function noticeSections(report: Report): Html[] {
  const blockers =
    report.blockers.length > 0 ? [{ title: blockersTitle(report), lines: report.blockers }] : [];
  return [...blockers, ...notices(report)].map(
    ({ title, lines }) => html`<section class="card notice"><h2>${title}</h2>${bullets(lines)}</section>`,
  );
}

export function changesSection(report: Report): Html {
  const comparison = comparisonOf(report);
  if (!comparison) return html``;
  const groups = comparison.groups.map(({ title, entries }) => {
    const lines = entries.map(
      ({ result, detail }) =>
        html`${badgeOf(result)} <a href="#${result.id}">${result.statement}</a> <span class="soft">${detail}</span>`,
    );
    return html`<details ${lines.length <= MOST_OPEN && "open"}><summary><strong>${title}</strong>: ${counted(lines.length, "check")}</summary>${bullets(lines)}</details>`;
  });
  return html`<section class="card changes"><h2>${comparison.title}</h2>${groups.length > 0 ? groups : html`<p>${comparison.none}</p>`}</section>`;
}

function coverageRow({ kind, name, seen, exchange, change }: CoverageRow): (Html | string)[] {
  const by =
    exchange === undefined
      ? html`<strong>${SEEN_WORDS[seen]}</strong>`
      : html`<a href="#exchange-${exchange}">${SEEN_WORDS[seen]}</a>`;
  return [kind, html`<code>${name}</code> ${change && html`<span class="soft">${change}</span>`}`, by];
}

/** What the spec has, and what tested it: a table for each operation. */
export function coverageTables(report: Report): Html[] {
  return [...groupedBy(rowsInForce(report), ({ operation }) => operation)].map(([operation, rows]) => {
    const tested = rows.filter(({ seen }) => seen !== "nothing").length;
    return html`<details><summary><strong>${operation}</strong>: ${tested} of ${rows.length} tested</summary>
${table([["Kind", "In the spec", "Tested by"], ...rows.map(coverageRow)])}</details>`;
  });
}

export function runDetails(report: Report): Html {
  const { spec, suiteVersion, baseline } = report;
  const hashed = (name: string, hash: string | undefined): Html =>
    html`<div>${name}${hash && html`, SHA-256 <code>${hash}</code>`}</div>`;
  return facts([
    ...runFacts(report).filter(([name]) => name !== "spec"),
    ["spec", hashed(`${spec.file} ${spec.version}`, spec.sha256)],
    ["overlays", html`${spec.overlays.map((name, at) => hashed(name, spec.overlaySha256?.[at]))}`],
    ["baseline", baseline?.file],
    ["suite", `vera-conformance ${suiteVersion}`],
  ]);
}
