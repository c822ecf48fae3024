import fc from "fast-check";
import { dig, isObject, type Json, type JsonObject, type Path, pointer, setAt } from "../basics/json.ts";
import { capitalized } from "../basics/text.ts";
import { branches, type Schema, typeName } from "../contract/schema.ts";
import { violations } from "../contract/validate.ts";
import type { Mistake } from "../model/runs/exchange.ts";
import { anyJson, sample, shuffled, strangeName, text, valid } from "./valid.ts";

/** A body with exactly one mistake. */
export interface InvalidCase {
  body: Json;
  mistake: Mistake;
}

export function describeMistake({ rule, path, value }: Mistake): string {
  const where = pointer(path) || "the body";
  if (rule === "required") return `${where} left out`;
  if (rule === "unknown-field") return `the unknown field ${where}`;
  const shown = JSON.stringify(value) ?? "";
  return `${where} as ${shown.length > 40 ? typeName(value) : shown}`;
}

const breaksOneRule = (schema: Schema, body: Json): boolean => violations(schema, body).length === 1;

/**
 * The fixed invalid cases: every member at every depth with each wrong type, look-alike and near miss, every required
 * member left out, and each position in a list. Each adds only the member concerned to `base`, so it is minimal.
 */
export function invalidEdges(schema: Schema, base: JsonObject, randomName: string): InvalidCase[] {
  const cases = [...edgesAt(schema, base, [], randomName)].filter(({ body }) => breaksOneRule(schema, body));
  return [...new Map(cases.map((found) => [JSON.stringify(found.body), found])).values()];
}

function* edgesAt(schema: Schema, root: Json, path: Path, randomName: string): Generator<InvalidCase> {
  const wrong = (mistake: Mistake): InvalidCase => ({
    body: setAt(root, mistake.path, mistake.value) ?? null,
    mistake,
  });
  for (const branch of branches(schema)) {
    for (const value of wrongValues(branch)) yield wrong({ rule: "value", path, value });
    if (branch.enum) yield wrong({ rule: "value", path, value: randomName, random: true });
  }
  for (const value of wrongTypes(schema)) yield wrong({ rule: "type", path, value });

  for (const branch of branches(schema)) {
    if (branch.type === "array" && branch.items) yield* edgesInList(branch, root, path, randomName);
    if (branch.type !== "object") continue;
    if (branch.additionalProperties === false) {
      yield wrong({ rule: "unknown-field", path: [...path, randomName], value: "x", random: true });
      for (const [name, value] of (branch["x-near-misses"] ?? []).flatMap((miss) =>
        Object.entries(miss ?? {}),
      )) {
        if (!Object.hasOwn(branch.properties ?? {}, name)) {
          yield wrong({ rule: "unknown-field", path: [...path, name], value });
        }
      }
    }
    for (const name of branch.required ?? []) yield wrong({ rule: "required", path: [...path, name] });
    const holder = isObject(dig(root, ...path)) ? root : (setAt(root, path, sample(branch)) ?? null);
    for (const [name, field] of Object.entries(branch.properties ?? {})) {
      yield* edgesAt(field, holder, [...path, name], randomName);
    }
  }
}

/** A list this long shows a server that validates only the first or the last few items. */
const LONG_LIST = 12;

/** Each wrong item alone, then the first wrong value at each place among right ones, in a short list and a long one. */
function* edgesInList(
  { items: item = {}, maxItems = LONG_LIST }: Schema,
  root: Json,
  path: Path,
  randomName: string,
): Generator<InvalidCase> {
  const inList = (length: number, position: number): InvalidCase[] => {
    const list = Array.from({ length }, () => sample(item));
    return [...edgesAt(item, setAt(root, path, list) ?? null, [...path, position], randomName)];
  };
  yield* inList(1, 0);
  const long = Math.min(LONG_LIST, maxItems);
  for (const [length, position] of [
    [long, 0],
    [3, 1],
    [3, 2],
    [long, long - 1],
  ] as const) {
    const cases = inList(length, position);
    yield* cases.filter(({ mistake }) => mistake.rule === "value").slice(0, 1);
    if (!item.enum || position !== 2) continue;
    yield* cases.filter(({ mistake }) => mistake.rule === "type").slice(0, 1);
    yield* cases.filter(({ mistake }) => mistake.random);
  }
}

/** One value of each other JSON type, preferring those that a coercing validator would take for the real thing. */
function wrongTypes(schema: Schema): Json[] {
  const types = branches(schema).map((branch) => branch.type);
  const right = sample(schema);
  const values: Json[] = [null, 1, true, "text", [right], {}];
  if (types.includes("boolean")) values.splice(3, 1, "true", "false", 0);
  if (types.includes("integer")) values.push(1.5, String(right));
  if (Array.isArray(right)) values.splice(3, 1, typeof right[0] === "string" ? right[0] : "text");
  // A falsy wrong value slips past `if (field)` guards.
  if (Array.isArray(right) || schema.format) values.push("", false);
  return values.filter((value) => !types.some((type) => fits(type, value)));
}

