// Copies an exchange with only its safe names and values. The copy keeps the spelling, the framing and the times.

import { createHmac, randomBytes } from "node:crypto";
import type { Node } from "jsonc-parser";
import { dig, isObject, type Json, parseJson } from "../basics/json.ts";
import { counted } from "../basics/text.ts";
import type { Contract } from "../contract/contract.ts";
import { isCallersOwn } from "../contract/explain/names.ts";
import type { Schema } from "../contract/schema.ts";
import { API } from "../model/api/apis.ts";
import { type Chunk, DONE, type Exchange, type RecordedResponse } from "../model/runs/exchange.ts";
import { answerText, responseText, streamOf } from "../wire/read.ts";
import { routeOf } from "../wire/route.ts";
import { parsed } from "../wire/syntax-tree.ts";
import { type Allowed, hasStackTrace, ID, type Scalar } from "./allowed.ts";
import { describes, ofBody, ofFrame, ofItem, ofMember, ofPayload } from "./documented.ts";

/** What may be shown of each side of an exchange. A request with no rule is one that we sent, and is shown whole. */
export interface Rules {
  contract: Contract;
  request?: Allowed;
  response: Allowed;
  isWord(text: string): boolean;
  /** The questions that we gave a client to ask. */
  ours: Set<unknown>;
}

/** What stands for a withheld value: "[string, 12 characters]". */
export function placeholder(type: string, length: number): string {
  return `[${type}, ${counted(length, "character")}]`;
}

