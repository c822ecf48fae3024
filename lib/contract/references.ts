// Resolves a document's $refs, and refuses outside files and sizes that would break the code that reads the result.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, items, type Json, type JsonObject, pathOf } from "../basics/json.ts";

/** With every $ref written out: the most values in one schema and in the document, and the most levels. */
const MOST = { inSchema: 20_000, inDocument: 2_000_000, levels: 300 };

/** A node with its $refs written out, and how many values it then has. */
type Resolved = [value: Json | undefined, size: number];

/**
 * Puts the target of each $ref in its place. One that leads back to a schema that it is in becomes `x-repeats`, which
 * validators follow and generators do not. Throws, with the cause, at one that cannot be followed or passes a limit.
 */
export function dereference(document: JsonObject): void {
  const done = new Map<Json | undefined, Resolved>();
  const open = new Set<Json | undefined>();

  function resolve(node: Json | undefined): Resolved {
    if (typeof node !== "object" || node === null) return [node, 1];
    const known = done.get(node);
    if (known) return known;
    if (open.add(node).size > MOST.levels)
      throw new Error(
        `with its $refs written out, it nests more than ${MOST.levels} levels deep. Flatten it`,
      );
    let size = 1;
    for (const [key, child] of Object.entries(node)) {
      const [value, values] = resolve(child);
      (node as JsonObject)[key] = value;
      size += values;
      if (size > MOST.inDocument)
        throw new Error(
          `it has more than ${MOST.inDocument} values with its $refs written out. Remove other paths with an --overlay`,
        );
    }
    const [value, added] =
      isObject(node) && typeof node.$ref === "string" ? follow(node, node.$ref) : [node, 0];
    const resolved: Resolved = [value, size + added];
    open.delete(node);
    done.set(node, resolved).set(value, done.get(value) ?? resolved);
    return resolved;
  }

  function follow(node: JsonObject, ref: string): Resolved {
    if (!ref.startsWith("#"))
      throw new Error(`it has a $ref to another file or a URL (${ref}). Bundle it into one file`);
    const find = (): Json | undefined => dig(document, ...pathOf(decodeURIComponent(ref)));
    delete node.$ref;
    if (open.has(find())) return [Object.assign(node, { "x-repeats": find }), 0];
    const [target, size] = resolve(find());
    if (target === undefined) throw new Error(`its $ref to ${ref} leads nowhere`);
    if (size > MOST.inSchema)
      throw new Error(
        `${ref} has more than ${MOST.inSchema} values with its $refs written out. Simplify it with an --overlay`,
      );
    return [isObject(target) && Object.keys(node).length > 0 ? both(target, node) : target, size];
  }

  // Start from the operations, so that a cycle is cut at the $ref farthest from them.
  resolve(document.paths);
  resolve(document);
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
