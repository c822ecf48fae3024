// Free requests that combine two problems, such as a wrong key and an invalid body. One problem alone cannot show which
// a server checks first, or how it treats a large body.

import { type JsonObject, setAt } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import type { Context, Outgoing } from "../../../lib/run/probe.ts";
import { plainBody } from "./bodies.ts";

/** One thing that is wrong or large in a request. */
interface Oddity {
  label: string;
  /** Fields of the body. An undefined one is left out. */
  fields?: JsonObject;
  /** Spoils the body's text. */
  spoil?(text: string): string;
}

/** An oddity that decides the expected response. */
type Decisive = Oddity & Pick<Outgoing, "purpose" | "key" | "mistake">;

/** A request with both oddities. Neighbours by `place` go in different lanes. */
function pair(base: JsonObject, { fields, ...intent }: Decisive, other: Oddity, place: number): Outgoing {
  const body = { ...base, stream: place % 2 === 1, ...other.fields, ...fields };
  const { spoil = String } = other;
  return {
    ...intent,
    label: `${intent.label}, with ${other.label}`,
    // A large body is slow to write, so that waits until it is sent.
    get text() {
      return spoil(JSON.stringify(body));
    },
  };
}

/**
 * v2's pairs: those with a wrong key or none, and those with a large body. The full profile sends every pair. The others
 * send each oddity at least once.
 */
export function pairs(context: Context): Record<"keys" | "sizes", Outgoing[]> {
  const [base, limit] = [plainBody(context, "v2"), context.contract.v2.questionLimit];
  const path = ["metadata", "source"];
  const invalid: Oddity = {
    label: "metadata that lacks a field",
    fields: { metadata: setAt(base, path, undefined).metadata },
  };
  const overLong = (script: "latin" | "wide"): Oddity => ({
    label: `an over-long question${script === "wide" ? " in wide characters" : ""}`,
    fields: { question: longQuestion(limit + 1, script), stream: false },
  });
  const keys: Decisive[] = [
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
  const sized: Decisive = { ...invalid, purpose: "longest", mistake: { rule: "required", path } };
  const emptyContext = { label: "an empty context", fields: { context: "" } };
  const isSent = (a: number, b: number): boolean => context.scope.profile === "full" || b % keys.length === a;

  return {
    keys: keys.flatMap((key, a) =>
      wrong.flatMap((it, b) => (isSent(a, b) ? pair(base, key, it, a + b) : [])),
    ),
    sizes: [
      ...large.map((it, at) => pair(base, sized, it, at)),
      pair(base, { ...overLong("wide"), purpose: "too-long" }, emptyContext, 0),
    ],
  };
}
