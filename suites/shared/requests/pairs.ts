// Free requests that combine two problems, such as a wrong key and an invalid body. One problem alone cannot show which
// a server checks first, or how it treats a large body.

import { type JsonObject, setAt } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import type { Profile } from "../../../lib/model/api/terms.ts";
import type { Context, Outgoing } from "../../../lib/run/probe.ts";
import { plainBody } from "./v2-bodies.ts";

/** One thing that is wrong or large in a request. */
interface Oddity extends Partial<Pick<Outgoing, "purpose" | "key" | "mistake" | "noSuchThread">> {
  label: string;
  /** Fields of the body. An undefined one is left out. */
  fields?: JsonObject;
  /** Spoils the body's text. */
  spoil?(text: string): string;
}

/**
 * Requests with one oddity from each list. The one from `first` decides the expected response. The full profile sends
 * every pair. The others send each oddity at least once.
 */
function pairsOf(first: Oddity[], second: Oddity[], base: JsonObject, profile: Profile): Outgoing[] {
  const isInTurn = (a: number, b: number): boolean => a % second.length === b || b % first.length === a;
  return first.flatMap((one, a) =>
    second.flatMap((other, b): Outgoing[] => {
      if (profile !== "full" && !isInTurn(a, b)) return [];
      const { fields: _, spoil = String, purpose = "valid", ...intent } = { ...other, ...one };
      const body = { ...base, stream: (a + b) % 2 === 1, ...other.fields, ...one.fields };
      const label = `${one.label}, with ${other.label}`;
      // A large body is slow to write, so that waits until it is sent.
      return [
        {
          ...intent,
          purpose,
          label,
          get text() {
            return spoil(JSON.stringify(body));
          },
        },
      ];
    }),
  );
}

/** v2's pairs: those with a wrong key or none, and those with a large body. */
export function pairs(context: Context): Record<"keys" | "sizes", Outgoing[]> {
  const [base, limit] = [plainBody(context), context.contract.v2.questionLimit];
  const { profile } = context.scope;
  const path = ["metadata", "source"];
  const invalid: Oddity = {
    label: "metadata that lacks a field",
    fields: { metadata: setAt(base, path, undefined).metadata },
  };
  const overLong = (script: "latin" | "wide"): Oddity => ({
    label: `an over-long question${script === "wide" ? " in wide characters" : ""}`,
    // A streamed refusal would be paid for.
    fields: { question: longQuestion(limit + 1, script), stream: false },
  });
  const keys: Oddity[] = [
    { label: "a made-up key", purpose: "wrong-key", key: "wrong" },
    { label: "no key header", purpose: "missing-key", key: "none" },
  ];
  const wrong = [
    invalid,
    { label: "JSON cut short", spoil: (text: string) => text.slice(0, -1) },
    overLong("latin"),
  ];
  // A 400 proves that the body reached the API, and was not refused for its size.
  const large: Oddity[] = [
    { label: `a question of ${limit} wide characters`, fields: { question: longQuestion(limit, "wide") } },
    {
      label: `a context of ${limit / 2} wide characters`,
      fields: { context: longQuestion(limit / 2, "wide") },
    },
  ];
  const sized: Oddity = { ...invalid, purpose: "longest", mistake: { rule: "required", path } };

  const sizes = [
    ...pairsOf([sized], large, base, profile),
    ...pairsOf(
      [{ ...overLong("wide"), purpose: "too-long" }],
      [{ label: "an empty context", fields: { context: "" } }],
      base,
      profile,
    ),
  ];
  return { keys: pairsOf(keys, wrong, base, profile), sizes };
}
