import { longQuestion } from "../../../lib/generate/long-question.ts";
import { setAt } from "../../../lib/model/json.ts";
import { sending, type Topic } from "../../../lib/run/probe.ts";
import { type Oddity, pairsOf } from "../../common/requests/pairs.ts";
import { plainBody } from "../bodies.ts";

export const pairs: Topic = (context) => {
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
  const later = { round: "variations" } as const;
  const sizes = [
    ...pairsOf([sized], large, base, profile),
    ...pairsOf(
      [{ ...overLong("wide"), purpose: "too-long" }],
      [{ label: "an empty context", fields: { context: "" } }],
      base,
      profile,
    ),
  ];
  return {
    probes: [
      sending("v2.auth.wrong-key-pairs", pairsOf(keys, wrong, base, profile), later),
      sending("v2.limits.pairs", sizes, later),
    ],
  };
};
