import { SetupError } from "../../basics/setup-error.ts";

/** Reads a base URL as people type it: with or without a scheme, a last slash, or the endpoint's own path. */
export function parseBaseUrl(typed: string): string {
  const text = typed.trim().replace(/^(["'<])(.*)["'>]$/, "$2");
  if (text === "")
    throw new SetupError("The base URL is empty. Give --base-url URL, or --mock to try the suite.");
  // Not quoted back in any message below: a mistyped URL may hold a password or a key.
  const bareHost = /^(\[[\d:a-f]+\]|[^\s/:]+)(:\d+)?(\/|$)/i.test(text) && !/^https?\b[:/]/i.test(text);
  const local = /^(localhost|127(\.\d+){3}|\[::1\])(:|\/|$)/i.test(text);
  const full = bareHost ? `${local ? "http" : "https"}://${text}` : text;
  const url = URL.canParse(full) ? new URL(full) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new SetupError("The base URL is not an HTTP URL. Write it as https://HOST or http://HOST:PORT.");
  }
  if (url.username || url.password) {
    throw new SetupError(
      "The base URL holds a login. Pass that as --header 'Authorization: Basic …' instead.",
    );
  }
  if (url.search) throw new SetupError("The base URL has a query. Leave it out; --header can carry a token.");
  return url.origin + url.pathname.replace(/\/+$/, "").replace(/\/api(\/chat(\/v[23])?)?$/, "");
}
