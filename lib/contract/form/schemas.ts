// Brings schemas to the one form, which the `Schema` type describes.

import { dig, isObject, items, type Json, type JsonObject, pathOf, pointer } from "../../basics/json.ts";
import { memoize } from "../../basics/memoize.ts";
import { messageOf } from "../../basics/setup-error.ts";
import { mapSchemas, type Schema, schemasIn, typeName } from "../schema.ts";
import { regExpOf } from "../validate.ts";
import { both, either, hasRules, NULL, split, typesOf } from "./combine.ts";

/** With every $ref written out: the most values in one schema, and the most levels. */
const MOST = { values: 20_000, levels: 300 };

const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];
const KINDS: [keywords: RegExp, kind: string][] = [
  [/^(required|enum|(one|any|all)Of|prefixItems)$/, "an array"],
  [/^(properties|patternProperties|dependent(Schemas|Required))$/, "an object"],
  [/^((min|max)(imum|Length|Items|Properties|Contains)|multipleOf)$/, "a number"],
  [/^(pattern|format|\$ref)$/, "a string"],
];
/** These say nothing about a value. */
const IDLE = /^(\$(id|schema|anchor|defs|comment)|id|definitions|discriminator|xml|externalDocs)$/;

/** Why a part of a spec cannot be brought to the one form. The message begins with its place. */
export class FormError extends Error {
  constructor(at: string, cause: string) {
    super(`at ${at.replaceAll("~1", "/").replace("paths//", "paths/")}, ${cause}`);
  }
}

/** What a $ref points to. */
export function targetOf(document: JsonObject, ref: string, at: string): Json {
  if (!ref.startsWith("#"))
    throw new FormError(at, `it has a $ref to another file or a URL (${ref}). Bundle it into one file`);
  const path = pathOf(
    ref.replace(/(%[\da-f]{2})+/gi, (it) => Buffer.from(it.replaceAll("%", ""), "hex").toString()),
  );
  const target = path.length > 0 ? dig(document, ...path) : undefined;
  if (target === undefined) throw new FormError(at, `the $ref to ${ref} leads nowhere`);
  return target;
}

/** How many values it takes to fill every field, and to reach each minimum size. */
const sizeOf: (schema: Schema) => number = memoize((schema) => {
  const inner = schemasIn(schema).reduce((sum, it) => sum + sizeOf(it), 0);
  return (1 + inner) * (schema.minItems || 1) + (schema.minLength ?? 0) / 100;
});

/**
 * Returns the function that forms a schema of this document, given its place. Each schema is formed once and then
 * shared, so the work grows with the document as written.
 */
export function schemaFormer(document: JsonObject): (node: Json | undefined, at: string) => JsonObject {
  const done = new Map<Json, JsonObject>();
  /** The schemas being formed, each with how deep in a value it applies. */
  const open = new Map<Json, number>();

  function form(node: Json | undefined, at: string, depth: number): JsonObject {
    if (typeof node === "boolean") return node ? {} : { not: {} };
    if (!isObject(node)) throw new FormError(at, `there is ${typeName(node)} in place of a schema`);
    const known = done.get(node);
    if (known) return known;
    if (open.get(node) === depth) throw new FormError(at, "the schema is defined only by itself");
    if (open.has(node)) return { "x-repeats": () => done.get(node) ?? {} } as Schema as JsonObject;
    try {
      if (open.set(node, depth).size > MOST.levels)
        throw new Error(
          `with its $refs written out, it nests more than ${MOST.levels} levels deep. Flatten it`,
        );
      const schema = combined(node, at, depth);
      if (sizeOf(schema) > MOST.values)
        throw new Error(
          `it has more than ${MOST.values} values with its $refs and minimum sizes written out. Simplify it with an --overlay`,
        );
      done.set(node, schema);
      return schema;
    } catch (error) {
      throw error instanceof FormError ? error : new FormError(at, messageOf(error));
    } finally {
      open.delete(node);
    }
  }

  function combined(node: JsonObject, at: string, depth: number): JsonObject {
    requireSound(node);
    const { $ref, allOf, anyOf, oneOf, nullable: _, ...own } = node;
    const listed = (keyword: string): JsonObject[] =>
      items(node[keyword]).map((it, index) =>
        // OpenAPI 3.0 has no type for null, so generators write this alternative.
        keyword !== "allOf" && onlyAddsNull(it) && !dig(it, "type")
          ? NULL
          : form(it, `${at}/${keyword}/${index}`, depth),
      );
    const parts = [
      ...(typeof $ref === "string" ? [form(targetOf(document, $ref, at), $ref, depth)] : []),
      ...listed("allOf"),
      ...(anyOf ? [union(listed("anyOf"), false)] : []),
      ...(oneOf ? [union(listed("oneOf"), true)] : []),
    ];
    if (Object.keys(own).length > 0) {
      const inner = mapSchemas(respelt(own), (it, path) => form(it as Json, at + pointer(path), depth + 1));
      parts.push(typed(inner as JsonObject));
    }
    const whole = tidied(parts.length > 0 ? parts.reduce((a, b) => both(a, b)) : {});
    const addsNull = items(allOf).some((it) => dig(it, "$ref")) && items(allOf).some(onlyAddsNull);
    if (!(saysNull(node) || addsNull) || !hasRules(whole)) return whole;
    const [rules, notes] = split(whole);
    return { ...either([rules, NULL], "oneOf" in rules), ...notes };
  }

  return (node, at) => form(node, at, 0);
}

