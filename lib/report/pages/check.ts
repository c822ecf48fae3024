// One check: a row that says how it fared, and opens on its evidence.

import { counted, day } from "../../basics/text.ts";
import { TOPICS } from "../../model/checks/topics.ts";
import type { Report, Result, Status } from "../../model/reports/report.ts";
import { acceptLine, exampleOf, isPartial, sideOf } from "../breaches.ts";
import { historyLine, trendLabel } from "../trends.ts";
import { briefFinding, exchangeLink, fullFinding, otherBreaches } from "./finding.ts";
import { command, facts, type Html, html, sign, type Tone } from "./page.ts";

const toneOf = (status: Status): Tone => (status === "inconclusive" ? "skip" : status);

/** How many of a check's findings are shown with their evidence, and how many at all. */
export interface FindingLimits {
  inFull: number;
  listed: number;
  /** How many of a finding's exchanges are listed. */
  breaches: number;
}

const BADGES = { fail: "Fail", warn: "Warn", excused: "Known", skip: "Not tested", pass: "Pass" };

export function badgeOf(result: Result): Html {
  const kind = kindOfResult(result);
  const tone = kind === "excused" || isPartial(result) ? "skip" : kind;
  return html`<span class="state ${tone}">${sign(tone)} ${isPartial(result) ? "In part" : BADGES[kind]}</span>`;
}

/** What the filters choose between. A partial pass also shows among those not tested. */
export function kindOfResult({ status, excused }: Result): keyof typeof BADGES {
  return excused ? "excused" : toneOf(status);
}

/** A cell for each run, oldest first and ending on this one. Runs in a row with one status share an element. */
function historyStrip({ earlierRuns = [], startedAt }: Report, { history, status }: Result): Html {
  if (!history?.length) return html``;
  const statuses = [...history, status];
  const days = [...earlierRuns.map((run) => run.startedAt), startedAt].map(day);
  const starts = statuses.flatMap((it, at) => (it === statuses[at - 1] ? [] : { status: it, at }));
  const spells = starts.map((it, next) => ({
    ...it,
    runs: (starts[next + 1]?.at ?? statuses.length) - it.at,
  }));
  const cells = spells.map(
    ({ status, at, runs }) =>
      html`<i class="${toneOf(status)}" style="--runs:${runs}" title="${status} from ${days[at]}"></i>`,
  );
  const words = spells.map(({ status, runs }) => `${runs} ${status}`).join(", ");
  return html`<span class="strip" role="img" aria-label="The last ${statuses.length} runs: ${words}">${cells}</span>`;
}

/** Says how to read the strips, in a report that has any. */
export function historyLegend({ earlierRuns = [] }: Report): Html {
  if (earlierRuns.length === 0) return html``;
  const names = { pass: "passed", warn: "warned", fail: "failed", skip: "not tested" };
  const keys = Object.entries(names).map(
    ([tone, name]) =>
      html` <span class="key"><span class="strip"><i class="${tone}" style="--runs:2"></i></span> ${name}</span>`,
  );
  return html`<p class="legend soft">The strip beside a check has a bar for each run, with this run on the right:${keys}</p>`;
}

function evidence(report: Report, result: Result, { inFull, listed, breaches }: FindingLimits): Html {
  const { findings, rerun } = result;
  if (findings.length === 0) return html``;
  const items = findings.slice(0, listed).map((finding, at) => {
    const view = exampleOf(report, finding);
    const shown = at < inFull ? fullFinding(result, finding, view) : briefFinding(finding, view);
    const accept = command(
      "To accept it, add this to the baseline's known list",
      acceptLine(report, result, finding),
    );
    return html`<li class="finding">${shown}${otherBreaches(finding, breaches)}${accept}</li>`;
  });
  const more = findings.length - items.length;
  return html`<ol class="findings">${items}</ol>
${more > 0 && html`<p>And ${counted(more, "more finding")}, in report.json.</p>`}
${command("Run this check again", rerun)}${command("Send the request again", exampleOf(report, findings[0])?.curl)}`;
}

export function checkRow(report: Report, result: Result, limits: FindingLimits, open = false): Html {
  const { id, status, impact, level, statement, source, message, findings, seen, breaches } = result;
  const kind = kindOfResult(result);
  const isBreached = findings.length > 0;
  const side = sideOf(report, result);
  const trend = trendLabel(report, result);
  const example = report.exchanges.find((view) => view.id === result.example);
  const tags = [
    isBreached && html`<span class="tag ${impact}">${impact}</span>`,
    side && (isBreached || side === "caller") && html`<span class="tag">the ${side}'s</span>`,
    trend && html`<span class="tag trend">${trend}</span>`,
    historyStrip(report, result),
  ];
  const about = facts([
    ["Topic", TOPICS[result.topic]],
    ["Promise", `${source} (${level})`],
    ["Seen", isBreached ? `Breached in ${breaches} of ${seen}` : message],
    ["Example", example && exchangeLink(example)],
    ["History", historyLine(report, result)],
    ["Link", html`<a href="#${id}">#${id}</a>`],
  ]);
  return html`<details class="row check" id="${id}" data-status="${status}" data-kind="${kind}${isPartial(result) && " skip"}" ${open && "open"}>
<summary>${badgeOf(result)}<span class="main"><span class="statement">${statement}</span> <span class="sub"><code>${id}</code> <span class="message">${message}</span></span></span><span class="tags">${tags}</span></summary>
<div class="body">${evidence(report, result, limits)}${about}</div></details>`;
}
