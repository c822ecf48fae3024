import { html } from "hono/html";
import { printable } from "../model/text.ts";
import { bullets, facts } from "./html.ts";
import { factList, plain } from "./markdown.ts";
import { type Html, page } from "./page.ts";

export interface Item {
  title: string;
  state: "ticked" | "crossed" | "open";
  evidence: string[];
  /** What to do about an item that is not ticked, and who does it. */
  next?: { who: string; what: string };
}

export interface Checklist {
  ready: boolean;
  headline: string;
  facts: [name: string, value: string][];
  tested: Item[];
  /** Duties that no test can see. */
  toConfirm: Item[];
}

const TITLE = "Vera onboarding checklist";
const MARKS = { ticked: "✓", crossed: "✗", open: "☐" };
const SIGNATURE = "Confirmed by: ______________________________    Date: ______________";

function sections({ tested, toConfirm }: Checklist): [string, Item[]][] {
  return [
    ["Tested", tested],
    ["For a person to confirm", toConfirm],
  ];
}

function nextStep({ state, next }: Item): string[] {
  return state === "ticked" || !next ? [] : [`Next (${next.who}): ${next.what}`];
}

export function renderChecklistTerminal({ tested, toConfirm, headline }: Checklist): string {
  const lines = [...tested, ...toConfirm].flatMap((item) => [
    `${MARKS[item.state]} ${item.title}`,
    ...(item.state === "ticked" || toConfirm.includes(item) ? [] : [...item.evidence, ...nextStep(item)]).map(
      (line) => `    ${printable(line)}`,
    ),
  ]);
  return [...lines, "", headline].join("\n");
}

export function renderChecklistMarkdown(checklist: Checklist): string {
  const entry = (item: Item): string =>
    [
      `- [${item.state === "ticked" ? "x" : " "}] ${MARKS[item.state]} **${plain(item.title)}** (${item.state})`,
      ...[...item.evidence, ...nextStep(item)].map((line) => `  - ${plain(line)}`),
    ].join("\n");
  const blocks = [
    `# ${TITLE}`,
    `**${plain(checklist.headline)}**`,
    factList(checklist.facts),
    ...sections(checklist).flatMap(([title, items]) => [`## ${title}`, items.map(entry).join("\n")]),
    plain(SIGNATURE),
  ];
  return `${blocks.join("\n\n")}\n`;
}

export function renderChecklistHtml(checklist: Checklist): string {
  const entry = (item: Item): Html => html`<article class="${item.state}">
    <h3><span class="badge">${MARKS[item.state]} ${item.state.toUpperCase()}</span> ${item.title}</h3>
    ${item.evidence.length > 0 && html`<div class="soft">${bullets(item.evidence)}</div>`}
    ${nextStep(item).map((line) => html`<p>${printable(line)}</p>`)}
  </article>`;
  return page(
    TITLE,
    html`
    <header class="${checklist.ready ? "pass" : "fail"}">
      <h1>${TITLE}</h1>
      <p><strong>${checklist.headline}</strong></p>
      ${facts(checklist.facts)}
    </header>
    ${sections(checklist).map(([title, items]) => html`<h2>${title}</h2>${items.map(entry)}`)}
    <p class="signature">${SIGNATURE}</p>`,
  );
}
