// Reads the shape of responses: the names and types in them, and none of their values.

import { dig, isObject, type Json } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { isCallersOwn } from "../../lib/contract/explain/names.ts";
import { PURPOSES } from "../../lib/model/api/purposes.ts";
import type { PathShape, Shape } from "../../lib/model/reports/shape.ts";
import { type Exchange, type Frame, isSuccess } from "../../lib/model/runs/exchange.ts";
import { responseJson, streamOf } from "../../lib/wire/read.ts";
import { troubleOf } from "../../lib/wire/trouble.ts";
import { toolOfTurn, toolsOf } from "../../lib/wire/turn.ts";

/**
 * Limits that keep a shape small, whatever a server sends. `alike` is the most items of one list, or frames of one
 * type, that are read.
 */
export const MOST = { kinds: 100, paths: 1000, levels: 10, alike: 50 };

/** The kind under which the statuses of fixed requests are kept, after the API's name. */
export const REQUESTS = "requests";

/** The headers that depend on the connection, the size of a body or a cache on the way. */
const OF_THE_ROUTE =
  /^(connection|keep-alive|transfer-encoding|content-(length|encoding)|vary|age|etag|date|set-cookie|alt-svc)$/;

/** The members that say what an item or a frame is. A paper and a drug have different fields, and so do two tools. */
const TAGS = ["kind", "tool", "toolName", "toolCallId"];

/** Says whether a name that a server sent may be stored. Any other is stored as `*`. */
export type NameRule = (name: string, of: "field" | "header" | "frame") => boolean;

/** A name that a program would choose. One with digits or dots is more likely data: a DOI, an id or a citation's number. */
const anyPlainName: NameRule = (name, of) =>
  (of === "field" ? /^[a-z][A-Za-z_]{0,39}$/ : /^[a-z][a-zA-Z\d_-]{0,59}$/).test(name);

/** One response's paths, each with its types, and the first frame that had it. */
export interface Outline {
  kind: string;
  paths: Map<string, { types: Set<string>; count: number; objects: number; frame?: number }>;
}

export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/"));
}

export function requestNameOf(exchange: Exchange): string | undefined {
  const { probe, intent } = exchange;
  const isFixed = probe && !intent.walk && PURPOSES[intent.purpose].fixedStatus && !intent.mistake?.random;
  // A label may leave out some of the tools, and which of them the key has decides the status.
  const isWhole = intent.purpose !== "valid" || toolsOf(exchange).length === 0;
  return isFixed && isWhole && exchange.response && !troubleOf(exchange) ? intent.label : undefined;
}

/** Counts the shape of responses as they come, in flat memory. */
export class ShapeCounter {
  readonly shape: Shape = {};
  readonly #contract: Contract;
  readonly #mayWrite: NameRule;
  readonly #replayed = new Set<string>();

