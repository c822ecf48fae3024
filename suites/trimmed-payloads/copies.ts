// Finds a payload's untrimmed original elsewhere in an answer.

import { isDeepStrictEqual } from "node:util";
import { dig, isObject, type Json, type Path, parseJson, pointer } from "../../lib/basics/json.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { isDelta } from "../../lib/wire/deltas.ts";
import { breachesOf } from "../shared/subjects/fields.ts";
import type { Payload } from "../shared/subjects/tools.ts";

/** Every value inside this one, with its path. JSON in a string counts as that string's value. */
function* within(value: Json | undefined, path: Path = []): Generator<[Json | undefined, Path]> {
  const inner =
    typeof value === "string" && /^[[{]/.test(value) && path.length < 20 ? parseJson(value) : value;
  yield [inner, path];
  if (typeof inner !== "object" || inner === null || path.length >= 20) return;
  for (const [step, member] of Object.entries(inner)) yield* within(member, [...path, step]);
}

/** A copy has the payload's values in all the required fields, and some field that the payload may not have. */
export function fullerCopies({ answer, facts, value }: Payload, all: Payload[]): Breach[] {
  const { payload: schema = {} } = facts;
  const names = schema.required ?? [];
  const isCopy = (other: Json | undefined): boolean =>
    names.some((name) => dig(value, name) != null) &&
    isObject(other) &&
    names.every((name) => isDeepStrictEqual(other[name], dig(value, name))) &&
    breachesOf(schema, other, ["forbidden", "undocumented"]).length > 0;
  const holders = answer.stream
    ? answer.frames.filter((it) => !isDelta(it))
    : [{ json: answer.json, number: undefined }];

  return holders.flatMap(({ json, number: frame }) => {
    // Another check judges the payloads themselves, and a call's input is the model's own.
    const isJudged = (path: Path): boolean =>
      path[0] === "input" ||
      all.some((it) => it.frame === frame && pointer(path).startsWith(it.pointer ?? it.path));
    const [, path] = [...within(json)].find(([other, at]) => isCopy(other) && !isJudged(at)) ?? [];
    if (!path) return [];
    const place = pointer(path.slice(0, 1));
    return {
      mistake: "undocumented",
      frame,
      path: place,
      mark: markAt(frame ? place : pointer(path)),
      message: `${place ? `the field ${named(place)}` : "the frame"} holds an untrimmed copy of the payload, with undocumented fields`,
    };
  });
}
