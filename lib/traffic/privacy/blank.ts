import { API } from "../../model/apis.ts";
import type { Chunk, Exchange, RecordedResponse } from "../../model/exchange.ts";
import { DONE, mediaType } from "../../model/exchange.ts";
import type { Json } from "../../model/json.ts";
import { isFieldName, isObject, parseJson, pointer } from "../../model/json.ts";
import { counted } from "../../model/text.ts";
import { tooDeep } from "../../wire/limits.ts";
import { MASK } from "../../wire/masking/secrets.ts";
import { responseText, streamOf } from "../../wire/read.ts";
import { routeOf } from "../route.ts";

// Traffic that we did not send may hold patients' words. Of an exchange this keeps shapes, field names, ids and
// lengths. It lists what may stay, so that a field that nobody foresaw is blanked too.

/** Nothing at any depth under these stays, not even what looks like an id. */
const PRIVATE = /^(question|context|metadata|answer|delta|input|output|inputTextDelta)$/;
/** The server's own names for things, and its ids. */
const NAMES = /^(type|kind|code|status|finishReason|tools?|toolName|country)$/;
const IDS = /^(id|toolCallId|(thread|message|workflow_run)_id|(thread|message|workflowRun)Id)$/;
const NUMBERS = /^(sourceId|sequence)$/;
const NAME = /^([a-z]+([-_A-Z][a-z]+)*|[A-Z]+_[A-Z_]+)$/;
const ID = /^[\w.:-]{1,100}$/;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The headers whose values stay, each if it has its usual form. */
const HEADERS: [name: RegExp, value: RegExp][] = [
  [/^content-type$/, /^(application|text)\/[a-z.+-]+(; ?charset="?[\w-]{1,15}"?)?$/i],
  [/^(content|transfer)-encoding$/, /^((x-)?gzip|br|deflate|zstd|identity|chunked|[, ])+$/i],
  [/^(content-length|retry-after|ratelimit-\w+|date)$/, /^(-?[\d.]+|\w{3}, [\w :]+ GMT)$/],
  [/^x-(vera-request-id|thread-id|message-id|workflow-run-id|vercel-ai-ui-message-stream)$/, ID],
];

export class Blanking {
  readonly exchange: Exchange;
  /** The texts that were taken out, less a stream's deltas, and those that stayed. */
  readonly hidden = new Set<string>();
  readonly kept = new Set<string>();
  readonly #words: Set<string>;

