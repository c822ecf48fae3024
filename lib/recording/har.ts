// Writes and reads exchanges.har: a standard HAR, with what judging needs in `_vera` fields.

import { isUtf8 } from "node:buffer";
import { STATUS_CODES } from "node:http";
import type * as Har from "har-format";
import type { Json } from "../basics/json.ts";
import { messageOf } from "../basics/setup-error.ts";
import { formatSchema, validated } from "../contract/formats.ts";
import type { Exchange, RecordedResponse } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { packageName, packageVersion } from "../system/package.ts";
import { type Archive, HAR_VERSION, type HarEntry, type Header, type RunFacts } from "./archive.ts";
import { migrateHar, migrateHarEntry } from "./migrate.ts";
import type { HarParts } from "./split-har.ts";
import { withinLimits } from "./within-limits.ts";

const DAMAGED = "the HAR is damaged";

export const HAR_END = "\n]}}\n";

export function harStart(run: RunFacts, marks: { unfinished?: true } = {}): string {
  const creator = { name: packageName, version: packageVersion };
  const log = JSON.stringify({
    version: "1.2",
    creator,
    _vera: { version: HAR_VERSION, ...marks, ...run },
  });
  return `{"log":${log.slice(0, -1)},"entries":[`;
}

export function harEntry(exchange: Exchange, { startedAt }: RunFacts, position: number): string {
  return `${position > 0 ? "," : ""}\n${JSON.stringify(toEntry(exchange, Date.parse(startedAt)))}`;
}

/** The HAR in parts, one entry to a line, so that a large run is never in memory twice. */
export function* renderHar({ exchanges, ...run }: Recording): Iterable<string> {
  yield harStart(run);
  for (const [at, exchange] of exchanges.entries()) yield harEntry(exchange, run, at);
  yield HAR_END;
}

function toEntry({ request, response, ...rest }: Exchange, runStart: number): Har.Entry & HarEntry {
  const { sentAt, ending } = rest;
  const headersAt = response?.at ?? ending.at;
  const common = (headers: Record<string, string> = {}) => ({
    httpVersion: "HTTP/1.1",
    cookies: [],
    headers: Object.entries(headers).map(([name, value]) => ({ name, value })),
    headersSize: -1,
    bodySize: -1,
  });
  const { method, url, headers, body } = request;
  return {
    startedDateTime: new Date(runStart + sentAt).toISOString(),
    time: ending.at - sentAt,
    request: {
      method,
      url,
      queryString: [...new URL(url).searchParams].map(([name, value]) => ({ name, value })),
      ...common(headers),
      postData: body === undefined ? undefined : { mimeType: headers["content-type"] ?? "", text: body },
    },
    response: {
      status: response?.status ?? 0,
      statusText: STATUS_CODES[response?.status ?? 0] ?? "",
      redirectURL: response?.headers.location ?? "",
      ...common(response?.headers),
      content: toContent(response),
    },
    cache: {},
    timings: { send: 0, wait: headersAt - sentAt, receive: ending.at - headersAt },
    _vera: {
      ...rest,
      headersAt: response?.at,
      chunks: response?.chunks.map(({ at, end }) => [at, end]) ?? [],
    },
  };
}

function toContent(response: RecordedResponse | undefined): Har.Content & HarEntry["response"]["content"] {
  const body = response?.body ?? Buffer.of();
  const content = { size: body.length, mimeType: response?.headers["content-type"] ?? "" };
  const text = isUtf8(body) ? body.toString() : undefined;
  // Control characters would take six times their size as JSON escapes.
  return text === undefined || /[^\P{Cc}\t\n\r]/u.test(text)
    ? { ...content, text: body.toString("base64"), encoding: "base64" }
    : { ...content, text };
}

/** Reads a HAR of ours, an entry at a time. Throws with the cause. */
export function parseHar({ outline, entries, cutShort }: HarParts): Recording {
  const json = parse(outline);
  migrateHar(json);
  const { log } = validated<Archive>(json, formatSchema("exchanges"), DAMAGED);
  const { version: _, unfinished, ...run } = log._vera;
  // Only a run that is killed while it writes leaves half an entry.
  if (cutShort && !unfinished) throw new Error("it begins as a HAR, but is cut short");
  const bounded = withinLimits();
  const exchanges = entries.map((entry, at) => bounded(readEntry(entry, at))).sort((a, b) => a.id - b.id);
  const durationMs = unfinished ? Math.max(0, ...exchanges.map(({ ending }) => ending.at)) : run.durationMs;
  return { ...run, durationMs: Math.round(durationMs), exchanges };
}

function parse(text: string): Json {
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new Error(`it begins as JSON, but is cut short or damaged (${messageOf(error)})`);
  }
}

function readEntry(bytes: Buffer, position: number): Exchange {
  const json = parse(bytes.toString());
  migrateHarEntry(json);
  const schema = formatSchema("exchanges", "harEntry");
  const exchange = fromEntry(validated<HarEntry>(json, schema, DAMAGED, `/log/entries/${position}`));
  const { id, response } = exchange;
  if (response && response.body.length !== (response.chunks.at(-1)?.end ?? 0))
    throw new Error(`the body of exchange ${id} no longer has its recorded length`);
  return exchange;
}

function fromEntry({ request, response, _vera: { headersAt, chunks, ...rest } }: HarEntry): Exchange {
  const byName = (headers: Header[]): Record<string, string> =>
    Object.fromEntries(headers.map(({ name, value }) => [name, value]));
  const { method, url, postData } = request;
  const { text, encoding } = response.content;
  return {
    ...rest,
    request: { method, url, headers: byName(request.headers), body: postData?.text },
    response:
      headersAt === undefined
        ? undefined
        : {
            status: response.status,
            headers: byName(response.headers),
            at: headersAt,
            body: Buffer.from(text, encoding === "base64" ? "base64" : "utf8"),
            chunks: chunks.map(([at, end]) => ({ at, end })),
          },
  };
}
