// The parts of the report that are about the run as a whole.

import { groupedBy } from "../../basics/grouped.ts";
import { counted, duration } from "../../basics/text.ts";
import type { CoverageRow, Report, Result } from "../../model/reports/report.ts";
import { sideOf } from "../breaches.ts";
import { rowsInForce, SEEN_WORDS } from "../coverage.ts";
import type { Summary } from "../summary.ts";
import { topicTally } from "../summary.ts";
import {
  changeGroups,
  differences,
  NO_CHANGE,
  NO_DIFFERENCE,
  TIMING_COLUMNS,
  timingRows,
} from "../trends.ts";
import { badgeOf, checkLink } from "./check.ts";
import { bullets, facts, type Html, html, moment, sign, withCode } from "./page.ts";

const VERDICT_TONES = { conformant: "pass", "non-conformant": "fail", inconclusive: "warn" } as const;
/** A longer list of changes starts closed, so that it does not bury the failures. */
const MOST_OPEN = 5;
const MOST_STREAMS = 30;

export function hero(report: Report, summary: Summary): Html {
  const { title, limits, unlock, tested, caveats, reason, first, scope } = summary;
  const tone = VERDICT_TONES[report.verdict];
  const side = first.result && sideOf(report, first.result);
  return html`<header class="hero ${tone}"><div>
<p class="label">Vera conformance · ${moment(report.startedAt)}</p>
<h1>${sign(tone)} ${title}${limits}</h1>
${unlock && html`<p>${withCode(unlock)}</p>`}
<p class="reason">${reason}</p>
${facts([
  ["Tested", html`${tested}: <code>${report.target}</code>`],
  ["Scope", scope],
])}
${caveats.length > 0 && html`<p class="caveat">${caveats.join(" ")}</p>`}</div>
<div class="first"><h2 class="label">What to do first</h2>
<p>${withCode(first.advice)}${side && `, which is the ${side}'s`}${first.result && ":"}</p>
${first.result && html`<p>${badgeOf(first.result)} <strong>${checkLink(first.result)}</strong></p><p class="soft">${first.result.message}</p>`}
${report.command === "onboard" && html`<p><a href="checklist.html">Open the checklist</a></p>`}</div></header>`;
}

export function topicsSection({ topics }: Report): Html {
  const rows = topics.map((topic) => {
    const tone = topic.status === "untested" ? "skip" : topic.status;
    return html`<li>${sign(tone)} <strong>${topic.title}</strong> <span class="soft">${topicTally(topic)}</span></li>`;
  });
  return html`<section class="card" aria-label="Topics"><ul class="topics">${rows}</ul></section>`;
}

export function noticeSections({ notices }: Summary): Html[] {
  return notices.map(
    ({ title, lines }) => html`<section class="card notice"><h2>${title}</h2>${bullets(lines)}</section>`,
  );
}

function sideBySide(report: Report, otherTarget: string): Html {
  const { differing, oneSided } = differences(report);
  const row = (it: Result): Html =>
    html`<tr><td>${checkLink(it)}</td><td>${badgeOf(it)}</td><td>${it.elsewhere ? badgeOf({ status: it.elsewhere }) : "absent"}</td></tr>`;
  const table = (results: Result[]): Html =>
    html`<table><tr><th>Check</th><th>Here</th><th>There</th></tr>${results.map(row)}</table>`;
  return html`<section class="card"><h2>Compared with another target</h2>
<p class="soft">Here is <code>${report.target}</code>, and there is <code>${otherTarget}</code>. They share no history.</p>
${differing.length > 0 ? table(differing) : html`<p>${NO_DIFFERENCE}</p>`}
${oneSided.length > 0 && html`<details><summary>Seen on only one of the two: ${counted(oneSided.length, "check")}</summary>${table(oneSided)}</details>`}</section>`;
}

export function changesSection(report: Report): Html {
  const { changes } = report;
  if (!changes) return html``;
  if (changes.otherTarget !== undefined) return sideBySide(report, changes.otherTarget);
  const groups = changeGroups(report).map(({ title, entries }) => {
    const lines = entries.map(
      ({ result, detail }) =>
        html`${badgeOf(result)} <a href="#${result.id}">${result.statement}</a> <span class="soft">${detail}</span>`,
    );
    return html`<details ${lines.length <= MOST_OPEN && "open"}><summary><strong>${title}</strong>: ${counted(lines.length, "check")}</summary>${bullets(lines)}</details>`;
  });
  const since = changes.previousStartedAt
    ? `the run of ${moment(changes.previousStartedAt)}`
    : "the previous run";
  return html`<section class="card changes"><h2>Since ${since}</h2>${groups.length > 0 ? groups : html`<p>${NO_CHANGE}</p>`}</section>`;
}

function coverageRow({ kind, name, seen, exchange, change }: CoverageRow): Html {
  const by =
    exchange === undefined
      ? html`<strong>${SEEN_WORDS[seen]}</strong>`
      : html`<a href="#exchange-${exchange}">${SEEN_WORDS[seen]}</a>`;
  return html`<tr><td>${kind}</td><td><code>${name}</code> ${change && html`<span class="soft">${change}</span>`}</td><td>${by}</td></tr>`;
}

/** What the spec has, and what exercised it: a table for each operation. */
export function coverageTables(report: Report): Html[] {
  return [...groupedBy(rowsInForce(report), ({ operation }) => operation)].map(([operation, rows]) => {
    const exercised = rows.filter(({ seen }) => seen !== "nothing").length;
    return html`<details><summary><strong>${operation}</strong>: ${exercised} of ${rows.length} exercised</summary>
<table><tr><th>Kind</th><th>In the spec</th><th>Exercised by</th></tr>${rows.map(coverageRow)}</table></details>`;
  });
}

function slowestStreams({ streams }: Report): Html {
  if (streams.length === 0) return html``;
  const slowest = streams.toSorted((a, b) => b.totalMs - a.totalMs).slice(0, MOST_STREAMS);
  const rows = slowest.map(({ api, label, requestId, firstTextMs, longestGapMs, totalMs }) => {
    const times = [firstTextMs, longestGapMs, totalMs].map(
      (ms) => html`<td>${ms === undefined ? "none" : duration(ms)}</td>`,
    );
    return html`<tr><th scope="row">${api}: ${label} <span class="sub">${requestId}</span></th>${times}</tr>`;
  });
  return html`<details><summary>The streams, slowest first (${slowest.length} of ${streams.length})</summary>
<table class="figures"><tr><th>Stream</th><th>First text</th><th>Longest gap</th><th>End</th></tr>${rows}</table></details>`;
}

export function timingSection(report: Report): Html {
  const rows = timingRows(report).map(({ name, answers, times }) => {
    const cells = times.map(({ now, before }) => html`<td>${now} <span class="sub">${before}</span></td>`);
    return html`<tr><th scope="row">${name} <span class="sub">${counted(answers, "answer")}</span></th>${cells}</tr>`;
  });
  if (rows.length + report.streams.length === 0) return html``;
  const columns = ["Lane", ...TIMING_COLUMNS].map((name) => html`<th>${name}</th>`);
  return html`<section id="timing"><h2>Timing</h2><div class="card">
${rows.length > 0 && html`<table class="figures"><tr>${columns}</tr>${rows}</table>`}${slowestStreams(report)}</div></section>`;
}

export function runSection(report: Report, summary: Summary): Html {
  const { spec, suiteVersion, baseline } = report;
  const hashed = (name: string, hash: string | undefined): Html =>
    html`<div>${name}${hash && html`, SHA-256 <code>${hash}</code>`}</div>`;
  return html`<section id="run"><h2>This run</h2><div class="card">${facts([
    ...summary.facts.filter(([name]) => name !== "spec"),
    ["spec", hashed(`${spec.file} ${spec.version}`, spec.sha256)],
    ["overlays", html`${spec.overlays.map((name, at) => hashed(name, spec.overlaySha256?.[at]))}`],
    ["baseline", baseline?.file],
    ["suite", `vera-conformance ${suiteVersion}`],
  ])}</div></section>`;
}