  constructor(contract: Contract, mayWrite: NameRule = anyPlainName) {
    [this.#contract, this.#mayWrite] = [contract, mayWrite];
  }

  add(exchange: Exchange): void {
    const request = requestNameOf(exchange);
    if (request) this.#count(`${exchange.api} ${REQUESTS}`, request, [String(exchange.response?.status)]);
    const outline = this.outlineOf(exchange);
    if (!outline) return;
    const { kind, paths } = outline;
    if (exchange.request.method === "GET" && isSuccess(exchange)) {
      // Two replays of one answer are one sample.
      if (this.#replayed.has(exchange.request.url)) return;
      if (this.#replayed.size >= MOST.paths) this.#replayed.clear();
      this.#replayed.add(exchange.request.url);
    }
    const known = new Map(Object.entries(this.shape[kind] ?? {}));
    for (const [path, shape] of known) {
      const holders = paths.get(parentOf(path))?.objects ?? 0;
      if ((paths.get(path)?.count ?? 0) < holders) delete shape.always;
    }
    const wasHeld = new Set([...known].flatMap(([path, { types }]) => (types.object ? path : [])));
    for (const [path, { types, count }] of paths) {
      const shape = this.#count(kind, path, [...types]);
      const holders = paths.get(parentOf(path))?.objects ?? 0;
      const isFirstChance = !wasHeld.has(parentOf(path));
      if (shape && isFirstChance && holders > 0 && count >= holders && !isItem(path)) shape.always = true;
    }
  }

  #count(kind: string, path: string, types: string[]): PathShape | undefined {
    if (!this.shape[kind] && Object.keys(this.shape).length < MOST.kinds) this.shape[kind] = {};
    const paths = this.shape[kind];
    if (!paths || (!paths[path] && Object.keys(paths).length >= MOST.paths)) return undefined;
    paths[path] ??= { types: {}, seen: 0 };
    const shape = paths[path];
    shape.seen++;
    for (const type of types) shape.types[type] = (shape.types[type] ?? 0) + 1;
    return shape;
  }

  /** A response that came whole, as paths. A gateway's page, or an answer that broke off, says nothing of the API. */
  outlineOf(exchange: Exchange): Outline | undefined {
    const { api, request, response, ending, intent, probe } = exchange;
    const isWhole = ending.kind === "complete" && !troubleOf(exchange);
    if (!response || !isWhole || intent.purpose === "aside" || !/^(GET|POST|OPTIONS)$/.test(request.method))
      return undefined;
    const [frames, json] = [streamOf(exchange)?.frames, responseJson(exchange)];
    const form = frames ? "stream" : json === undefined ? "text" : "json";
    const isDeclined = isSuccess(exchange) && toolOfTurn(exchange) === "stop";
    const kind = `${api} ${request.method} ${response.status} ${isDeclined ? "declined" : form}`;
    const paths: Outline["paths"] = new Map();

    const headers = Object.keys(response.headers).filter((name) => !OF_THE_ROUTE.test(name));
    // A file from another program may have been saved without its headers.
    if (probe || headers.length > 0) {
      note(paths, "/headers", {});
      for (const name of headers) note(paths, `/headers/${this.#name(name, "header")}`, "");
    }
    if (json !== undefined) this.#walk(paths, "/body", json);
    if (frames) this.#walkFrames(paths, frames);
    return { kind, paths };
  }

  #walkFrames(paths: Outline["paths"], frames: Frame[]): void {
    note(paths, "/frames", {});
    const toolOfCall = new Map<Json | undefined, string | undefined>();
    for (const frame of frames) {
      if (frame.type === undefined) continue;
      const call = frame.type.startsWith("tool-") ? frame.json : undefined;
      if (call?.toolName) toolOfCall.set(call.toolCallId, this.#word(call.toolName));
      const tool = call && toolOfCall.get(call.toolCallId);
      const path = `/frames/${this.#name(frame.type, "frame")}`;
      if ((paths.get(tool ? `${path}:${tool}` : path)?.count ?? 0) >= MOST.alike || !frame.json) continue;
      // A call's input is the model's own JSON, unless it is the payload.
      const isPayload = this.#contract.v3.tools.some(
        ({ id, mayReplaceText }) => id === tool && mayReplaceText,
      );
      const json = call && isObject(call.input) && !isPayload ? { ...call, input: {} } : frame.json;
      this.#walkTagged(paths, path, tool, json, frame.number);
    }
  }

  /**
   * Files an object's fields under `path:tag`. The tag fields themselves stay under `path`, so that a missing one is
   * noticed.
   */
  #walkTagged(
    paths: Outline["paths"],
    path: string,
    tag: string | undefined,
    value: Json,
    frame?: number,
  ): void {
    const members = tag && isObject(value) ? Object.entries(value) : undefined;
    const only = (tags: boolean): Json =>
      Object.fromEntries((members ?? []).filter(([name]) => TAGS.includes(name) === tags));
    this.#walk(paths, path, members ? only(true) : value, frame);
    if (members) this.#walk(paths, `${path}:${tag}`, only(false), frame);
  }

  #walk(paths: Outline["paths"], path: string, value: Json, frame?: number): void {
    const levels = path.split("/").length;
    if (levels > MOST.levels || paths.size >= MOST.paths) return;
    // The echo of `metadata` has whatever type and fields the caller sent, so they are not recorded.
    const own = isCallersOwn(path.split("/")) ? undefined : value;
    note(paths, path, own, frame);
    const members = typeof own === "object" && own !== null ? Object.entries(own) : [];
    const byData = members.filter(([name]) => this.#name(name, "field") === "*").slice(0, MOST.alike);
    for (const [name, member = null] of members)
      if (this.#name(name, "field") !== "*") this.#walk(paths, `${path}/${name}`, member, frame);
    for (const [, member = null] of byData) {
      const tag = TAGS.map((name) => this.#word(dig(member, name))).find(Boolean);
      this.#walkTagged(paths, `${path}/*`, tag, member, frame);
    }
  }

  #name(name: string, of: Parameters<NameRule>[1]): string {
    return this.#word(name) ?? (anyPlainName(name, of) && this.#mayWrite(name, of) ? name : "*");
  }

  /** The value, if it is one of the contract's own words. */
  #word(value: Json | undefined): string | undefined {
    const isWord = typeof value === "string" && /^[a-z][\w-]*$/i.test(value);
    return isWord && this.#contract.words.has(value.toLowerCase()) ? value : undefined;
  }
}

function note(paths: Outline["paths"], path: string, value: Json | undefined, frame?: number): void {
  const entry = paths.get(path) ?? { types: new Set(), count: 0, objects: 0, frame };
  entry.types.add(
    value === undefined ? "any" : value === null ? "null" : Array.isArray(value) ? "array" : typeof value,
  );
  entry.count++;
  if (isObject(value)) entry.objects++;
  paths.set(path, entry);
}

/** Whether a path stands for the items of a list, or of a map that is keyed by data. */
function isItem(path: string): boolean {
  return path.startsWith("*", path.lastIndexOf("/") + 1);
}
