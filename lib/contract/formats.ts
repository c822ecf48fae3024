import { readFileSync } from "node:fs";
import type { Json } from "../basics/json.ts";
import { specFile } from "../system/package.ts";
import type { Schema } from "./schema.ts";
import { violations } from "./validate.ts";

/** Our own formats, each with a JSON Schema in spec/. */
type Format = "report" | "checklist" | "exchanges" | "client-protocol" | "config";

const loaded = new Map<string, Schema>();

/** A format's schema, or one of its named definitions. */
export function formatSchema(format: Format, definition?: string): Schema {
  const key = `${format}#${definition}`;
  if (!loaded.has(key)) {
    const schema = JSON.parse(readFileSync(specFile(`${format}.schema.json`), "utf8"));
    loaded.set(key, definition ? { ...schema.$defs[definition], $defs: schema.$defs } : schema);
  }
  return loaded.get(key) as Schema;
}

/** The first thing wrong with a value, in words. `at` is where the value stands in its file. */
export function firstViolation(schema: Schema, value: Json | undefined, at = ""): string | undefined {
  const [first] = violations(schema, value);
  return first && `${at + first.path || "it"} ${first.message}`;
}

/** The value, as the type that its schema describes. If it does not fit, throws `complaint` with the first reason. */
export function validated<T>(value: Json, schema: Schema, complaint: string, at = ""): T {
  const violation = firstViolation(schema, value, at);
  if (violation) throw new Error(`${complaint} (${violation})`);
  return value as T;
}