/** The salt is never stored, so nobody can test a guess at a text against its tag. */
const SALT = randomBytes(16);
const DELTA_FIELD = ',"delta":';
const METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;
/** How much of a broken text is shown, without its values. */
const LONGEST_BROKEN = 2000;
const LITERALS = /(?<=[:,[] ?)(-?\d[\d.eE+-]*|true|false|null)(?=[,\]}])/g;
/** The first group is a name, or a frame's type. Each other match is something else between JSON's punctuation. */
const PIECES =
  /(?:(?<=[{,] ?")(?=\w+":)|(?<=^(?:data: ?)?\{"type": ?"))([\w-]+)(?=")|^data: ?|[^"{}[\],:\s][^"{}[\],:\n]*/g;

type Body = Pick<RecordedResponse, "body" | "chunks">;

/** A place in a JSON text. */
interface Place {
  schemas: Schema[];
  /** The names that lead to it, without list positions. */
  path: string[];
  allowed: Allowed;
  inRequest?: boolean;
}

export class SafeCopy {
  readonly exchange: Exchange;
  /** The names and values that stayed in the copy, and those at documented places that did not. */
  readonly shown = new Set<Scalar>();
  readonly withheld = new Set<Scalar>();
  readonly #rules: Rules;
  readonly #real: Exchange;
  readonly #toolOfCall = new Map<Json | undefined, Json | undefined>();
  /** No one delta need hold a whole line of a stack trace. */
  readonly #answerHasTrace: boolean;
  #lastDelta: { head: string; copy: string } | undefined;

  constructor(real: Exchange, rules: Rules) {
    this.#rules = rules;
    this.#real = real;
    this.#answerHasTrace = hasStackTrace(answerText(real));
    // The request goes first, so that a caller's own id is known when it comes back as one of the server's.
    const request = this.#request();
    const response = real.response && {
      ...real.response,
      headers: this.#headers(real.response.headers, rules.response),
      ...(streamOf(real) ? this.#stream(real.response) : this.#whole(real.response)),
    };
    // The path of a mistake has the caller's own names.
    const intent = rules.request ? { ...real.intent, mistake: undefined } : real.intent;
    this.exchange = { ...real, intent, request, response };
  }

  #request(): Exchange["request"] {
    const { api, request } = this.#real;
    const { contract, request: allowed } = this.#rules;
    if (!allowed) return request;
    const { path = "/", id } = routeOf(request.url) ?? {};
    const place = { schemas: [contract[api].request], path: [], allowed, inRequest: true };
    return {
      method: METHOD.test(request.method) ? request.method : "OTHER",
      url: new URL(request.url).origin + (id && !ID.test(id) ? API[api].resume.path("(id)") : path),
      headers: this.#headers(request.headers, allowed),
      body: request.body && this.#json(request.body, place),
    };
  }

  #stays(value: Scalar, isAllowed: boolean): boolean {
    (isAllowed ? this.shown : this.withheld).add(value);
    return isAllowed;
  }

  #headers(headers: Record<string, string>, allowed: Allowed): Record<string, string> {
    const entries = Object.entries(headers).map(([name, value], at) => [
      this.#stays(name, allowed.headerName(name)) ? name : `[header ${at + 1}]`,
      !value || this.#stays(value, allowed.headerValue(value, name) && !this.withheld.has(value))
        ? value
        : placeholder("text", value.length),
    ]);
    return Object.fromEntries(entries);
  }

  #json(text: string, place: Place): string {
    const { root } = parsed(text);
    return root ? this.#within(text, root, place) : this.#broken(text);
  }

  /** A value's text, with a placeholder for each part of it that is not safe. */
  #within(text: string, node: Node, place: Place): string {
    const { type, value, offset, length, children } = node;
    const { schemas } = place;
    const spelling = text.slice(offset, offset + length);
    if (type === "null" || value === "" || children?.length === 0) return spelling;
    if (!describes(schemas, type === "object" || type === "array" ? type : "scalar"))
      return this.#withhold(node, place);
    if (!children) {
      return this.#stays(value, this.#isSafe(value, place)) ? spelling : this.#withhold(node, place);
    }
    let end = offset;
    const parts = children.map((child) => {
      const before = text.slice(end, child.offset);
      end = child.offset + child.length;
      if (type === "object") return before + this.#member(text, child, place);
      return before + this.#within(text, child, { ...place, schemas: ofItem(schemas) });
    });
    return parts.join("") + text.slice(end, offset + length);
  }

  #isSafe(value: Scalar, { path, allowed }: Place): boolean {
    if (this.#rules.ours.has(value)) return true;
    if (this.#answerHasTrace && path[0] === "delta") return false;
    // A caller's own id is private, even where the server gives it back as one of its own.
    return allowed.value(value, path) && !(ID.test(String(value)) && this.withheld.has(value));
  }

  /** A client test's requests can be judged again. So in a request, equal texts stay equal, and no other value becomes text. */
  #withhold({ type, value, length }: Omit<Node, "offset">, { inRequest }: Place): string {
    if (type !== "string")
      return inRequest ? `["${placeholder(type, length).slice(1, -1)}"]` : `"${placeholder(type, length)}"`;
    if (inRequest) this.withheld.add(value);
    const tag = inRequest ? ` #${createHmac("sha256", SALT).update(value).digest("hex").slice(0, 6)}` : "";
    return `"${placeholder(type, value.length)}${tag}"`;
  }

  #member(text: string, { children = [], parent }: Node, place: Place): string {
    const [key, value] = children as [Node, Node];
    const name: string = key.value;
    const path = [...place.path, name];
    // What comes back as an echo is the caller's, whoever runs the server.
    const allowed = isCallersOwn(path) ? (this.#rules.request ?? place.allowed) : place.allowed;
    const schemas = this.#ofPayload(path, parent) ?? ofMember(place.schemas, name);
    const label = this.#stays(name, allowed.name(name, place.path))
      ? text.slice(key.offset, value.offset)
      : `"${placeholder("name", name.length)}":`;
    return label + this.#within(text, value, { ...place, schemas, path, allowed });
  }

  /** The schemas of a tool's input or output, which the tool decides. Undefined for any other member. */
  #ofPayload(path: string[], holder: Node | undefined): Schema[] | undefined {
    const isListed = path.join() === "tool_outputs,output";
    if (!isListed && !/^(input|output)$/.test(path.join())) return undefined;
    const sibling = (name: string): Json | undefined =>
      holder?.children?.findLast(({ children }) => children?.[0]?.value === name)?.children?.[1]?.value;
    const id = isListed ? sibling("tool") : this.#toolOfCall.get(sibling("toolCallId"));
    const tool = this.#rules.contract.v3.tools.find((it) => it.id === id);
    return ofPayload(tool, isListed ? undefined : path[0]);
  }

  /** Text that is not JSON has no documented path. If it looks like JSON, its punctuation shows where it breaks. */
  #broken(text: string): string {
    if (text.trim() === "" || [DONE, "Unauthorized"].includes(text.trim())) {
      this.shown.add(text);
      return text;
    }
    if (!/[{}]|"\s*[:,\]]/.test(text)) return placeholder("text", text.length);
    // A number becomes a string, so that the text stops being JSON where it did before.
    const outline = text
      .slice(0, LONGEST_BROKEN)
      .replace(LITERALS, '"…"')
      .replace(PIECES, (piece, word) => (/^data: ?$/.test(piece) || this.#isFrameWord(word) ? piece : "…"));
    return `${outline} [${counted(text.length, "character")}, shown without values]`;
  }

  /** Nothing says which object a name in broken JSON is in, so only a frame's type and outer fields are known. */
  #isFrameWord(word: string | undefined): boolean {
    const { frames } = this.#rules.contract[this.#real.api];
    const isField = (name: string): boolean =>
      name === "type" || ofMember([...frames.values()], name).length > 0;
    return word !== undefined && (frames.has(word) || isField(word));
  }

  #whole({ status, chunks, at }: RecordedResponse): Body {
    const { contract, response: allowed } = this.#rules;
    const text = responseText(this.#real);
    const isText = contract[this.#real.api].responses.get(status)?.mediaTypes.includes("text/plain");
    const stays = isText && !/[{<]/.test(text) && this.#stays(text, allowed.value(text, []));
    const copy = stays
      ? text
      : this.#json(text, { schemas: ofBody(this.#real, contract), path: [], allowed });
    return joined([[copy, chunks.at(-1)?.at ?? at]]);
  }

  #frame(data: string): string {
    const { contract, response: allowed } = this.#rules;
    const json = parseJson(data);
    const { type, toolCallId, toolName } = isObject(json) ? json : {};
    if (toolName) this.#toolOfCall.set(toolCallId, toolName);
    const schemas = ofFrame(this.#real, typeof type === "string" ? type : "", contract);
    return this.#json(data, { schemas, path: [], allowed });
  }

  /** Nearly all frames are text deltas that differ only in their text, so what comes before that is copied once. */
  #delta(data: string): string | undefined {
    const at = data.lastIndexOf(DELTA_FIELD) + DELTA_FIELD.length;
    const [head, spelling] = [data.slice(0, at), data.slice(at, -1)];
    const value = data.endsWith("}") && at >= DELTA_FIELD.length ? parseJson(spelling) : undefined;
    if (typeof value !== "string" || value === "") return undefined;
    if (head !== this.#lastDelta?.head) {
      const empty = `${head}""}`;
      if (dig(parseJson(empty), "type") !== "text-delta") return undefined;
      const copy = this.#frame(empty);
      if (!copy.endsWith('""}')) return undefined;
      this.#lastDelta = { head, copy: copy.slice(0, -3) };
    }
    const place = { schemas: [], path: ["delta"], allowed: this.#rules.response };
    const stays = this.#stays(value, this.#isSafe(value, place));
    const text = stays ? spelling : this.#withhold({ type: "string", value, length: spelling.length }, place);
    return `${this.#lastDelta.copy}${text}}`;
  }

  /** Line by line, so that frames keep their numbers, their times and their spelling of SSE. */
  #stream({ body, chunks, at }: RecordedResponse): Body {
    const lines: [text: string, at: number][] = [];
    let chunk = 0;
    /** The event that is being read. Once it is whole, its data goes on its first line. */
    let event: { line: [string, number]; start: string; end: string; data: string[] } | undefined;
    for (const { 1: bytes = "", 2: end = "", index } of body
      .toString("latin1")
      .matchAll(/([^\r\n]*)(\r\n|\r|\n|$)/g)) {
      while (chunk < chunks.length - 1 && (chunks[chunk]?.end ?? 0) <= index + bytes.length) chunk++;
      const text = body.toString("utf8", index, index + bytes.length);
      const [start = "", field] = /^\uFEFF?(data|event|id|retry|): ?/.exec(text) ?? [];
      const rest = text.slice(start.length);
      const shown =
        field === "data" ? "" : field === "event" && this.#rules.isWord(rest) ? rest : this.#broken(rest);
      const line: [string, number] = [start + shown + end, chunks[chunk]?.at ?? at];
      lines.push(line);
      if (field === "data") {
        event ??= { line, start, end, data: [] };
        event.data.push(rest);
      }
      if (text !== "" || !event) continue;
      const data = event.data.join("\n");
      event.line[0] =
        event.start + (this.#delta(data) ?? this.#frame(data)).replaceAll("\n", " ") + event.end;
      event = undefined;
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
