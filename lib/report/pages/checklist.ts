// checklist.html: what blocks, what a person must confirm, and what was seen to work.

import { groupedBy } from "../../basics/grouped.ts";
import { abridged } from "../../basics/text.ts";
import {
  type Checklist,
  checklistStatus,
  type Item,
  LAPSED,
  lapsesAt,
} from "../../model/reports/checklist.ts";
import {
  type Action,
  CHECKLIST_TITLE,
  identityOf,
  leftToDo,
  REHEARSAL,
  type Stage,
  stagesOf,
  statusInWords,
  waitsOn,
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

/** Names every party that the checklist waits on, with its items. The page's script hides a person who has confirmed. */
function waitingOn(checklist: Checklist): Html {
  const left = leftToDo(checklist);
  const tested = left.filter(({ kind }) => kind !== "person");
  const parties = [...groupedBy(tested, waitsOn)].map(([who, items]) => {
    const titles = items.map((it) => `${it.title} (${it.status})`);
    const shown = Math.max(2, items.filter(({ status }) => status === "crossed").length);
    return html`<p><strong>Waits on ${who}</strong></p>${bullets(abridged(titles, shown, (more) => `and ${more} more, below`))}`;
  });
  const people = left
    .filter(({ kind }) => kind === "person")
    .map(
      (it) =>
        html`<p data-duty="${it.id}"><strong>Waits on ${waitsOn(it)}</strong> to confirm: <a href="#confirm">${it.title}</a></p>`,
    );
  const last = checklist.rehearsal
    ? html`Run <code>onboard</code> again, with your own key and Vera's base URL.`
    : `${people.length > 0 ? "Every test has passed" : "Every item is ticked"}. Send Vera a signed copy of this page${people.length > 0 ? ", once it is confirmed" : ""}.`;
  return html`${parties}${people}${parties.length === 0 && html`<p>${last}</p>`}`;
}

const titleOf = (checklist: Checklist): string =>
  [statusInWords(checklist).verdict, checklist.partner ?? [], CHECKLIST_TITLE].flat().join(" · ");

/** `when` is the state that the header is true in. The page's script shows one header. */
function header(whole: Checklist, when: "unconfirmed" | "confirmed" | "lapsed", items: Item[]): Html {
  const checklist = { ...whole, items, status: checklistStatus(items) };
  const { status, rehearsal, caveat } = checklist;
  const { verdict, counts } = statusInWords(checklist);
  const tone = status === "blocked" ? "fail" : status === "ready" && !rehearsal ? "pass" : "warn";
  return html`<header class="hero ${tone}" data-when="${when}" data-status="${status}" data-title="${titleOf(checklist)}"${when !== "unconfirmed" && raw(" hidden")}><div><p class="label">${CHECKLIST_TITLE}</p>
<h1>${sign(tone)} ${verdict}</h1><p class="reason">${counts}</p>${rehearsal && html`<p><strong>${REHEARSAL}</strong></p>`}
${facts(identityOf(checklist))}${caveat && html`<p class="soft">${caveat}</p>`}</div>
<div class="first"><h2 class="label">What is left to do</h2>${waitingOn(checklist)}</div></header>`;
}

export function renderChecklistHtml(checklist: Checklist): string {
  const { crossed, open, person, ticked } = stagesOf(checklist);
  const { items } = checklist;
  const confirmed = items.map((it): Item => (it.kind === "person" ? { ...it, status: "ticked" } : it));
  const headers = [
    header(checklist, "unconfirmed", items),
    header(checklist, "confirmed", confirmed),
    header(checklist, "lapsed", [LAPSED, ...items]),
  ];
  const data = JSON.stringify(checklist).replaceAll("<", "\\u003c");
  return page(
    "checklist",
    titleOf(checklist),
    html`${headers}
<main data-lapses-at="${lapsesAt(checklist)}">${section(crossed)}${section(open)}
<section id="confirm"><h2>${person.title} <span id="confirmed" class="soft" role="status"></span></h2>
<p id="kept" class="soft">This page needs scripts to keep confirmations. Without them, print it before you close it.</p>${person.actions.flatMap((it) => it.items).map(duty)}
<div id="copies" hidden><button type="button" id="save">Save a signed copy</button><button type="button" id="load">Load a signed copy</button><input type="file" accept=".html,.htm" hidden><p id="outcome" role="status"></p></div></section>
${section(ticked)}
<section><h2>This run</h2><div class="card">${facts(Object.entries(checklist.facts))}</div></section></main>
<script type="application/json" id="checklist">${raw(data)}</script>`,
  );
}
