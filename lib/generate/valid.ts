import fc from "fast-check";
import type { Json, JsonObject } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { violations } from "../contract/validate.ts";
import { textsMatching } from "./pattern.ts";

/** Scripts, spacing and characters that escaping or normalising would change. */
export const AWKWARD_TEXTS = [
  "fièvre ≥38 °C",
  "高血压的治疗",
  "ما هو العلاج",
  "доза 💊",
  "Cafe\u0301 ﬁn",
  '"quoted" \\ $NAME `x` it\'s',
  "<b>a&b</b> 5%",
  " two\nlines\t",
  "null",
];

/** Never blank, since the documents are silent on blank strings. */
export const text: fc.Arbitrary<string> = fc
  .oneof(fc.string({ minLength: 1, maxLength: 24 }), fc.constantFrom(...AWKWARD_TEXTS), graphemes())
  .filter((value) => value.trim() !== "");

function graphemes(): fc.Arbitrary<string> {
  // Our own ranges: fast-check's grapheme unit takes long to build, and includes controls that stores reject.
  const ranges = [0xc0, 0x391, 0x5d0, 0x905, 0x3042, 0x4e00, 0x1f600].map((min) =>
    fc.integer({ min, max: min + 16 }),
  );
  return fc.array(fc.oneof(...ranges), { minLength: 1 }).map((points) => String.fromCodePoint(...points));
}

/** A field name that no document uses and that JavaScript does not reorder. */
export const strangeName: fc.Arbitrary<string> = fc
  .string({ unit: fc.constantFrom(..."abcdefghijklmnopqrstuvwxyzXYZ_"), minLength: 4, maxLength: 10 })
  .map((name) => `q${name}z`);

/** Any JSON that survives being parsed and written again. */
export const anyJson: fc.Arbitrary<Json> = fc.letrec<{ value: Json }>((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.oneof(text, fc.integer(), fc.constantFrom<Json>(null, true, false, 0, 1.5, "")),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.dictionary(strangeName, tie("value"), { maxKeys: 3, noNullPrototype: true }),
  ),
})).value;

const formats: Record<string, fc.Arbitrary<string>> = {
  uuid: fc.uuid({ version: 4 }),
  "date-time": fc
    .tuple(fc.integer({ min: 1.6e9, max: 1.8e9 }), fc.constantFrom("Z", ".000Z", ".25Z"))
    .map(([seconds, tail]) => new Date(seconds * 1000).toISOString().replace(".000Z", tail)),
  date: fc.constant("2026-01-05"),
  email: fc.constant("someone@partner.example"),
  uri: fc.constant("https://partner.example/"),
};

/** Values that the schema accepts, with object members in any order. */
export const valid: (schema: Schema) => fc.Arbitrary<Json> = memoize((schema) =>
  fc.oneof(...branches(schema).map(validBranch)),
);

function validBranch(schema: Schema): fc.Arbitrary<Json> {
  if (schema.enum) {
    const listed = fc.constantFrom(...schema.enum);
    return schema["x-case-insensitive"] ? fc.mixedCase(listed.map(String)) : listed;
  }
  switch (schema.type) {
    case "null":
      return fc.constant(null);
    case "boolean":
      return fc.boolean();
    case "integer":
    case "number":
      return numbers(schema);
    case "array":
      return fc.array(valid(schema.items ?? {}), {
        minLength: schema.minItems ?? 0,
        maxLength: schema.maxItems ?? (schema.minItems ?? 0) + 5,
      });
    case "object":
      return objects(schema);
    default:
      return strings(schema);
  }
}

/** Whole numbers, where the bounds leave room for one. */
function numbers(schema: Schema): fc.Arbitrary<number> {
  const { multipleOf: step = 1, exclusiveMinimum: above, exclusiveMaximum: below } = schema;
  const high = schema.maximum ?? below ?? Infinity;
  const low = schema.minimum ?? above ?? Math.min(1, below === undefined ? high : high - 1);
  const min = above === undefined ? Math.ceil(low / step) : Math.floor(low / step) + 1;
  const max = Math.min(
    below === undefined ? Math.floor(high / step) : Math.ceil(high / step) - 1,
    min + 1000,
  );
  return min > max ? fc.constant((low + high) / 2) : fc.integer({ min, max }).map((times) => times * step);
}

function strings(schema: Schema): fc.Arbitrary<string> {
  const format = formats[schema["x-sample-format"] ?? schema.format ?? ""];
  if (format) return format;
  if (schema.pattern || violations(schema, "text").some(({ keyword }) => keyword === "format"))
    return textsMatching(schema);
  const { minLength = 0, maxLength } = schema;
  return text.map((value) =>
    [...value, ..."x".repeat(Math.max(0, minLength - 1))].slice(0, maxLength).join(""),
  );
}

function objects({ properties = {}, required = [], additionalProperties }: Schema): fc.Arbitrary<JsonObject> {
  const fields = Object.fromEntries(Object.entries(properties).map(([name, field]) => [name, valid(field)]));
  const extras = fc.dictionary(strangeName, anyJson, { maxKeys: additionalProperties === true ? 3 : 0 });
  return fc
    .tuple(fc.record(fields, { requiredKeys: required }), extras)
    .chain(([known, extra]) => shuffled({ ...known, ...extra }));
}

export function shuffled(value: JsonObject): fc.Arbitrary<JsonObject> {
  const members = Object.entries(value);
  return fc.shuffledSubarray(members, { minLength: members.length }).map(Object.fromEntries);
}

/** Like `valid`, but also filtered by the validator, for schemas with keywords that the generator does not read. */
export function validBodies(schema: Schema): fc.Arbitrary<JsonObject> {
  let misses = 0;
  return valid(schema).filter((body): body is JsonObject => {
    const [violation] = violations(schema, body);
    misses = violation ? misses + 1 : 0;
    if (misses > 1000)
      throw new Error(`no valid request can be generated: ${violation?.path} ${violation?.message}`);
    return !violation;
  });
}

/** The plainest valid value: required members only, and the same on every run. */
export function sample(schema: Schema): Json {
  const [first = schema] = branches(schema);
  const given = schema["x-sample"] ?? first.enum?.[0];
  if (given !== undefined) return given;
  if (first.type === "object") {
    return Object.fromEntries(
      (first.required ?? []).map((name) => [name, sample(first.properties?.[name] ?? {})]),
    );
  }
  if (first.type === "array")
    return Array.from({ length: first.minItems ?? 1 }, () => sample(first.items ?? {}));
  const free =
    first.type === "string" && !first["x-sample-format"] && violations(first, "conformance").length === 0;
  return free ? "conformance" : (fc.sample(validBranch(first), { seed: 1, numRuns: 1 })[0] ?? null);
}