function requireSound(node: JsonObject): void {
  for (const [keyword, value] of Object.entries(node)) {
    const [, kind] = KINDS.find(([keywords]) => keywords.test(keyword)) ?? [];
    if (kind && typeName(value) !== kind) throw new Error(`${keyword} is ${typeName(value)}, not ${kind}`);
    if (/^(enum|(one|any)Of)$/.test(keyword) && items(value).length === 0)
      throw new Error(`${keyword} is empty`);
  }
  const unknown = typesOf(node).find((type) => !TYPES.includes(type as string));
  if (unknown !== undefined)
    throw new Error(
      `${JSON.stringify(unknown)} is not a type. The types are ${TYPES.map((it) => `"${it}"`).join(", ")}`,
    );
  for (const pattern of [node.pattern ?? [], Object.keys(node.patternProperties ?? {})].flat())
    regExpOf(String(pattern));
}

/** Beside a $ref, an allOf or an enum, "or null" is meant for the whole, whatever those allow. */
function saysNull(node: JsonObject): boolean {
  return node.nullable === true || (typesOf(node).length > 1 && typesOf(node).includes("null"));
}

function onlyAddsNull(node: Json): boolean {
  if (!isObject(node)) return false;
  const { type: _, nullable: __, ...rest } = node;
  return saysNull(node) && !hasRules(rest);
}

/** Alternatives that only add conditions, such as which fields are required, are left to the validator. */
function union(branches: JsonObject[], isExclusive: boolean): JsonObject {
  const isCondition = (it: JsonObject): boolean => !(it.type ?? it.anyOf ?? it.oneOf ?? it["x-repeats"]);
  if (!branches.every(isCondition)) return either(branches, isExclusive);
  return { allOf: [{ [isExclusive ? "oneOf" : "anyOf"]: branches }] };
}

/** One spelling for each keyword that has several. */
function respelt(own: JsonObject): Schema {
  const { const: only, unevaluatedProperties: others, ...rest } = own;
  const schema = Object.fromEntries(Object.entries(rest).filter(([keyword]) => !IDLE.test(keyword)));
  if (only !== undefined) schema.enum = [only];
  if (others !== undefined) schema.additionalProperties ??= others;
  if (isObject(schema.additionalProperties) && !hasRules(schema.additionalProperties))
    schema.additionalProperties = true;
  if (items(schema.required).length === 0) delete schema.required;
  // OpenAPI 3.0 makes a bound exclusive with a flag.
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (typeof schema[flag] !== "boolean") continue;
    if (schema[flag] && bound in schema) {
      schema[flag] = schema[bound];
      delete schema[bound];
    } else delete schema[flag];
  }
  return schema;
}

function typeOf(value: Json): string {
  return Number.isInteger(value) ? "integer" : typeName(value).replace(/^an? /, "");
}

/** States the type that the other keywords imply, and makes an alternative of each type but null. */
function typed(schema: JsonObject): JsonObject {
  const [rules, notes] = split(schema);
  const values = items(schema.enum);
  const kinds = new Set(values.map(typeOf));
  const kindOf = (value: Json): string =>
    typeOf(value) === "integer" && kinds.has("number") ? "number" : typeOf(value);
  const implied = schema.properties ? ["object"] : schema.items ? ["array"] : [];
  const types =
    values.length > 0 ? [...new Set(values.map(kindOf))] : schema.type ? typesOf(schema) : implied;
  const branches = types.map((type) => {
    if (type === "null") return NULL;
    return { ...rules, type, ...(schema.enum ? { enum: values.filter((it) => kindOf(it) === type) } : {}) };
  });
  return branches.length > 0 ? { ...either(branches), ...notes } : schema;
}

/** Between whole numbers, an exclusive bound is the next inclusive one. */
function tidied(schema: JsonObject): JsonObject {
  const { exclusiveMinimum: above, exclusiveMaximum: below, ...rest } = schema;
  if (!typesOf(schema).includes("integer") || (above ?? below) === undefined) return schema;
  if (typeof above === "number")
    rest.minimum = Math.max(Math.floor(above) + 1, Number(rest.minimum ?? -Infinity));
  if (typeof below === "number")
    rest.maximum = Math.min(Math.ceil(below) - 1, Number(rest.maximum ?? Infinity));
  return rest;
}
