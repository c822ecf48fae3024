// checklist.html: what blocks, what a person must confirm, and what was seen to work.

import { type Action, CHECKLIST_TITLE, type Checklist, type Item, stagesOf } from "../checklist.ts";
import { bullets, facts, type Html, html, page, sign, withCode } from "./page.ts";

const TONES = { ticked: "pass", crossed: "fail", open: "skip" } as const;

/** A line that begins with the id of a server's check leads to its evidence, in the report beside this page. */
function linked(line: string): Html {
  const [, id, rest] = /^(v\d+\.(?!client)[\w.-]+)(:.*)/s.exec(line) ?? [];
  return id ? html`<a href="report.html#${id}">${id}</a>${rest}` : html`${line}`;
}

function item({ title, state, evidence }: Item): Html {
  return html`<li class="item" data-state="${state}">${sign(TONES[state])}<div><p><strong>${title}</strong> <span class="soft">(${state})</span></p>${evidence.length > 0 && bullets(evidence.map(linked))}</div></li>`;
}

function action({ next, items }: Action): Html {
  return html`<div class="card action">${next && html`<h3>Waits on ${next.who}</h3><p class="todo">${withCode(next.what)}</p>`}<ul class="items">${items.map(item)}</ul></div>`;
}

function duty({ title, next }: Item): Html {
  return html`<fieldset class="card duty" data-duty="${title}" aria-label="${title}">
<label class="tick"><input type="checkbox" name="ticked" autocomplete="off"> <strong>${title}</strong></label>
<p>${next && html`<span class="tag">For ${next.who}</span> ${next.what}`}</p>
<div class="signed"><label>Name <input type="text" name="name" autocomplete="off" required></label><label>Date <input type="date" name="date" autocomplete="off" required></label><output></output></div></fieldset>`;
}

export function renderChecklistHtml(checklist: Checklist): string {
  const { runId, ready, headline, toConfirm } = checklist;
  const { blocking, unseen, ticked } = stagesOf(checklist);
  const tone = ready ? "pass" : "fail";
  const [verdict, counts = ""] = headline.split(": ");
  const section = ({ title, actions }: typeof blocking): Html | false =>
    actions.length > 0 && html`<section><h2>${title}</h2>${actions.map(action)}</section>`;
  const [first] = blocking.actions;
  const advice = first?.next
    ? html`<p><strong>This waits on ${first.next.who}.</strong></p><p>${withCode(first.next.what)}</p>`
    : html`<p>Nothing that was tested blocks you. <a href="#confirm">Have a person confirm the rest</a>, then print this page and send it to Vera.</p>`;
  return page(
    "checklist",
    `${verdict} · ${CHECKLIST_TITLE}`,
    html`<header class="hero ${tone}"><div><p class="label">${CHECKLIST_TITLE}</p>
<h1>${sign(tone)} ${verdict}</h1><p class="reason">${counts.replace(/^./, (letter) => letter.toUpperCase())} ${checklist.unlock}</p>
${facts(checklist.facts.filter(([name]) => name === "target" || name === "run"))}</div>
<div class="first"><h2 class="label">What to do first</h2>${advice}</div></header>
<main data-run="${runId}">${section(blocking)}${section(unseen)}
<section id="confirm"><h2>For a person to confirm <span id="confirmed" class="soft" role="status"></span></h2>
<p id="kept" class="soft">Without scripts, ticks are not kept: print the page before you close it.</p>${toConfirm.map(duty)}</section>
${section(ticked)}
<section><h2>This run</h2><div class="card">${facts(checklist.facts)}</div></section></main>`,
  );
}
