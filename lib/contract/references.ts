// Resolves a document's $refs. It first checks for cycles, outside files and sizes that would break the code that reads
// the result.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, items, type Json, type JsonObject, pathOf } from "../model/json.ts";
import type { Schema } from "./schema.ts";

/** With every $ref written out: the most values in one schema and in the document, and the most levels. */
const MOST = { inSchema: 20_000, inDocument: 2_000_000, levels: 300 };

/** Puts the target of each $ref in its place. Throws, with the cause, at one that cannot be followed. */
export function dereference(document: JsonObject): void {
  boundReferences(document);
  const resolved = new Map<Json, Json>();

  function resolve(node: Json | undefined): Json | undefined {
    if (typeof node !== "object" || node === null) return node;
    if (resolved.has(node)) return resolved.get(node);
    for (const [key, child] of Object.entries(node)) (node as JsonObject)[key] = resolve(child);
    const { $ref, ...beside } = isObject(node) ? node : ({} as JsonObject);
    const target = typeof $ref === "string" ? resolve(targetOf(document, $ref)) : node;
    if (target === undefined) throw new Error(`its $ref to ${$ref} leads nowhere`);
    const isExtended = target !== node && isObject(target) && Object.keys(beside).length > 0;
    const result = isExtended ? both(target, beside) : target;
    resolved.set(node, result).set(result, result);
    return result;
  }
  resolve(document);
}

function targetOf(document: JsonObject, ref: string): Json | undefined {
  return dig(document, ...pathOf(decodeURIComponent(ref)));
}

const ANNOTATION =
  /^(x-.*|description|summary|title|default|examples?|deprecated|nullable|readOnly|writeOnly)$/;
const HOLDS_NAMED = /^(properties|headers|content)$/;
const HOLDS_ONE = /^(items|schema|additionalProperties)$/;

/** A $ref's target and the keywords beside it, as one schema in which both apply. Generators cannot read an allOf. */
function both(target: JsonObject, beside: JsonObject, areNames = false): JsonObject {
  const joined = { ...target };
  for (const [key, own] of Object.entries(beside)) {
    const other = dig(target, key);
    const nests = areNames || HOLDS_NAMED.test(key) || HOLDS_ONE.test(key);
    if (nests && isObject(other) && isObject(own))
      joined[key] = both(other, own, !areNames && HOLDS_NAMED.test(key));
    else if (other === undefined || areNames || ANNOTATION.test(key) || isDeepStrictEqual(other, own))
      joined[key] = own;
    else if (key === "required" && Array.isArray(own)) joined[key] = [...new Set([...items(other), ...own])];
    else if (key === "enum") joined[key] = items(other).filter((value) => items(own).includes(value));
    else if (/^(min|max)/.test(key))
      joined[key] = (key.startsWith("min") ? Math.max : Math.min)(Number(other), Number(own));
    else joined.allOf = [...items(joined.allOf), { [key]: own }];
  }
  return joined;
}

/**
 * Makes a document safe to dereference. A $ref that leads back to a schema that it is in becomes `x-repeats`, which
 * validators follow and generators do not. Throws, with the cause, at one that leads outside or past a limit.
 */
function boundReferences(document: JsonObject): void {
  const sizes = new Map<Json, number>();
  const open = new Set<Json | undefined>();

  function sizeOf(node: Json | undefined): number {
    if (typeof node !== "object" || node === null) return 1;
    const known = sizes.get(node);
    if (known !== undefined) return known;
    if (open.add(node).size > MOST.levels)
      throw new Error(
        `with its $refs written out, it nests more than ${MOST.levels} levels deep. Flatten it`,
      );
    const own = Object.values(node).reduce((sum: number, child) => sum + sizeOf(child), 1);
    const size = own + (isObject(node) && typeof node.$ref === "string" ? follow(node, node.$ref) : 0);
    open.delete(node);
    sizes.set(node, size);
    return size;
  }

  function follow(node: JsonObject, ref: string): number {
    if (!ref.startsWith("#"))
      throw new Error(`it has a $ref to another file or a URL (${ref}). Bundle it into one file`);
    const target = (): Json | undefined => targetOf(document, ref);
    if (open.has(target())) {
      delete node.$ref;
      (node as Schema)["x-repeats"] = target as () => Schema;
      return 0;
    }
    const size = sizeOf(target());
    if (size <= MOST.inSchema) return size;
    throw new Error(
      `${ref} has more than ${MOST.inSchema} values with its $refs written out. Simplify it with an --overlay`,
    );
  }

  // Start from the operations, so that a cycle is cut at the $ref farthest from them.
  sizeOf(document.paths);
  if (sizeOf(document) > MOST.inDocument)
    throw new Error(
      `it has more than ${MOST.inDocument} values with its $refs written out. Remove other paths with an --overlay`,
    );
}
