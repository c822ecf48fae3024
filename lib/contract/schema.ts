import type { Json } from "../basics/json.ts";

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

/** The part of a dereferenced JSON Schema that we read, with the overlay's keywords (see docs/spec.md). */
export interface Schema {
  type?: JsonType | JsonType[];
  nullable?: boolean;
  enum?: Json[];
  const?: Json;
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
  items?: Schema;
  minItems?: number;
  maxItems?: number;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: boolean | Schema;
  oneOf?: Schema[];
  anyOf?: Schema[];
  allOf?: Schema[];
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
  return Array.isArray(schema.type) ? schema.type.map((type) => ({ ...schema, type })) : [schema];
}

/** A value's JSON type with its article, for messages. */
export function typeName(value: unknown): string {
  if (value === null) return "null";
  if (Array.isArray(value)) return "an array";
  return typeof value === "object" ? "an object" : `a ${typeof value}`;
}
