// Which paths of a body the contract documents. A value at any other path is never shown.

import { dig, isObject, type Json } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import type { Contract, Tool } from "../contract/contract.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { API } from "../model/api/apis.ts";
import type { Api } from "../model/api/terms.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { sentJson } from "../wire/read.ts";

const TEXT: Schema = { type: "string" };
/** A field that the documents name without giving its type. */
const NAMED: Schema = { type: ["string", "array"], items: TEXT };

const having = (properties: Record<string, Schema>): Schema => ({ properties });

/** Every form that a schema allows. */
const formsOf = memoize((schema: Schema): Schema[] =>
  branches(schema).flatMap((it) => [it, ...(it["x-repeats"] ? formsOf(it["x-repeats"]()) : [])]),
);

/** The schemas of an object's member. It has none if it is not documented. */
export function ofMember(schemas: Schema[], name: string): Schema[] {
  return schemas.flatMap(formsOf).flatMap(({ properties = {}, required = [], additionalProperties }) => {
    if (Object.hasOwn(properties, name)) return properties[name] ?? [];
    if (required.includes(name)) return NAMED;
    // A map is keyed by ids. A member that is named as a field would be is an unknown field beside them.
    return typeof additionalProperties === "object" && !/^[A-Za-z_]+$/.test(name) ? additionalProperties : [];
  });
}

export function ofItem(schemas: Schema[]): Schema[] {
  return schemas.flatMap(formsOf).flatMap((it) => it["x-reference"] ?? it.items ?? []);
}

/**
 * Whether the schemas say what a value of this kind holds. An object where text is due, or anything under a schema
 * that allows everything, holds what nobody has documented.
 */
export function describes(schemas: Schema[], kind: "object" | "array" | "scalar"): boolean {
  return schemas.flatMap(formsOf).some((it) => {
    if (it.properties ?? it.type === "object") return kind === "object";
    if (it.type === "array") return kind === "array";
    return kind === "scalar" && (it.type ?? it.enum) !== undefined && it.type !== "null";
  });
}

/** The paths of a value that was sent, which are those that its echo may have. */
function shapeOf(sent: Json | undefined): Schema {
  if (Array.isArray(sent)) return { type: "array", items: { anyOf: sent.map(shapeOf) } };
  if (!isObject(sent)) return TEXT;
  return having(Object.fromEntries(Object.entries(sent).map(([name, it]) => [name, shapeOf(it)])));
}

const echoIn = memoize((exchange: Exchange): Schema[] => {
  const { echoes } = API[exchange.api];
  return echoes ? [having({ metadata: shapeOf(dig(sentJson(exchange), "metadata")) })] : [];
});

/** Vera's own frames, whose `data` the documents describe only in prose. Its content may be one level down. */
const contentsIn = memoize(({ v3, v2 }: Contract): Record<Api, Map<string, Schema[]>> => {
  const carrying = (content: Schema, name: string): Schema[] => {
    const holder = having({ [name]: content });
    return [holder, having({ data: { anyOf: [content, holder] } })];
  };
  const fields = v2.vendor.properties ?? {};
  const doiMap = having({ isFinal: TEXT, referenceMap: { type: "object" } });
  return {
    v3: new Map([
      ["data-sources", carrying({ type: "array", items: v3.reference }, "sources")],
      ["data-suggestions", carrying(v3.suggestions, "suggestions")],
    ]),
    v2: new Map([
      ["data-references", carrying(fields.references ?? {}, "references")],
      ["data-evidence-levels", carrying(fields.evidence_levels ?? {}, "evidenceLevels")],
      ["data-doi-reference-map", carrying(doiMap, "doiReferenceMap")],
      ["finish", [having({ status: TEXT })]],
    ]),
  };
});

const ANY_FRAME = having({ type: TEXT, id: TEXT });

export function ofFrame(exchange: Exchange, type: string, contract: Contract): Schema[] {
  const { api } = exchange;
  const own = contract[api].frames.get(type);
  const contents = contentsIn(contract)[api].get(type) ?? [];
  return [ANY_FRAME, ...(own ? [own] : []), ...contents, ...echoIn(exchange)];
}

/** The names of a schema's fields, at any depth, and nothing of their values. */
const namesOf: (schema: Schema) => Schema = memoize((schema) => ({
  anyOf: branches(schema).map(({ properties, items }): Schema => {
    if (items) return { type: "array", items: namesOf(items) };
    return properties
      ? having(Object.fromEntries(Object.entries(properties).map(([name, it]) => [name, namesOf(it)])))
      : {};
  }),
}));

/** An error may come in another status's envelope, so every envelope of its API counts. */
export function ofBody(exchange: Exchange, contract: Contract): Schema[] {
  // Another operation may return what we never sent, such as a list of patients' questions.
  const route = contract.routes.find(({ name }) => name === exchange.operation);
  if (route) return [namesOf(route.responses.get(exchange.response?.status ?? 0)?.body ?? {})];
  const isError = (status: number): boolean => status >= 300;
  const alike = [...contract[exchange.api].responses].filter(
    ([status]) => isError(status) === isError(exchange.response?.status ?? 0),
  );
  return [...alike.flatMap(([, { body }]) => body ?? []), ...echoIn(exchange)];
}

/** The schema of one half of a streamed call, or with no `half`, of a JSON answer's output. Only a payload has one. */
export function ofPayload(tool: Tool | undefined, half?: string): Schema[] {
  const isCarrier = half === undefined || (tool?.carrier ?? half) === half;
  return tool?.payload && isCarrier ? [tool.payload] : [];
}
