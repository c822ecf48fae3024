// "And" and "or" on schemas that are already in the one form.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, items, type Json, type JsonObject } from "../../basics/json.ts";
import { ANNOTATION } from "../schema.ts";

export const NULL: JsonObject = { type: "null" };
const MOST_BRANCHES = 1000;

/** No value can fit two schemas at once. */
class Contradiction extends Error {}

export function typesOf({ type }: JsonObject): Json[] {
  return type === undefined ? [] : [type].flat();
}

function branchesOf({ anyOf, oneOf }: JsonObject): JsonObject[] | undefined {
  return (anyOf ?? oneOf) as JsonObject[] | undefined;
}

/** A schema's rules, and apart from them the keywords that only describe it. */
export function split(schema: JsonObject): [rules: JsonObject, notes: JsonObject] {
  const isNote = (keyword: string): boolean => keyword !== "x-repeats" && ANNOTATION.test(keyword);
  const pick = (notes: boolean): JsonObject =>
    Object.fromEntries(Object.entries(schema).filter(([keyword]) => isNote(keyword) === notes));
  return [pick(false), pick(true)];
}

export function hasRules(schema: JsonObject): boolean {
  return Object.keys(split(schema)[0]).length > 0;
}

/**
 * One schema with the rules of two. A closed part closes the whole, and does not forbid the other part's fields: that
 * is what a generator means when it extends a strict object.
 */
export function both(a: JsonObject, b: JsonObject, at = ""): JsonObject {
  if (a === b || !hasRules(a) || !hasRules(b)) return { ...a, ...b };
  if (branchesOf(a) ?? branchesOf(b)) return bothOfBranches(a, b, at);
  const joined = { ...a };
  for (const [keyword, value] of Object.entries(b)) {
    const other = dig(a, keyword);
    const isNew = other === undefined || isDeepStrictEqual(other, value);
    const merged = isNew ? value : bothValues(keyword, other, value, at);
    if (merged !== undefined) joined[keyword] = merged;
    else joined.allOf = [...items(joined.allOf), { [keyword]: value }];
  }
  return joined;
}

/** Undefined for a keyword that cannot hold two values, such as `pattern`. */
function bothValues(keyword: string, a: Json, b: Json | undefined, at: string): Json | undefined {
  if (keyword === "type" || keyword === "enum") {
    const [left, right] = keyword === "type" ? [[a].flat(), [b].flat()] : [items(a), items(b)];
    const has = (list: unknown[], it: unknown): boolean =>
      list.some((other) => isDeepStrictEqual(other, it)) ||
      (keyword === "type" && it === "integer" && list.includes("number"));
    const shared = [
      ...left.filter((it) => has(right, it)),
      ...right.filter((it) => !left.includes(it ?? null) && it === "integer" && has(left, it)),
    ];
    if (shared.length === 0)
      throw new Contradiction(
        `its parts allow no ${keyword === "type" ? "type" : "value"} in common${at && ` for ${at}`}`,
      );
    return (keyword === "type" && shared.length === 1 ? shared[0] : shared) as Json;
  }
  if (keyword === "required" || keyword === "allOf") return [...new Set([...items(a), ...items(b)])];
  if (keyword === "properties" && isObject(a) && isObject(b)) {
    const fields = Object.entries({ ...a, ...b }).map(([name, field]) => {
      const other = dig(a, name);
      return [name, isObject(other) && isObject(field) ? both(other, field, `${at}/${name}`) : field];
    });
    return Object.fromEntries(fields);
  }
  if (keyword === "items" || keyword === "additionalProperties") {
    if (isObject(a) && isObject(b)) return both(a, b, `${at}/*`);
    return a === false || b === true ? a : b;
  }
  if (/^(min|exclusiveMin)/.test(keyword)) return Math.max(Number(a), Number(b));
  if (/^(max|exclusiveMax)/.test(keyword)) return Math.min(Number(a), Number(b));
  return keyword !== "x-repeats" && ANNOTATION.test(keyword) ? b : undefined;
}

function bothOfBranches(a: JsonObject, b: JsonObject, at: string): JsonObject {
  const [left = [], right = []] = [a, b].map((it) => branchesOf(it) ?? [split(it)[0]]);
  if (left.length * right.length > MOST_BRANCHES)
    throw new Error(`its parts combine into more than ${MOST_BRANCHES} alternatives`);
  const pairs = left.flatMap((one) =>
    right.flatMap((other): JsonObject[] => {
      try {
        return [both(one, other, at)];
      } catch (error) {
        if (error instanceof Contradiction) return [];
        throw error;
      }
    }),
  );
  if (pairs.length === 0)
    throw new Contradiction(`its parts have no alternative in common${at && ` for ${at}`}`);
  return { ...either(pairs, Boolean(a.oneOf ?? b.oneOf)), ...split(a)[1], ...split(b)[1] };
}

/** A schema's alternatives, with null as one of its own. */
function alternatives(schema: JsonObject, isExclusive: boolean): JsonObject[] {
  // Exactly one of several groups is not exactly one of all their members.
  const listed = schema.anyOf ?? (isExclusive ? schema.oneOf : undefined);
  if (listed) return listed as JsonObject[];
  const types = typesOf(schema);
  if (types.length < 2) return [schema];
  const values = schema.enum && { enum: items(schema.enum).filter((it) => it !== null) };
  return types.map((type) => (type === "null" ? NULL : { ...schema, ...(values || {}), type }));
}

/** The schema that any of these fits, or with `isExclusive`, exactly one. */
export function either(schemas: JsonObject[], isExclusive = false): JsonObject {
  const all = schemas.flatMap((it) => alternatives(it, isExclusive));
  if (!all.every(hasRules)) return {};
  const nulls = all.some(({ type }) => type === "null") ? [NULL] : [];
  const others = withListsJoined(all.filter(({ type }) => type !== "null"));
  const [only = NULL] = others;
  if (others.length + nulls.length === 1) return only;
  if (others.length === 1 && only.type)
    return {
      ...only,
      type: [only.type, "null"],
      ...(only.enum ? { enum: [...items(only.enum), null] } : {}),
    };
  const types = others.map(({ type }) => (type === "integer" ? "number" : type));
  const mayOverlap = others.length > 1 && (types.includes(undefined) || new Set(types).size < types.length);
  return { [isExclusive && mayOverlap ? "oneOf" : "anyOf"]: [...others, ...nulls] };
}

/** Alternatives that only list values of one type are one enum. */
function withListsJoined(branches: JsonObject[]): JsonObject[] {
  const isList = (it: JsonObject): boolean => Object.keys(split(it)[0]).sort().join() === "enum,type";
  return branches.flatMap((branch) => {
    const alike = isList(branch) ? branches.filter((it) => it.type === branch.type && isList(it)) : [branch];
    if (alike.length === 1) return [branch];
    const values = new Set(alike.flatMap((it) => items(it.enum)));
    return branch === alike[0] ? [{ type: branch.type, enum: [...values] }] : [];
  });
}
