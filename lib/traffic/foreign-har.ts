// Reads the HAR of a browser, or of a proxy such as mitmproxy or Charles.

import { isUtf8 } from "node:buffer";
import { dig, items, type Json, type Path, parseJson } from "../basics/json.ts";
import { whyNotJson } from "../contract/explain/explain.ts";
import type { Ending } from "../model/runs/exchange.ts";
import type { HarParts } from "../recording/split-har.ts";
import { LIMITS } from "../wire/limits.ts";
import { byName, type Overheard, routeOf } from "../wire/route.ts";
import { withoutBody } from "./decode.ts";
import { countFrames } from "./size.ts";

/** Where an entry has no time, it is taken to come this long after the one before. */
const APART_MS = 120_000;

/** The entries that are calls to Vera's API, in the order they began, and when the first did. */
export function readForeignHar({ entries, cutShort }: HarParts): {
  startedAt: string;
  exchanges: Overheard[];
} {
  if (cutShort) throw new Error("it begins as a HAR, but is cut short");
  let last = Date.now();
  const all = entries.flatMap((bytes, at) => {
    const entry = parseJson(bytes.toString());
    if (entry === undefined)
      throw new Error(`entry ${at + 1} of the HAR is not JSON: ${whyNotJson(bytes.toString())} of the entry`);
    const began = Date.parse(textAt(entry, "startedDateTime"));
    last = began > 0 ? began : last + APART_MS;
    const exchange = readEntry(entry, last);
    return exchange ? { ...exchange, undated: began > 0 ? undefined : true } : [];
  });
  all.sort((a, b) => a.sentAt - b.sentAt);
  const start = all[0]?.sentAt ?? last;
  const sinceStart = <T extends { at: number }>(it: T): T => ({ ...it, at: it.at - start });
  const exchanges = all.map(({ sentAt, response, ending, ...rest }, at) => ({
    ...rest,
    id: at + 1,
    sentAt: sentAt - start,
    response: response && { ...sinceStart(response), chunks: response.chunks.map(sinceStart) },
    ending: sinceStart(ending),
  }));
  if (exchanges.reduce((sum, { response }) => sum + countFrames(response?.body), 0) > LIMITS.run.frames)
    throw new Error(`it has more than ${LIMITS.run.frames} frames. Record a shorter period`);
  return { startedAt: new Date(start).toISOString(), exchanges };
}

function textAt(json: Json | undefined, ...path: Path): string {
  const found = dig(json, ...path);
  return typeof found === "string" || typeof found === "number" ? String(found) : "";
}

/** HAR writes -1 for a number that it does not know. */
function amountAt(json: Json | undefined, ...path: Path): number {
  return Math.min(Math.max(0, Number(textAt(json, ...path)) || 0), 1e10);
}

/** HTTP/2's pseudo-headers, such as `:path`, are left out. */
function headersOf(message: Json | undefined, mimeType: string): Record<string, string> {
  const listed = items(dig(message, "headers")).map((it): [string, string] => [
    textAt(it, "name"),
    textAt(it, "value").trim(),
  ]);
  const headers = byName(listed.filter(([name]) => !name.startsWith(":")));
  return mimeType.includes("/") && listed.length === 0 ? { "content-type": mimeType } : headers;
}

function readEntry(entry: Json, sentAt: number): Overheard | undefined {
  const [sent, received] = [dig(entry, "request"), dig(entry, "response")];
  const [url, method] = [textAt(sent, "url"), textAt(sent, "method").toUpperCase()];
  const status = Math.trunc(amountAt(received, "status"));
  const api = URL.canParse(url) ? routeOf(url)?.api : undefined;
  // A browser lists each redirect, its own included, before the request that it led to.
  if (!api || (status >= 300 && status < 400)) return undefined;

  const [postData, content] = [dig(sent, "postData"), dig(received, "content")];
  const headers = headersOf(sent, textAt(postData, "mimeType"));
  const body = new TextDecoder().decode(bytesOf(postData)) || undefined;
  const length = headers["content-length"];
  const isRequestLost =
    body === undefined ? method === "POST" && length !== "0" : isClipped(body, Number(length));
  const responseHeaders = headersOf(received, textAt(content, "mimeType"));
  const hasHead = items(dig(received, "headers")).length > 0;
  const bytes = bytesOf(content, responseHeaders["content-type"]);
  const endAt = sentAt + amountAt(entry, "time");
  // With no times for the parts, they all count as the earliest, so that no thread seems busy for longer than it was.
  const at = Math.max(sentAt, endAt - amountAt(entry, "timings", "receive"));
  const chunks = bytes.length > 0 ? [{ at, end: bytes.length }] : [];
  const exchange: Overheard = {
    id: 0,
    api,
    request: { method, url, headers, body },
    sentAt,
    response: status >= 200 ? { status, headers: responseHeaders, at, body: bytes, chunks } : undefined,
    ending: { kind: "complete", at: endAt },
    untimed: true,
    bodyOnly: isRequestLost || (status >= 200 && !hasHead) || undefined,
  };
  if (!exchange.response) return withoutBody(exchange, "the file has no response");
  if (bytes.length === 0 && status !== 204 && responseHeaders["content-length"] !== "0")
    return withoutBody(exchange, "the file does not have the body");
  const ended = (kind: Ending["kind"], detail: string): Overheard => ({
    ...exchange,
    ending: { kind, at: endAt, detail },
  });
  // Chromium's note of what went wrong.
  const error = /ERR_\w+/.exec(textAt(received, "_error"))?.[0];
  if (error) return ended(error === "ERR_ABORTED" ? "hung-up" : "cut", error);
  // Some tools give the size of the text as they read it.
  const size = amountAt(content, "size");
  if (size === Buffer.byteLength(textAt(content, "text")) || !isClipped(bytes, size)) return exchange;
  return ended("hung-up", "the file has only the start of the body");
}

/** Tools keep only so much of a long body. Whole JSON that is shorter than it was has merely been edited. */
function isClipped(body: string | Buffer, size: number): boolean {
  return size > Buffer.byteLength(body) && parseJson(body.toString()) === undefined;
}

function bytesOf(content: Json | undefined, contentType = ""): Buffer {
  const text = textAt(content, "text");
  if (/^base64$/i.test(textAt(content, "encoding"))) return Buffer.from(text, "base64");
  return (/^text\/(?!.*charset)/i.test(contentType) && misread(text)) || Buffer.from(text);
}

/** What Windows-1252 makes of the bytes from 0x80 to 0x9F. It is otherwise Latin-1. */
const WINDOWS_1252 = "€\x81‚ƒ„…†‡ˆ‰Š‹Œ\x8dŽ\x8f\x90‘’“”•–—˜™š›œ\x9džŸ";

/** v3's streams name no charset, so Chromium saves their UTF-8 as if it were Windows-1252. This undoes that. */
function misread(text: string): Buffer | undefined {
  const latin1 = text.replace(/[^\0-\xff]/g, (it) =>
    WINDOWS_1252.includes(it) ? String.fromCharCode(0x80 + WINDOWS_1252.indexOf(it)) : it,
  );
  const bytes = Buffer.from(latin1, "latin1");
  return !/[^\0-\xff]/.test(latin1) && isUtf8(bytes) ? bytes : undefined;
}
