// Lays a spec out as the built-in one is. Its order then decides no generated request, and our overlay finds each schema
// by its built-in name, wherever and however the spec writes it.

import { dig, entries, isObject, items, type Json, type JsonObject } from "../../basics/json.ts";
import type { Schema } from "../schema.ts";
import { typesOf } from "./combine.ts";
import { isChat, keyOfStatus, PAYLOAD } from "./document.ts";

/** How alike two alternatives are: 0 if they differ in type or in most of their fields, and at most 1. */
function likeness(a: Json, b: Json): number {
  if (!isObject(a) || !isObject(b) || typesOf(a).join() !== typesOf(b).join()) return 0;
  const [left = [], right = []] = [a, b].map((it) => Object.keys(it.properties ?? {}));
  const all = new Set([...left, ...right]).size;
  const share = all === 0 ? 1 : (left.length + right.length - all) / all;
  return share < 0.5 ? 0 : share;
}

/** The alternatives in the order of those that they are most like, each with that one. */
function paired(branches: Json[], models: Json[]): [Json, Json | undefined][] {
  const scored = models.flatMap((model) =>
    branches.map((branch, index) => ({ model, index, score: likeness(branch, model) })),
  );
  const indexOf = new Map<Json, number>();
  for (const { model, index, score } of scored.sort((a, b) => b.score - a.score))
    if (score > 0 && !indexOf.has(model) && ![...indexOf.values()].includes(index)) indexOf.set(model, index);
  const modelOf = (index: number): number => models.findIndex((model) => indexOf.get(model) === index);
  const order = inOrder(
    [...branches.keys()],
    models.map((model) => indexOf.get(model)),
  );
  return order.map((index) => [branches[index] ?? null, models[modelOf(index)]]);
}

/** Those that the model has come first, in its order. */
function inOrder<T>(values: T[], model: unknown[]): T[] {
  const place = (value: T): number => (model.includes(value) ? model.indexOf(value) : model.length);
  return values.toSorted((a, b) => place(a) - place(b));
}

/** Both documents are in the one form. The chat operations of the result share nothing, so an overlay may edit them. */
export function arranged(document: JsonObject, builtIn: JsonObject): JsonObject {
  const names = new Map(entries(dig(builtIn, "components", "schemas")).map(([name, it]) => [it, name]));
  const named = new Map<string, Json>();
  const copies = new Map<unknown, JsonObject>();

  function copy(node: Json | undefined, model: Json | undefined, key = ""): Json | undefined {
    if (key === "x-repeats") {
      const target = (node as Schema["x-repeats"])?.();
      const own = copies.get(target) ?? target;
      return (() => own) as unknown as Json;
    }
    if (Array.isArray(node)) {
      if (key === "enum") return inOrder(node, items(model));
      if (key === "required") return inOrder(node.toSorted(), items(model));
      const pairs = /^(one|any)Of$/.test(key) ? paired(node, items(model)) : node.map((it) => [it]);
      return pairs.map(([item, like]) => copy(item, like) ?? null);
    }
    if (!isObject(node)) return node;
    const result: JsonObject = {};
    copies.set(node, result);
    const name = names.get(model);
    if (name !== undefined && !named.has(name)) named.set(name, result);
    const members = inOrder(Object.keys(node).sort(), Object.keys(isObject(model) ? model : {})).map((it) => {
      const like = /^(one|any)Of$/.test(it) ? (dig(model, "oneOf") ?? dig(model, "anyOf")) : dig(model, it);
      return [it, { value: copy(node[it], like, it), enumerable: true, writable: true, configurable: true }];
    });
    return Object.defineProperties(result, Object.fromEntries(members));
  }

  /** A status that the built-in spec has gets an entry of its own, even if this one gives it only as `4XX`. */
  function chat(operation: JsonObject, model: Json | undefined): Json | undefined {
    const spread = entries(dig(model, "responses")).flatMap(([status]) => {
      const key = keyOfStatus(operation.responses, Number(status)) ?? status;
      return key === status
        ? []
        : [[status, { ...(dig(operation.responses, key) as JsonObject), "x-range": key }]];
    });
    return copy(
      { ...operation, responses: Object.fromEntries([...entries(operation.responses), ...spread]) },
      model,
    );
  }

  const paths = entries(document.paths).map(([path, item]) => {
    const post = dig(item, "post");
    if (!isChat("post", path) || !isObject(post)) return [path, item];
    return [path, { ...(item as JsonObject), post: chat(post, dig(builtIn, "paths", path, "post")) }];
  });
  const own = entries(dig(document, "components", "schemas"));
  // A payload is known by its name. Only where it has none does its likeness to a built-in one decide.
  const payloads = own
    .filter(([name]) => name.startsWith(PAYLOAD))
    .map(([name, it]) => [name, copy(it, dig(builtIn, "components", "schemas", name))]);
  const schemas = Object.fromEntries([...own, ...named, ...payloads]);
  return {
    ...document,
    paths: Object.fromEntries(paths),
    components: { ...(document.components as JsonObject), schemas },
  };
}
