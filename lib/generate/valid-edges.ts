import type { Json, JsonObject } from "../basics/json.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { violations } from "../contract/validate.ts";
import { deriveSeed, draw } from "./seed.ts";
import { AWKWARD_TEXTS, sample, shuffled, valid } from "./valid.ts";

/** Past this many optional fields, subsets would outgrow a run's budget. */
const MOST_SUBSETS = 32;

/** The valid values that a strict or careless validator is likeliest to refuse. */
function validEdges(schema: Schema): Json[] {
  return branches(schema)
    .flatMap(edgesOfBranch)
    .filter((value) => violations(schema, value).length === 0);
}

function edgesOfBranch(schema: Schema): Json[] {
  if (schema.enum) return schema["x-case-insensitive"] ? schema.enum.map(String).flatMap(cases) : schema.enum;
  if (schema.type === "boolean") return [true, false];
  if (schema.type === "array") {
    const each = validEdges(schema.items ?? {});
    const once = each.slice(0, 1);
    return [[], ...each.map((item) => [item]), each, [...once, ...once], [...each, ...each].reverse()];
  }
  if (schema.type === "string" && !schema.format && !schema["x-sample-format"]) {
    return [sample(schema), "?", ...AWKWARD_TEXTS, "A long history. ".repeat(100)];
  }
  return [sample(schema), schema.minimum, schema.maximum].filter((value) => value !== undefined);
}

function cases(word: string): string[] {
  const [lower, upper] = [word.toLowerCase(), word.toUpperCase()];
  return [upper, lower, upper.charAt(0) + lower.slice(1), lower.charAt(0) + upper.slice(1)];
}

/** A valid body, and those of its members that are the same on every run. */
export interface ValidCase {
  body: JsonObject;
  edges: JsonObject;
}

/**
 * Bodies that between them hold every subset of the optional fields and every edge of every field, each in a seeded
 * order. A field whose edges have all been used gets a random value. `fixed` members are in all of them.
 */
export function validEdgeBodies(schema: Schema, fixed: JsonObject, seed: number): ValidCase[] {
  const fields = Object.entries(schema.properties ?? {})
    .filter(([name]) => !(name in fixed))
    .map(([name, field]) => ({ name, field, edges: validEdges(field), used: 0 }));
  const required = fields.filter(({ name }) => schema.required?.includes(name));
  const optional = fields.filter((field) => !required.includes(field));
  const bodies: ValidCase[] = [];
  const add = (chosen: typeof fields): void => {
    const own = deriveSeed(seed, String(bodies.length));
    const edges = Object.fromEntries(chosen.map((it) => [it.name, it.edges[it.used++]]));
    const members = chosen.map(({ name, field, edges: [plain] }) => {
      const drawn = edges[name] === undefined ? draw(valid(field), deriveSeed(own, name)) : edges[name];
      return [name, violations(field, drawn).length === 0 ? drawn : plain];
    });
    bodies.push({ body: draw(shuffled({ ...Object.fromEntries(members), ...fixed }), own), edges });
  };

  for (let subset = 0; subset < Math.min(2 ** optional.length, MOST_SUBSETS); subset++) {
    add([...required, ...optional.filter((_, bit) => subset & (1 << bit))]);
  }
  while (fields.some(({ used, edges }) => used < edges.length)) add(fields);
  return bodies;
}
