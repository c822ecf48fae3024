import { html } from "hono/html";
import type { ExchangeView, FrameView } from "../model/report.ts";
import { duration, printable, printableLines } from "../model/text.ts";
import type { Html } from "./page.ts";

export function command(text: string | undefined): Html {
  if (!text) return html``;
  return html`<div class="command"><pre>${printable(text)}</pre><button type="button">Copy</button></div>`;
}

/** A request, its response, and its frames on a timeline with the bad one marked. */
export function exchangeHtml(view: ExchangeView, badFrame: number | undefined): Html {
  const { request, response, frames, ending, curl } = view;
  return html`
    ${request && message(`${request.method} ${request.url}`, request.headers, request.body)}
    ${response && message(`HTTP ${response.status}`, response.headers, response.body)}
    ${frames && timeline(frames, badFrame)}
    <p class="soft">Ending: ${printable(ending)}</p>
    ${command(curl)}`;
}

function message(first: string, headers: Record<string, string>, body: string | undefined): Html {
  const head = [first, ...Object.entries(headers).map((header) => header.join(": "))].map(printable);
  return html`<pre>${head.join("\n")}${body ? `\n\n${printableLines(body)}` : ""}</pre>`;
}

function timeline(frames: FrameView[], badFrame: number | undefined): Html {
  const last = frames.at(-1)?.atMs || 1;
  const rows = frames.map(({ number, atMs, type, data }, at) => {
    const skipped = number - (frames[at - 1]?.number ?? 0) - 1;
    const bad = number === badFrame;
    const dot = atMs !== undefined && html`<i style="margin-left:${Math.round((atMs / last) * 92)}%"></i>`;
    return html`${skipped > 0 && html`<tr><td colspan="5" class="soft">${skipped} more, in exchanges.har</td></tr>`}
      <tr class="${bad ? "bad" : ""}">
        <td class="tight">${number}${bad && " ✗"}</td>
        <td class="tight">${atMs !== undefined && duration(atMs)}</td>
        <td class="track">${dot}</td>
        <td class="tight">${printable(type)}</td>
        <td><code>${printable(data)}</code></td>
      </tr>`;
  });
  return html`<table class="frames">
    <tr><th>Frame</th><th colspan="2">Arrived</th><th>Type</th><th>Data</th></tr>${rows}
  </table>`;
}