function fits(type: Schema["type"], value: Json): boolean {
  if (type === "integer") return Number.isInteger(value);
  return type === undefined || typeName(value).endsWith(String(type));
}

function wrongValues(schema: Schema): Json[] {
  const values: Json[] = schema.type === "object" ? [] : [...(schema["x-near-misses"] ?? [])];
  if (schema.enum) {
    const words = schema.enum.map(String);
    values.push("", ...words.slice(0, 1).map(capitalized), ...words.map((word) => word.toLowerCase()));
  }
  if (schema.format || schema.pattern) {
    const right = String(sample(schema));
    values.push("thread-1", "", right.slice(0, -1), `${right}0`, `g${right.slice(1)}`, `x${right}`);
  }
  if (schema.minLength) values.push("x".repeat(schema.minLength - 1));
  if (schema.maxLength !== undefined && schema.maxLength < 10_000)
    values.push("x".repeat(schema.maxLength + 1));
  if (schema.minimum !== undefined) values.push(schema.minimum - 1);
  if (schema.maximum !== undefined) values.push(schema.maximum + 1);
  if (schema.minItems) values.push([]);
  if (schema.maxItems && schema.maxItems < 1000)
    values.push(Array.from({ length: schema.maxItems + 1 }, () => sample(schema.items ?? {})));
  return values;
}

/** An edge's mistake in bodies whose every other part is random. A list keeps its length, and the mistake its place. */
export function withMistake(schema: Schema, { body, mistake }: InvalidCase): fc.Arbitrary<Json> {
  function around(
    here: Schema,
    edge: Json | undefined,
    [step, ...rest]: Path,
  ): fc.Arbitrary<Json | undefined> {
    if (step === undefined) return fc.constant(edge);
    const holder = branches(here).find(({ type }) => fits(type, edge ?? null)) ?? here;
    const { items = {}, properties = {} } = holder;
    if (Array.isArray(edge))
      return fc.tuple(
        ...edge.map((item, at) => (at === step ? around(items, item, rest) : valid(items))),
      ) as fc.Arbitrary<Json>;
    const member = around((Object.hasOwn(properties, step) && properties[step]) || {}, dig(edge, step), rest);
    return fc
      .tuple(valid(holder).filter(isObject), member)
      .chain(([others, value]) => shuffled(setAt(others, [step], value)));
  }
  // A keyword that the generator does not read can make every random body wrong in a second way.
  return around(schema, body, mistake.path).map((it = null) => (breaksOneRule(schema, it) ? it : body));
}

/** A random valid body, and the same body with one random mistake. */
export function invalidCases(
  schema: Schema,
  twins: fc.Arbitrary<JsonObject>,
): fc.Arbitrary<InvalidCase & { twin: JsonObject }> {
  return twins.chain((twin) =>
    fc
      .oneof(...mistakesAt(schema, twin, []))
      .map((mistake) => ({ twin, mistake, body: setAt(twin, mistake.path, mistake.value) ?? null }))
      .filter(({ body }) => breaksOneRule(schema, body)),
  );
}

function mistakesAt(schema: Schema, here: Json | undefined, path: Path): fc.Arbitrary<Mistake>[] {
  const found: fc.Arbitrary<Mistake>[] = [];
  const types = branches(schema).map((branch) => branch.type);
  if (path.length > 0 && wrongTypes(schema).length > 0) {
    const others = anyJson.filter((value) => !types.some((type) => fits(type, value)));
    found.push(others.map((value) => ({ rule: "type", path, value, random: true })));
  }
  for (const branch of branches(schema)) {
    if (branch.enum || branch.format) {
      // At least four characters, because the documents do not say whether a letter that case-folds to a listed value
      // is accepted.
      const words = fc.oneof(
        strangeName,
        text.filter((word) => word.trim().length > 3),
      );
      found.push(words.map((value) => ({ rule: "value", path, value, random: true })));
    }
    if (Array.isArray(here) && branch.items) {
      for (const [index, item] of here.entries())
        found.push(...mistakesAt(branch.items, item, [...path, index]));
    }
    if (!isObject(here) || branch.type !== "object") continue;
    if (branch.additionalProperties === false) {
      const members = fc.tuple(strangeName, anyJson);
      found.push(
        members.map(([name, value]) => ({
          rule: "unknown-field",
          path: [...path, name],
          value,
          random: true,
        })),
      );
    }
    for (const name of branch.required ?? [])
      found.push(fc.constant({ rule: "required", path: [...path, name] }));
    for (const [name, field] of Object.entries(branch.properties ?? {})) {
      found.push(...mistakesAt(field, dig(here, name), [...path, name]));
    }
  }
  return found;
}
