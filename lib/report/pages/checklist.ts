// checklist.html: what blocks, what a person must confirm, and what was seen to work.

import { groupedBy } from "../../basics/grouped.ts";
import { abridged } from "../../basics/text.ts";
import { type Checklist, checklistStatus, type Item } from "../../model/reports/checklist.ts";
import {
  type Action,
  CHECKLIST_TITLE,
  identityOf,
  REHEARSAL,
  type Stage,
  stagesOf,
  statusInWords,
} from "../checklist.ts";
import { bullets, facts, type Html, html, page, raw, sign, withCode } from "./page.ts";

const TONES = { ticked: "pass", crossed: "fail", open: "skip" } as const;

function evidenceLine({ text, check }: Item["evidence"][number]): Html {
  return html`${text}${check && html` <a class="to-report" href="report.html#${check}">See it in the report</a>`}`;
}

function item({ id, title, status, evidence }: Item): Html {
  return html`<li class="item" data-id="${id}" data-state="${status}">${sign(TONES[status])}<div><p><strong>${title}</strong> <span class="soft">(${status})</span></p>${evidence.length > 0 && bullets(evidence.map(evidenceLine))}</div></li>`;
}

function action({ next, items }: Action): Html {
  return html`<div class="card action">${next && html`<h3>Waits on ${next.who}</h3><p class="todo">${withCode(next.what)}</p>`}<ul class="items">${items.map(item)}</ul></div>`;
}

function section({ title, actions }: Stage): Html | false {
  return actions.length > 0 && html`<section><h2>${title}</h2>${actions.map(action)}</section>`;
}

function duty({ id, title, next }: Item): Html {
  return html`<fieldset class="card duty" data-id="${id}" aria-label="${title}">
<label class="tick"><input type="checkbox" name="ticked" autocomplete="off"> <strong>${title}</strong></label>
<p>${next && html`<span class="tag">For ${next.who}</span> ${withCode(next.what)}`}</p>
<div class="signed"><label>Name <input type="text" name="name" autocomplete="off" required></label><label>Date <input type="date" name="date" autocomplete="off" required></label><output></output></div></fieldset>`;
}

/** Names every party that the checklist waits on, with its items. */
function waitingOn(checklist: Checklist): Html {
  const open = checklist.items.filter(({ kind, status }) => kind !== "person" && status !== "ticked");
  const worstFirst = open.toSorted((a, b) => Number(b.status === "crossed") - Number(a.status === "crossed"));
  const parties = [...groupedBy(worstFirst, ({ next }) => next?.who ?? "you")].map(([who, items]) => {
    const titles = items.map((it) => `${it.title} (${it.status})`);
    return html`<p><strong>Waits on ${who}</strong></p>${bullets(abridged(titles, 2, (more) => `and ${more} more, below`))}`;
  });
  if (parties.length > 0) return html`${parties}`;
  if (checklist.rehearsal)
    return html`<p>Run <code>onboard</code> again, with your own key and Vera's base URL.</p>`;
  return checklist.status === "ready"
    ? html`<p>Every item is ticked. Send Vera a signed copy of this page.</p>`
    : html`<p>Every test has passed. <a href="#confirm">Have a person confirm the rest</a>, then save a signed copy and send it to Vera.</p>`;
}

const titleOf = (checklist: Checklist): string =>
  [statusInWords(checklist).verdict, checklist.partner ?? [], CHECKLIST_TITLE].flat().join(" · ");

function header(checklist: Checklist, allConfirmed: boolean): Html {
  const { status, rehearsal, caveat } = checklist;
  const { verdict, counts } = statusInWords(checklist);
  const tone = status === "blocked" ? "fail" : status === "ready" && !rehearsal ? "pass" : "warn";
  return html`<header class="hero ${tone}" data-all-confirmed="${String(allConfirmed)}" data-status="${status}" data-title="${titleOf(checklist)}"${allConfirmed && raw(" hidden")}><div><p class="label">${CHECKLIST_TITLE}</p>
<h1>${sign(tone)} ${verdict}</h1><p class="reason">${counts}</p>${rehearsal && html`<p><strong>${REHEARSAL}</strong></p>`}
${facts(identityOf(checklist))}${caveat && html`<p class="soft">${caveat}</p>`}</div>
<div class="first"><h2 class="label">What is left to do</h2>${waitingOn(checklist)}</div></header>`;
}

export function renderChecklistHtml(checklist: Checklist): string {
  const { crossed, open, person, ticked } = stagesOf(checklist);
  // The page also holds the header that is true once people have confirmed everything. Its script shows one of the two.
  const items = checklist.items.map((it): Item => (it.kind === "person" ? { ...it, status: "ticked" } : it));
  const confirmed = { ...checklist, items, status: checklistStatus(items) };
  const data = JSON.stringify(checklist).replaceAll("<", "\\u003c");
  return page(
    "checklist",
    titleOf(checklist),
    html`${header(checklist, false)}${header(confirmed, true)}
<main>${section(crossed)}${section(open)}
<section id="confirm"><h2>${person.title} <span id="confirmed" class="soft" role="status"></span></h2>
<p id="kept" class="soft">This page needs scripts to keep confirmations. Without them, print it before you close it.</p>${person.actions.flatMap((it) => it.items).map(duty)}
<div id="copies" hidden><button type="button" id="save">Save a signed copy</button><button type="button" id="load">Load a signed copy</button><input type="file" accept=".html,.htm" hidden><p id="outcome" role="status"></p></div></section>
${section(ticked)}
<section><h2>This run</h2><div class="card">${facts(Object.entries(checklist.facts))}</div></section></main>
<script type="application/json" id="checklist">${raw(data)}</script>`,
  );
}
