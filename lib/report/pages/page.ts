// The frame of a page, and the small parts that both pages use.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { htmlEscape } from "escape-goat";
import { printable } from "../../basics/text.ts";
import { packageFile } from "../../system/package.ts";

/** Text that is HTML already, and so is not escaped again. */
export class Html extends String {
  /** Keeps a plain string from passing as one. */
  readonly isHtml = true;
}

export function raw(text: string): Html {
  return new Html(text);
}

/** Every string is escaped, and its control characters are spelt out. Booleans and absent values leave nothing. */
export function html(strings: TemplateStringsArray, ...values: unknown[]): Html {
  return raw(String.raw({ raw: strings }, ...values.map(written)));
}

function written(value: unknown): string {
  if (Array.isArray(value)) return value.map(written).join("");
  if (value instanceof Html) return String(value);
  return typeof value === "boolean" ? "" : htmlEscape(printable(String(value ?? "")));
}

/** One file that needs no network. Its policy lets nothing load, and no script run but its own. */
export function page(name: "report" | "checklist", title: string, body: Html): string {
  const asset = (file: string): string => readFileSync(packageFile("lib", "report", "assets", file), "utf8");
  const script = asset(`${name}.js`);
  const styles = ["page", name, ...(name === "report" ? ["evidence"] : [])].map((it) => asset(`${it}.css`));
  const hash = createHash("sha256").update(script).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'`;
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(styles.join(""))}</style>
</head>
<body>${body}<script type="module">${raw(script)}</script></body>
</html>
`);
}

export type Tone = "pass" | "fail" | "warn" | "skip";

/** A shape for each colour, for readers and printers that have no colour. */
const SIGNS: Record<Tone, string> = { pass: "✓", fail: "✕", warn: "!", skip: "–" };

export function sign(tone: Tone): Html {
  return html`<span class="sign ${tone}" aria-hidden="true">${SIGNS[tone]}</span>`;
}

/** Text that keeps its line ends. */
export function block(text: string): Html {
  return html`<pre>${text.split(/\r?\n/).flatMap((line, at) => (at > 0 ? [raw("\n"), line] : line))}</pre>`;
}

/** Those with no value are left out. */
export function facts(pairs: [name: string, value: Html | string | false | undefined][]): Html {
  const rows = pairs.map(([name, value]) => value && html`<dt>${name}</dt><dd>${value}</dd>`);
  return html`<dl class="facts">${rows}</dl>`;
}

export function bullets(lines: (Html | string)[]): Html {
  return html`<ul>${lines.map((line) => html`<li>${line}</li>`)}</ul>`;
}

export function figure(caption: string, ...parts: (Html | string | undefined)[]): Html {
  return html`<figure><figcaption class="label">${caption}</figcaption>${parts}</figure>`;
}

export function command(name: string, line: string | undefined): Html {
  if (!line) return html``;
  return html`<div class="command"><p class="label">${name}</p><button type="button" aria-live="polite">Copy</button><pre>${line}</pre></div>`;
}

/** The first row names the columns. */
export function table([names = [], ...rows]: (Html | string)[][], kind = ""): Html {
  const body = rows.map((row) => html`<tr>${row.map((cell) => html`<td>${cell}</td>`)}</tr>`);
  return html`<table class="${kind}"><tr>${names.map((name) => html`<th>${name}</th>`)}</tr>${body}</table>`;
}

/** Sets flags, and what is between backticks, as code. */
export function withCode(text: string): (Html | string)[] {
  const parts = text.split(/(`[^`]+`|--profile \w+|(?<![\w-])--[a-z][a-z-]*)/);
  return parts.map((part, at) => (at % 2 === 1 ? html`<code>${part.replaceAll("`", "")}</code>` : part));
}
