// Each exchange is on the page once, however many checks point to it.

import { duration } from "../../basics/text.ts";
import { citedIds } from "../../judge/views.ts";
import type { ExchangeView, Report, Result } from "../../model/reports/report.ts";
import { requestLine } from "../breaches.ts";
import { sent, spotlightOf } from "./finding.ts";
import { block, command, figure, type Html, html } from "./page.ts";
import { streamTimeline } from "./timeline.ts";

/** The exchanges that these results and the coverage point to, the most wanted first. */
export function citedBy({ exchanges, specCoverage }: Report, results: Result[]): ExchangeView[] {
  return [...citedIds(results, specCoverage)].flatMap((id) => exchanges.find((view) => view.id === id) ?? []);
}

function head(first: string, headers: Record<string, string>): string {
  return [first, ...Object.entries(headers).map((header) => header.join(": "))].join("\n");
}

function inWhole(report: Report, view: ExchangeView): Html {
  const { id, request, response, frames, text, ending, durationMs, curl } = view;
  const findings = report.results.flatMap((result) => result.findings).filter((it) => it.exchange === id);
  const took = durationMs === undefined ? "" : `, after ${duration(durationMs)}`;
  return html`<div class="pair">
${request && figure("Request", block(head(`${request.method} ${request.url}`, request.headers)), request.body && block(request.body))}
${response && figure("Response", block(head(`HTTP ${response.status}`, response.headers)), response.body && block(response.body))}</div>
${text && html`<details class="joined"><summary>The answer's whole text</summary>${block(text)}</details>`}
${frames ? streamTimeline(view, findings.flatMap(spotlightOf), true) : html`<p class="soft">Ending: ${ending}${took}</p>`}
${command("Send it again", curl)}`;
}

/** Past the first `wholeExchanges`, a cited exchange has only its request, and any other only its ids. */
export function exchangeList(
  report: Report,
  cited: ExchangeView[],
  { wholeExchanges, allIds }: { wholeExchanges: number; allIds: boolean },
): Html[] {
  const views = [...new Set([...cited, ...report.exchanges.filter(({ requestId }) => allIds && requestId)])];
  const whole = new Set(views.slice(0, wholeExchanges));
  return views
    .toSorted((a, b) => a.id - b.id)
    .map((view) => {
      const { id, label, response } = view;
      const body = whole.has(view)
        ? inWhole(report, view)
        : html`${cited.includes(view) && sent(view)}<p class="soft">The rest is in report.json and exchanges.har, to keep this page small.</p>`;
      return html`<details class="row exchange" id="exchange-${id}"><summary><span class="state">${id}</span><span class="main">${label}${response && ` → ${response.status}`} <span class="sub">${requestLine(view)}</span></span></summary><div class="body">${body}</div></details>`;
    });
}
