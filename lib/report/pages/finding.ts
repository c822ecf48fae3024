// The evidence for one finding: expected beside got, the place of the fault, and the way there.

import { counted, shortened } from "../../basics/text.ts";
import type { Excerpt, ExcerptLine, Finding } from "../../model/reports/finding.ts";
import type { ExchangeView, Result } from "../../model/reports/report.ts";
import { findingLine, requestLine } from "../breaches.ts";
import { block, bullets, figure, type Html, html } from "./page.ts";
import { type Spotlight, streamTimeline, walkTimeline } from "./timeline.ts";

const LONGEST_SENT = 500;
/** The start of a long JSON string, such as a question, which would crowd out the settings after it. */
const LONG_STRING = /(?<=:\s*)("(?:[^"\\]|\\.){70})(?:[^"\\]|\\.){10,}"/g;

const PARTS: Record<Excerpt["part"], string> = {
  request: "in the request",
  head: "in the response",
  body: "in the response's body",
  frame: "in frame",
  stray: "between frames",
  answer: "in the answer's text",
  ending: "at the stream's end",
};

function excerptLine({ before, text, after, marked, note }: ExcerptLine): Html {
  return html`<div>${before}${marked ? html`<mark>${text}</mark>` : text}${after}${note && html`<span class="note">${note}</span>`}</div>`;
}

function excerptFigure({ part, lines }: Excerpt, frame: number | undefined): Html {
  const isMarked = lines.some(({ marked }) => marked);
  // The request is beside it already.
  if (!isMarked && part === "request") return html``;
  const caption = `${isMarked ? "The fault" : "What came"}, ${PARTS[part]}${part === "frame" ? ` ${frame}` : ""}`;
  return figure(caption, html`<div class="excerpt">${lines.map(excerptLine)}</div>`);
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
  return figure(
    response ? `Sent, and answered ${response.status}` : "Sent",
    block(`${method} ${url}${text}`),
  );
}

/** Leads to the whole exchange. With scripts, it opens in place. */
export function exchangeLink(view: ExchangeView): Html {
  return html`<a href="#exchange-${view.id}" data-peek>Exchange ${view.id}: ${view.label}</a> <span class="soft">${requestLine(view)}</span>`;
}

/** The exchanges that a finding counts beside its example, up to `most` in all. */
export function otherBreaches({ id, breaches, count }: Finding, most: number): Html {
  const rows = breaches
    .slice(1, most)
    .map(
      ({ exchange, message }) =>
        html`<a href="#exchange-${exchange}" data-peek>Exchange ${exchange}</a>: ${message}`,
    );
  const unlisted = breaches.length - 1 - rows.length;
  const lines = [...rows, ...(unlisted > 0 ? [`And ${unlisted} more, in report.json.`] : [])];
  return html`${lines.length > 0 && html`<details><summary>All ${count} are in the example and in ${counted(breaches.length - 1, "other exchange")}</summary>${bullets(lines)}</details>`}<p class="soft">Finding <code>${id}</code></p>`;
}

export function briefFinding(finding: Finding, view: ExchangeView | undefined): Html {
  return html`<p class="what">${findingLine(finding)}</p>${view && html`<p>${exchangeLink(view)}</p>`}`;
}

export function fullFinding(result: Result, finding: Finding, view: ExchangeView | undefined): Html {
  const { excerpt, frame, steps, exchange, mark, stderr } = finding;
  const { expected = result.statement, got = finding.message } = finding;
  const isOutsideStream = mark && ["status", "header", "request", "case-references"].includes(mark.in);
  return html`<p class="what">${findingLine(finding)}</p>
<dl class="pair"><div class="pass"><dt class="label">Expected</dt><dd>${expected}</dd></div><div class="fail"><dt class="label">Got</dt><dd>${got}</dd></div></dl>
<div class="pair">${view && sent(view)}${excerpt && excerptFigure(excerpt, frame)}</div>
${stderr && figure("The end of the client's standard error", block(stderr))}
${steps && walkTimeline(steps, exchange, mark?.in === "status")}
${view?.frames && !isOutsideStream && streamTimeline(view, spotlightOf(finding))}
${view && html`<p>${exchangeLink(view)}</p>`}`;
}
