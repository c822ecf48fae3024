// Judges a value's fields, and words each breach with its place.

import { dig, type Json } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import { type Problem, problems } from "../../../lib/contract/validate.ts";
import { markAt } from "../../../lib/model/checks/mark.ts";
import { type Breach, placeInWords } from "../../../lib/model/checks/outcome.ts";
import { named } from "../../../lib/model/checks/quote.ts";

/** Where a value is: a JSON Pointer, or a part of an answer. */
type At = string | { path: string; pointer?: string; frame?: number };

/** A breach at the pointer `inner`, within the value that is at `at`. */
export function breachIn(at: At, inner: string, what: string, how?: Parameters<typeof markAt>[1]): Breach {
  const { path, pointer = path, frame } = typeof at === "string" ? { path: at } : at;
  const message = `${placeInWords(path + inner)} ${what}`;
  return { frame, path: path + inner, message, mark: markAt(pointer + inner, how) };
}

/** A value's problems of the given kinds. A field that is not documented may hold what nobody was meant to see. */
export function breachesOf(
  schema: Schema,
  value: Json | undefined,
  kinds: Problem["kind"][],
  at: At = "",
  keep: (problem: Problem) => boolean = () => true,
): Breach[] {
  return problems(schema, value)
    .filter((problem) => kinds.includes(problem.kind) && keep(problem))
    .map(({ path: inner, message, kind, keyword, expected, got }): Breach => {
      const breach = breachIn(at, inner, message, { required: kind === "invalid" });
      const { path = "" } = breach;
      const place = path ? named(path) : "a value";
      if (kind !== "invalid")
        return {
          ...breach,
          mistake: "undocumented",
          message: `the server sent the undocumented field ${place}`,
          expected: "only the documented fields",
          got: `also ${place}`,
        };
      if (keyword === "required")
        return { ...breach, mistake: "missing", expected: place, got: "nothing there" };
      if (keyword !== "type") return { ...breach, mistake: "wrong-value" };
      return { ...breach, mistake: "wrong-type", expected: `${place} of type ${expected}`, got };
    });
}

/** The same breaches, as warnings. */
export const softly = (breaches: Breach[]): Breach[] => breaches.map((it) => ({ ...it, soft: true }));

/** A breach for each field that the schema expects, without requiring it, and the value lacks. */
export function unexpectedGaps(schema: Schema, value: Json | undefined, at: At = ""): Breach[] {
  const lacking = (schema["x-expected"] ?? []).filter((name) => dig(value, name) === undefined);
  return lacking.map((name) => ({
    ...breachIn(at, `/${name}`, "is missing", { required: true }),
    mistake: "missing",
  }));
}

/** A breach for each of these fields that holds nothing but white space. */
export function blanks(value: Json | undefined, names: string[], at: At): Breach[] {
  const isBlank = (member: Json | undefined): boolean => typeof member === "string" && !member.trim();
  return names
    .filter((name) => isBlank(dig(value, name)))
    .map((name) => ({ ...breachIn(at, `/${name}`, "is blank"), mistake: "empty" }));
}

const UUID: Schema = { type: "string", format: "uuid" };

export function isUuid(value: Json | undefined): value is string {
  return problems(UUID, value).length === 0;
}