  /** `words` are the contract's. */
  constructor(exchange: Exchange, words: Set<string>) {
    this.#words = words;
    const { request, response, intent } = exchange;
    // The request goes first, so that a private value is known when it comes back as an id.
    const body = request.body && this.#document(request.body, true);
    const { origin } = new URL(request.url);
    const { path = "/", id } = routeOf(request.url) ?? {};
    const url =
      origin +
      (id && !(UUID.test(id) || /^\w*run_[\w-]+$/.test(id)) ? API[exchange.api].resume.path("(id)") : path);
    const mistake = intent.mistake && {
      ...intent.mistake,
      path: intent.mistake.path.map((it) => (typeof it === "string" ? this.#name(it) : it)),
    };
    this.exchange = {
      ...exchange,
      intent: { ...intent, mistake },
      request: { method: request.method, url, headers: this.#headers(request.headers), body },
      response: response && {
        ...response,
        headers: this.#headers(response.headers),
        ...this.#body(exchange, response),
      },
    };
  }

  #hide(text: string): string {
    this.hidden.add(text);
    return lengthOf(text);
  }

  #keep(text: string): string {
    this.kept.add(text);
    return text;
  }

  #headers(headers: Record<string, string>): Record<string, string> {
    const blanked = Object.entries(headers).map(([name, value]) => {
      const stays =
        HEADERS.some(([known, form]) => known.test(name) && form.test(value)) && !this.hidden.has(value);
      if (stays && name === "content-type") this.#keep(mediaType(headers));
      if (!stays) this.hidden.add(value);
      return [this.#keep(name), stays ? this.#keep(value) : value && MASK];
    });
    return Object.fromEntries(blanked);
  }

  /** A stream is written anew from its frames, which keep their numbers and times. */
  #body(
    exchange: Exchange,
    { body, chunks, at }: RecordedResponse,
  ): Pick<RecordedResponse, "body" | "chunks"> {
    const stream = streamOf(exchange);
    const lastAt = chunks.at(-1)?.at ?? at;
    const parts: [text: string, at: number][] = [];
    if (stream) {
      const { frames, stray, unfinished } = stream;
      for (const { data, type, at } of frames)
        parts.push([`data: ${type === DONE ? this.#keep(DONE) : this.#document(data, false)}\n\n`, at]);
      if (stray)
        parts.splice(stray.frame - 1, 0, [
          `${this.#hide(stray.text)}\n`,
          frames[stray.frame - 1]?.at ?? lastAt,
        ]);
      if (unfinished)
        parts.push([
          unfinished.text === `data: ${DONE}`
            ? this.#keep(unfinished.text)
            : `data: ${this.#hide(unfinished.text)}`,
          lastAt,
        ]);
    } else if (body.length > 0) parts.push([this.#document(responseText(exchange), false), lastAt]);
    const timed: Chunk[] = [];
    for (const [text, at] of parts) {
      const end = (timed.at(-1)?.end ?? 0) + Buffer.byteLength(text);
      if (timed.at(-1)?.at === at) timed.pop();
      timed.push({ at, end });
    }
    return { body: Buffer.from(parts.map(([text]) => text).join("")), chunks: timed };
  }

  #document(text: string, isRequest: boolean): string {
    const json = tooDeep(text) ? undefined : parseJson(text);
    if (json !== undefined) return JSON.stringify(this.#value(json, [], isRequest));
    return /^Unauthorized\s*$/.test(text) ? this.#keep(text) : this.#hide(text);
  }

  #name(name: string): string {
    if (isFieldName(name)) return this.#keep(name);
    this.hidden.add(pointer([name]).slice(1));
    return this.#hide(name);
  }

  /** `path` has the names that lead to the value, without list positions. */
  #value(value: Json | undefined, path: string[], isRequest: boolean): Json | undefined {
    if (Array.isArray(value)) return value.map((item) => this.#value(item, path, isRequest) ?? null);
    if (isObject(value)) {
      const members = Object.entries(value).map(([name, member], at) => [
        // Blanked names of one length must not become one.
        isFieldName(name) ? this.#name(name) : `${this.#name(name)} ${at + 1}`,
        this.#value(member, [...path, name], isRequest),
      ]);
      return Object.fromEntries(members);
    }
    const name = path.at(-1) ?? "";
    const isPrivate = path.some((step) => PRIVATE.test(step));
    if (typeof value === "number")
      return NUMBERS.test(name) && !isRequest && path[0] !== "metadata" ? value : "[number]";
    if (typeof value === "boolean") return isPrivate ? "[boolean]" : value;
    if (!value) return value;
    if (name === "delta") return lengthOf(value);
    return !isPrivate && this.#stays(value, path, isRequest) ? this.#keep(value) : this.#hide(value);
  }

  #stays(value: string, path: string[], isRequest: boolean): boolean {
    const name = path.at(-1) ?? "";
    if (NAMES.test(name) && this.#words.has(value.toLowerCase())) return true;
    if (isRequest) return path.length === 1 && name === "thread_id" && UUID.test(value);
    // Deeper down, a field that is called an id may be a patient's.
    const isOwn =
      path.length === 1 ||
      (path.length === 2 && /^(error|vendor_metadata|tool_outputs)$/.test(path[0] ?? ""));
    if (!isOwn || this.hidden.has(value)) return false;
    return NAMES.test(name) ? value.length <= 40 && NAME.test(value) : IDS.test(name) && ID.test(value);
  }
}

function lengthOf(text: string): string {
  return `[${counted(text.length, "character")}]`;
}
