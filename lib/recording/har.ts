import { isUtf8 } from "node:buffer";
import { STATUS_CODES } from "node:http";
import type * as Har from "har-format";
import { firstViolation, formatSchema } from "../contract/formats.ts";
import type { Exchange, RecordedResponse } from "../model/exchange.ts";
import { dig, type Json } from "../model/json.ts";
import type { Recording } from "../model/recording.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";
import { packageName, packageVersion } from "../system/package.ts";

/** The format of our `_vera` fields. spec/exchanges.schema.json describes them. */
const VERSION = 1;

type HarEntry = Har.Entry & {
  _vera: Omit<Exchange, "request" | "response"> & { headersAt?: number; chunks: [at: number, end: number][] };
};

interface Archive {
  log: { entries: HarEntry[]; _vera: Omit<Recording, "exchanges"> & { version: number } };
}

/** In parts, an entry to a line, so that a large run is never in memory twice. */
export function* renderHar({ exchanges, ...run }: Recording): Iterable<string> {
  const creator = { name: packageName, version: packageVersion };
  const log = JSON.stringify({ version: "1.2", creator, _vera: { version: VERSION, ...run } });
  yield `{"log":${log.slice(0, -1)},"entries":[`;
  for (const [at, exchange] of exchanges.entries())
    yield `${at > 0 ? "," : ""}\n${JSON.stringify(toEntry(exchange, Date.parse(run.startedAt)))}`;
  yield "\n]}}\n";
}

function toEntry({ request, response, ...rest }: Exchange, runStart: number): HarEntry {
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
      queryString: [],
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

function toContent(response: RecordedResponse | undefined): Har.Content {
  const body = response?.body ?? Buffer.of();
  const content = { size: body.length, mimeType: response?.headers["content-type"] ?? "" };
  const text = isUtf8(body) ? body.toString() : undefined;
  // Control characters would take six times their size as JSON escapes.
  return text === undefined || /[^\P{Cc}\t\n\r]/u.test(text)
    ? { ...content, text: body.toString("base64"), encoding: "base64" }
    : { ...content, text };
}

export function parseHar(text: string, file: string): Recording {
  const refuse = (cause: string): SetupError => new SetupError(`Cannot judge ${file}: ${cause}.`);
  let json: Json;
  try {
    json = JSON.parse(text);
  } catch (error) {
    throw refuse(`it begins as JSON, but is cut short or damaged (${messageOf(error)})`);
  }
  const version = dig(json, "log", "_vera", "version");
  if (dig(json, "log") === undefined) throw refuse("it is JSON, but neither a HAR nor a saved stream");
  if (version === undefined)
    throw refuse(`another program wrote this HAR, so it does not say what each request was meant to try`);
  if (Number(version) > VERSION)
    throw refuse(`its format (version ${version}) is newer than this suite. Upgrade`);
  const violation = firstViolation(formatSchema("exchanges"), json);
  if (violation) throw refuse(`the HAR is damaged (${violation})`);

  const { entries, _vera } = (json as unknown as Archive).log;
  const { version: _, ...run } = _vera;
  const exchanges = entries.map(fromEntry);
  const edited = exchanges.find(({ response }) => response?.body.length !== readLength(response));
  if (edited) throw refuse(`the body of exchange ${edited.id} no longer has its recorded length`);
  return { ...run, exchanges };
}

function readLength(response: RecordedResponse | undefined): number | undefined {
  return response && (response.chunks.at(-1)?.end ?? 0);
}

function fromEntry({ request, response, _vera: { headersAt, chunks, ...rest } }: HarEntry): Exchange {
  const byName = (headers: Har.Header[]): Record<string, string> =>
    Object.fromEntries(headers.map(({ name, value }) => [name, value]));
  const { method, url, postData } = request;
  const { text = "", encoding } = response.content;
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
