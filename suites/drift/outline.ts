// Reads one response as paths and their types, and none of its values.

import { dig, type Json, pointer } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { isCallersOwn } from "../../lib/contract/explain/names.ts";
import { type Schema, typeName } from "../../lib/contract/schema.ts";
import type { FaultMark } from "../../lib/model/checks/mark.ts";
import type { Outline, Value } from "../../lib/model/reports/shape.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { describes, ofBody, ofFrame, ofItem, ofMember, ofPayload } from "../../lib/privacy/documented.ts";
import { responseJson, streamOf } from "../../lib/wire/read.ts";

/** Limits that keep a shape small, whatever a server sends. `alike` is the most values that are read at one path. */
export const MOST = { paths: 1000, levels: 10, alike: 50 };

const OBJECT = typeName({});

/** The headers that depend on the connection, the size of a body or a cache on the way. */
const OF_THE_ROUTE =
  /^(connection|keep-alive|transfer-encoding|content-(length|encoding)|vary|age|etag|date|set-cookie|alt-svc)$/;

/** A name that a program would choose. A field with digits or dots is more likely data, such as a DOI or an id. */
const PLAIN = { field: /^[a-z][A-Za-z_]{0,39}$/, header: /^[a-z][\w-]{0,59}$/, frame: /^[a-z][\w-]{0,59}$/ };

/** Says whether a name that a server sent may be stored. Any other is stored as `*`. */
export type NameRule = (name: string, of: keyof typeof PLAIN) => boolean;

export function outlineOf(exchange: Exchange, contract: Contract, rule: NameRule): Outline {
  const { api, probe, response } = exchange;
  const outline: Outline = new Map();
  // A stream repeats its few names thousands of times.
  const ruled = new Map<string, boolean>();
  const mayName: NameRule = (name, of) => {
    const may = ruled.get(`${of} ${name}`) ?? rule(name, of);
    ruled.set(`${of} ${name}`, may);
    return may;
  };
  const stepOf = (name: string, of: keyof typeof PLAIN): string =>
    PLAIN[of].test(name) && mayName(name, of) ? name : "*";
  // A paper and a drug have different fields, and so do two tools. So their paths end in a tag.
  const tagOf = (it: Json | undefined): string =>
    typeof it === "string" && PLAIN.field.test(it) && contract.words.has(it.toLowerCase()) ? `:${it}` : "";

  function walk(path: string, json: Json | undefined, schemas: Schema[], place: Omit<Value, "type">): void {
    const [alike, steps] = [outline.get(path) ?? [], path.split("/")];
    if (alike.length >= MOST.alike || outline.size >= MOST.paths || steps.length > MOST.levels) return;
    // The echo of `metadata` has whatever type and fields the caller sent.
    const type = isCallersOwn(steps) ? "anything" : typeName(json);
    outline.set(path, [...alike, { ...place, type }]);
    const isList = type === "an array";
    // The names inside an object that is not documented may be private.
    if (!isList && !(type === OBJECT && describes(schemas, "object"))) return;
    const tool = contract.v3.tools.find(({ id }) => path.endsWith(`:${id}`));
    for (const [name, member] of Object.entries(json ?? {})) {
      const step = stepOf(name, "field");
      const own = isList ? ofItem(schemas) : ofMember(schemas, name);
      const tag = isList && own.length > 0 ? tagOf(dig(member, "kind") ?? dig(member, "tool")) : "";
      const payload = /^(input|output)$/.test(name) ? ofPayload(tool, place.frame ? name : undefined) : [];
      const at = place.at + pointer([isList || mayName(name, "field") ? name : "*"]);
      walk(`${path}/${step}${tag}`, member, [...own, ...payload], { frame: place.frame, at });
    }
  }

  const headers = Object.keys(response?.headers ?? {}).filter((name) => !OF_THE_ROUTE.test(name));
  // A file from another program may have been saved without its headers.
  if (probe || headers.length > 0) outline.set("/headers", [{ type: OBJECT }]);
  for (const name of headers) outline.set(`/headers/${stepOf(name, "header")}`, [{ type: "a string" }]);

  const body = responseJson(exchange);
  if (body !== undefined) walk("/body", body, ofBody(exchange, contract), { at: "" });
  const toolOfCall = new Map<Json | undefined, Json | undefined>();
  for (const { type = "", json, number } of streamOf(exchange)?.frames ?? []) {
    if (!json) continue;
    outline.set("/frames", [{ type: OBJECT }]);
    if (json.toolCallId && json.toolName) toolOfCall.set(json.toolCallId, json.toolName);
    const tool = contract.v3.tools.find(({ id }) => id === toolOfCall.get(json.toolCallId));
    const isUnnamed = !contract[api].frames.has(type);
    // A reconnect repeats an answer that has been read, and a call to any other tool is a refusal or a breach.
    if (!isUnnamed && (exchange.operation === "resume" || (type.startsWith("tool-") && !tool))) continue;
    const path = `/frames/${stepOf(type, "frame")}${tagOf(tool?.id)}`;
    walk(path, json, ofFrame(exchange, type, contract), { frame: number, at: "", isUnnamed });
  }
  return outline;
}

function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/"));
}

/** The values at a path, and an `absent` one for each object that lacks it. None if the response cannot show it. */
export function valuesAt(outline: Outline, path: string): Value[] {
  const [values, step] = [outline.get(path), path.slice(parentOf(path).length)];
  // The items of a list, and fields whose names are data, come and go.
  if (values?.length === 0 || (step.startsWith("/*") && path !== "/frames/*")) return values ?? [];
  const holders = outline.get(parentOf(path))?.filter(({ type }) => type === OBJECT) ?? [];
  const absent = holders.map(({ frame, at }) => ({ type: "absent", frame, at: at?.concat(step) }));
  return [...(values ?? []), ...absent.slice(values?.length)];
}

/** The path of the header, frame or field that a breach marks, if it marks one. */
export function pathOfMark(
  outline: Outline,
  mark: FaultMark | undefined,
  frame?: number,
): string | undefined {
  if (mark?.in !== "json") return mark?.in === "header" ? `/headers/${mark.name}` : undefined;
  // A frame's own fields go together, since one that is missing may be there under another name.
  const marked = frame && parentOf(mark.pointer) === "" ? "" : mark.pointer;
  const holds = (it: Value): boolean => it.frame === frame && `${marked}/`.startsWith(`${it.at}/`);
  // A path comes before those under it, so the last that holds the mark is the nearest.
  const [path, values] = [...outline].findLast(([, some]) => some.some(holds)) ?? [];
  const holder = values?.find(holds);
  // A frame that the spec names is wrong only by its place, which may be because another is missing.
  if (mark.pointer === "/type" && !holder?.isUnnamed) return undefined;
  return holder?.type === OBJECT ? path + marked.slice(holder.at?.length) : path;
}

export function without(outline: Outline, paths: string[]): Outline {
  const rest = [...outline].filter(([it]) => !paths.some((path) => it.startsWith(`${path}/`)));
  return new Map([...rest, ...paths.map((path): [string, Value[]] => [path, []])]);
}
