// Makes a blanked copy of an exchange from its allowed parts. The copy keeps the types, the framing and the times, and
// equal texts stay equal. So a check finds the same faults in it, but has nothing private to quote.

import { createHmac, randomBytes } from "node:crypto";
import { isObject, type Json, type Path, parseJson } from "../../basics/json.ts";
import { lengthOf } from "../../contract/explain/names.ts";
import { API } from "../../model/api/apis.ts";
import { type Chunk, DONE, type Exchange, type RecordedResponse } from "../../model/runs/exchange.ts";
import { tooDeep } from "../../wire/limits.ts";
import { MASK } from "../../wire/masking/secrets.ts";
import { responseText, streamOf } from "../../wire/read.ts";
import { routeOf } from "../route.ts";
import { type Allowed, ID, METHOD } from "./allowed.ts";

/** The salt is never stored, so nobody can test a guess at the text against its placeholder. */
const SALT = randomBytes(16);
/** What an answer's text keeps: its citations, and the sign of a broken character. */
const MARKS =
  /<(?:cite|figure|calculator) index="\d{1,3}(?:[-,] ?\d{1,3}){0,5}"|\[\d{1,3}(?:, ?\d{1,3}){0,5}\](?!\()|\uFFFD/g;
const LONGEST_MARK = 60;

type Body = Pick<RecordedResponse, "body" | "chunks">;

export class Blanking {
  /** The names and values that stayed. */
  readonly kept = new Set<string>();
  readonly #allowed: Allowed;
  readonly #harmless: Set<unknown>;
  /** Each text that was taken out, with what stands for it. */
  readonly #placeholders = new Map<string, string>();
  /** The end of the answer so far, in which a citation may have begun. */
  #answerTail = "";

  /** Use one for each exchange. `harmless` are texts that the suite itself wrote. */
  constructor(allowed: Allowed, harmless: string[] = []) {
    this.#allowed = allowed;
    this.#harmless = new Set(harmless);
  }

  exchange(exchange: Exchange): Exchange {
    // The request goes first, so that a private value is known when it comes back as an id.
    const [request, { response, intent }] = [this.#request(exchange), exchange];
    const mistake = intent.mistake && { ...intent.mistake, path: this.#path(intent.mistake.path) };
    if (response) this.#keep(String(response.status));
    const body = response && (streamOf(exchange) ? this.#stream(response) : this.#whole(exchange, response));
    return {
      ...exchange,
      intent: { ...intent, mistake },
      request,
      response: response && { ...response, headers: this.#headers(response.headers), ...body },
    };
  }

  #request({ request, api }: Exchange): Exchange["request"] {
    const body = request.body && this.#document(request.body, true);
    const { path = "/", id } = routeOf(request.url) ?? {};
    const route = id && !ID.test(id) ? API[api].resume.path("(id)") : path;
    const method = METHOD.test(request.method) ? this.#keep(request.method) : "OTHER";
    return {
      method,
      url: new URL(request.url).origin + route,
      headers: this.#headers(request.headers),
      body,
    };
  }

  /** `path` has the names that lead to the value, without list positions. A number becomes 0, and a boolean false. */
  value(value: Json | undefined, path: string[], isRequest: boolean): Json | undefined {
    if (Array.isArray(value)) return value.map((item) => this.value(item, path, isRequest) ?? null);
    if (isObject(value))
      return Object.fromEntries(
        Object.entries(value).map(([name, it]) => [
          this.#allowed.isPublic(path, isRequest) ? name : this.#name(name, path),
          this.value(it, [...path, name], isRequest),
        ]),
      );
    if (!value || this.#harmless.has(value) || this.#allowed.isPublic(path, isRequest)) return value;
    const stays = this.#allowed.value(value, path, isRequest);
    if (typeof value !== "string") return stays ? value : typeof value === "number" && 0;
    if (!isRequest && path.length === 1 && /^(delta|answer)$/.test(path[0] ?? "")) return this.#answer(value);
    // A caller's own id is private, even where the server gives it back as one of its own.
    return stays && !(ID.test(value) && this.#placeholders.has(value))
      ? this.#keep(value)
      : this.#hide(value);
  }

  #keep(text: string): string {
    this.kept.add(text);
    return text;
  }

  /** Such as "[12 characters #9f3a1c]". The same text has the same one, for as long as the command runs. */
  #hide(text: string): string {
    if (text.trim() === "") return text;
    const known = this.#placeholders.get(text);
    if (known) return known;
    const tag = createHmac("sha256", SALT).update(text).digest("hex").slice(0, 6);
    const placeholder = lengthOf(text).replace("]", ` #${tag}]`);
    this.#placeholders.set(text, placeholder);
    return placeholder;
  }

  #name(name: string, parents: string[]): string {
    return this.#allowed.name(name, parents) ? this.#keep(name) : this.#hide(name);
  }

  #path(path: Path): Path {
    const names = (end: number): string[] => path.slice(0, end).filter((step) => typeof step === "string");
    return path.map((step, at) => (typeof step === "string" ? this.#name(step, names(at)) : step));
  }

  #answer(part: string): string {
    const text = this.#answerTail + part;
    const marks = [...text.matchAll(MARKS)];
    const last = marks.at(-1);
    this.#answerTail = text.slice(last ? last.index + last[0].length : 0).slice(-LONGEST_MARK);
    const shown = marks.map(([mark]) => (mark.startsWith("<") ? `${mark}>` : mark));
    // A lone surrogate at either end stays a lone surrogate, though not the same one.
    const [first, final] = [
      /^\p{Surrogate}/u.test(part) ? "\udc00" : "",
      /[\ud800-\udbff]$/.test(part) ? "\ud800" : "",
    ];
    return part.trim() === "" ? part : first + [lengthOf(part), ...shown].join(" ") + final;
  }

  #headers(headers: Record<string, string>): Record<string, string> {
    const blanked = Object.entries(headers).map(([name, value]) => {
      const stays = this.#allowed.headerValue(name, value) && !this.#placeholders.has(value);
      const hidden = stays ? "" : this.#hide(value);
      return [
        this.#allowed.headerName(name) ? this.#keep(name) : this.#hide(name),
        stays ? this.#keep(value) : this.#allowed.isRead(name) ? hidden : value && MASK,
      ];
    });
    return Object.fromEntries(blanked);
  }

  #document(text: string, isRequest: boolean): string {
    const json = tooDeep(text) ? undefined : parseJson(text);
    if (json !== undefined) return JSON.stringify(this.value(json, [], isRequest));
    return [DONE, "Unauthorized"].includes(text.trim()) ? this.#keep(text) : this.#hide(text);
  }

  #whole(exchange: Exchange, { chunks, at }: RecordedResponse): Body {
    return joined([[this.#document(responseText(exchange), false), chunks.at(-1)?.at ?? at]]);
  }

  /** Line by line, so that frames keep their numbers, their times and their spelling of SSE. */
  #stream({ body, chunks, at }: RecordedResponse): Body {
    const lines: [text: string, at: number][] = [];
    let [data, chunk] = [[] as string[], 0];
    /** Puts an event's data, once it is whole, on its first line. */
    let finishEvent: (() => void) | undefined;
    for (const { 1: bytes = "", 2: end = "", index } of body
      .toString("latin1")
      .matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g)) {
      while (
        (chunks[chunk]?.end ?? Number.POSITIVE_INFINITY) <= index + bytes.length &&
        chunk < chunks.length - 1
      )
        chunk++;
      const text = body.toString("utf8", index, index + bytes.length);
      const bom = index === 0 && text.startsWith("\uFEFF") ? "\uFEFF" : "";
      const [name = "", field] = /^(data|event|id|retry|): ?/.exec(text.slice(bom.length)) ?? [];
      const [start, rest] = [bom + name, text.slice(bom.length + name.length)];
      const isPublic = field === "event" && this.#allowed.isWord(rest);
      const shown = field === "data" || field === "" ? "" : isPublic ? rest : this.#hide(rest);
      const line: [string, number] = [start + shown + end, chunks[chunk]?.at ?? at];
      lines.push(line);
      if (field === "data") {
        data.push(rest);
        finishEvent ??= () => {
          line[0] = start + this.#document(data.join("\n"), false).replaceAll("\n", " ") + end;
        };
      }
      if (text !== "") continue;
      finishEvent?.();
      [data, finishEvent] = [[], undefined];
    }
    return joined(lines);
  }
}

function joined(parts: [text: string, at: number][]): Body {
  const chunks: Chunk[] = [];
  for (const [text, at] of parts.filter(([text]) => text !== "")) {
    const end = (chunks.at(-1)?.end ?? 0) + Buffer.byteLength(text);
    if (chunks.at(-1)?.at === at) chunks.pop();
    chunks.push({ at, end });
  }
  return { body: Buffer.from(parts.map(([text]) => text).join("")), chunks };
}
