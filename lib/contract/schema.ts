import type { Json, Path } from "../basics/json.ts";

export type JsonType = "null" | "boolean" | "integer" | "number" | "string" | "array" | "object";

/** How a tool shows in an answer, from the overlay's `x-tools`. */
export interface ToolFacts {
  /** A question that invites it. */
  question?: string;
  /** The kind of reference that only this tool yields. */
  reference?: string;
  /** Which half of a streamed call holds the payload. An `input` is a deliverable, and replaces the text. */
  carrier?: "input" | "output";
}

/**
 * The part of a JSON Schema that we read, with the overlay's keywords (see spec/overlay.yaml). A contract's schemas are in
 * one form, however the spec writes them:
 * - There is no `$ref`, `const` or `nullable`. A schema with `properties`, `items` or an `enum` has its `type`.
 * - `type` is one type, or one type and then `"null"`. In that case an `enum` ends with null.
 * - Other alternatives are an `anyOf`, or a `oneOf` if they can overlap and must not. No rule stands beside them.
 * - `allOf` is merged. It keeps only rules that are left to the validator, such as a second `pattern`.
 * - An integer's bounds are inclusive.
 */
export interface Schema {
  type?: JsonType | JsonType[];
  enum?: Json[];

  deprecated?: boolean;
  default?: Json;
  example?: Json;
  examples?: Json[];
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
  contentSchema?: Schema;
  "x-case-insensitive"?: boolean;
  "x-expected"?: string[];
  "x-kinds"?: string[];
  "x-length-limit"?: number;
  "x-near-misses"?: Json[];
  "x-reference"?: Schema;
  /** In place of a recursive $ref: the schema that it leads back to. */
  "x-repeats"?: () => Schema;
  "x-sample"?: Json;
  "x-sample-format"?: string;
  "x-tools"?: Record<string, ToolFacts>;
}

/** A schema's alternatives, each with one type: its `oneOf` or `anyOf` branches, or itself. */
export function branches(schema: Schema): Schema[] {
  const listed = schema.oneOf ?? schema.anyOf;
  if (listed) return listed.flatMap(branches);
  if (!Array.isArray(schema.type)) return [schema];
  const values = schema.enum && { enum: schema.enum.filter((value) => value !== null) };
  return schema.type.map((type) => (type === "null" ? { type } : { ...schema, ...values, type }));
}

/** The keywords that describe a value, and set no rule for it. */
export const ANNOTATION =
  /^(x-.*|description|summary|title|default|examples?|deprecated|readOnly|writeOnly|content(MediaType|Encoding))$/;
const HOLDS_SCHEMAS =
  /^((one|any|all)Of|not|if|then|else|contains|propertyNames|items|additionalProperties|prefixItems|unevaluated\w+|contentSchema|x-reference)$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas)$/;

/** A copy in which each schema directly inside this one is replaced. `change` is also given the path to it. */
export function mapSchemas(schema: Schema, change: (inner: Schema, path: Path) => Schema): Schema {
  const members = Object.entries(schema).map(([keyword, held]) => {
    if (HOLDS_NAMED_SCHEMAS.test(keyword)) {
      const named = Object.entries<Schema>(held).map(([name, it]) => [name, change(it, [keyword, name])]);
      return [keyword, Object.fromEntries(named)];
    }
    if (!HOLDS_SCHEMAS.test(keyword) || typeof held === "boolean") return [keyword, held];
    const isList = Array.isArray(held) && /Of$|^prefixItems$/.test(keyword);
    return [
      keyword,
      isList ? held.map((it, index) => change(it, [keyword, index])) : change(held, [keyword]),
    ];
  });
  return Object.fromEntries(members);
}

/** The schemas directly inside this one. */
export function schemasIn(schema: Schema): Schema[] {
  const found: Schema[] = [];
  mapSchemas(schema, (inner) => {
    found.push(inner);
    return inner;
  });
  return found;
}

/** A value's JSON type with its article, for messages. */
export function typeName(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "an array";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
