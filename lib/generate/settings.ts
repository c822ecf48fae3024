import type { Json, JsonObject } from "../basics/json.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { sample } from "./valid.ts";

/**
 * The values of a field that are worth a paid answer: each of an enum or a flag, one number, and text that the spec
 * gives. Text that we made up could name something that does not exist, and a correct server would then refuse it.
 */
function valuesOf(schema: Schema): Json[] {
  return branches(schema).flatMap((branch): Json[] => {
    if (branch.enum) return branch.enum;
    if (branch.type === "boolean") return [true, false];
    if (branch.type === "array") return valuesOf(branch.items ?? {}).map((value) => [value]);
    if (branch.type === "object") {
      const plain = sample(branch) as JsonObject;
      const members = Object.entries(branch.properties ?? {});
      return members.flatMap(([name, member]) =>
        valuesOf(member).map((value) => ({ ...plain, [name]: value })),
      );
    }
    const given = branch["x-sample"] ?? branch.example ?? branch.examples?.[0] ?? branch.default;
    if (given !== undefined) return [given];
    return branch.type === "integer" || branch.type === "number" ? [sample(branch)] : [];
  });
}

/** A request's fields, other than those that are `taken`, each with its values. Undefined leaves an optional one out. */
export function settingsOf(request: Schema, taken: string[]): Record<string, (Json | undefined)[]> {
  const fields = Object.entries(request.properties ?? {}).filter(([name]) => !taken.includes(name));
  return Object.fromEntries(
    fields.flatMap(([name, field]) => {
      const values = valuesOf(field);
      return values.length > 0
        ? [[name, request.required?.includes(name) ? values : [...values, undefined]]]
        : [];
    }),
  );
}
