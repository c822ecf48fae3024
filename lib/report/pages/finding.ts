// The evidence for one finding: expected beside got, the place of the fault, and the way there.

import type { Excerpt, ExcerptLine, ExchangeView, Finding, Result } from "../../model/report.ts";
import { clockTime, shortened } from "../../model/text.ts";
import { findingLine } from "../breaches.ts";
import { block, type Html, html } from "./page.ts";
import { type Spotlight, streamTimeline, walkTimeline } from "./timeline.ts";

const LONGEST_SENT = 500;
/** The start of a long JSON string, such as a question, which would crowd out the settings after it. */
const LONG_STRING = /(?<=:\s*)("(?:[^"\\]|\\.){70})(?:[^"\\]|\\.){10,}"/g;

const CAPTIONS: Record<Excerpt["part"], string> = {
  request: "The fault, in the request",
  head: "The fault, in the response",
  body: "The fault, in the response's body",
  frame: "The fault, in frame",
  stray: "The fault, between frames",
  answer: "The fault, in the answer's text",
  ending: "The fault, at the stream's end",
};

/** Wordings that hold both what was due and what came. */
const CONTRASTS: [RegExp, expected: string, got: string][] = [
  [/^expected (.+?), got (.+)/, "$1", "$2"],
  [/^got (.+?), not (.+)/, "$2", "$1"],
  [/.*?(\/\S*) is not documented.*/, "only the documented fields", "also $1"],
  [/.*?(\/\S*) is (.+), not of type (.+)/, "$1 of type $3", "$2"],
  [/.*?(\S+) is missing$/, "$1", "nothing there"],
];

/** Where the check does not say, what was due is its statement. */
function contrast(
  { statement }: Result,
  { message, expected, got }: Finding,
): [expected: string, got: string] {
  const said = message.replace(/^.*?: /, "");
  const [wording, due, came] = CONTRASTS.find(([it]) => it.test(said)) ?? [];
  const read = (part: string | undefined): string | undefined =>
    wording && part && said.replace(wording, part);
  return [expected ?? read(due) ?? statement, got ?? read(came) ?? said];
}

function excerptLine({ before, text, after, marked, folded }: ExcerptLine): Html {
  const value =
    folded !== undefined && html`<details class="fold"><summary>Show the value</summary>${folded}</details>`;
  return html`<div>${before}${marked ? html`<mark>${text}</mark>` : text}${value}${after}</div>`;
}

function excerptFigure({ part, lines }: Excerpt, frame: number | undefined): Html {
  const isMarked = lines.some(({ marked }) => marked);
  // The request is beside it already.
  if (!isMarked && part === "request") return html``;
  const caption = isMarked ? `${CAPTIONS[part]}${part === "frame" ? ` ${frame}` : ""}` : "What came";
  return html`<figure><figcaption class="label">${caption}</figcaption><div class="excerpt">${lines.map(excerptLine)}</div></figure>`;
}

export function spotlightOf({ excerpt, frame }: Finding): Spotlight {
  if (excerpt?.part === "stray" || excerpt?.part === "ending") return [excerpt.part];
  return frame === undefined ? [] : [frame];
}

/** The request, cut down to what tells it from others. */
export function sent({ request, response }: ExchangeView): Html {
  if (!request) return html``;
  const { method, url, body } = request;
  const text = body ? `\n${shortened(body.replace(LONG_STRING, '$1…"'), LONGEST_SENT)}` : "";
  return html`<figure><figcaption class="label">Sent${response && `, and answered ${response.status}`}</figcaption>${block(`${method} ${url}${text}`)}</figure>`;
}

/** What finds a request in the server's logs. */
export function stampOf({ requestId, startedAt, threadId }: ExchangeView): string {
  return [requestId, startedAt && clockTime(startedAt), threadId && `thread ${threadId}`]
    .filter(Boolean)
    .join(" · ");
}

/** Leads to the whole exchange. With scripts, it opens in place. */
export function exchangeLink(view: ExchangeView): Html {
  return html`<a href="#exchange-${view.id}" data-peek>Exchange ${view.id}: ${view.label}</a> <span class="soft">${stampOf(view)}</span>`;
}

export function briefFinding(finding: Finding, view: ExchangeView | undefined): Html {
  return html`<li class="finding"><p class="what">${findingLine(finding)}</p>${view && html`<p>${exchangeLink(view)}</p>`}</li>`;
}

export function fullFinding(result: Result, finding: Finding, view: ExchangeView | undefined): Html {
  const { excerpt, frame, steps, exchange, message } = finding;
  const [expected, got] = contrast(result, finding);
  const isOutsideStream =
    (excerpt?.part === "head" || excerpt?.part === "request") && !message.includes("frames");
  return html`<li class="finding"><p class="what">${findingLine(finding)}</p>
<dl class="pair"><div class="pass"><dt class="label">Expected</dt><dd>${expected}</dd></div><div class="fail"><dt class="label">Got</dt><dd>${got}</dd></div></dl>
<div class="pair">${view && sent(view)}${excerpt && excerptFigure(excerpt, frame)}</div>
${steps && walkTimeline(steps, exchange)}
${view?.frames && !isOutsideStream && streamTimeline(view, spotlightOf(finding))}
${view && html`<p>${exchangeLink(view)}</p>`}</li>`;
}
