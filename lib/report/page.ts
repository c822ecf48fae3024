import { createHash } from "node:crypto";
import { html, raw } from "hono/html";
import { SCRIPT, STYLE } from "./page-assets.ts";

/** Escaped HTML. Hono's `html` is only asynchronous when given a promise, and none is. */
export type Html = ReturnType<typeof html>;

/** One file that needs no network. Its policy lets nothing load, and no script run but its own. */
export function page(title: string, body: Html): string {
  const hash = createHash("sha256").update(SCRIPT).digest("base64");
  const policy = `default-src 'none'; style-src 'unsafe-inline'; script-src 'sha256-${hash}'`;
  return String(html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>${raw(STYLE)}</style>
</head>
<body><main>${body}</main><script>${raw(SCRIPT)}</script></body>
</html>
`);
}
