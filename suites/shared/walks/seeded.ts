import fc from "fast-check";
import type { JsonObject } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { LANES, type Lane, type Profile } from "../../../lib/model/api/terms.ts";
import type { Context } from "../../../lib/run/probe.ts";
import { type Ask, type Reject, rejection, type Step, type Visit } from "./steps.ts";

/** How many walks each profile may add, budget allowing. Each pays for two answers. */
const SEEDED: Partial<Record<Profile, number>> = { standard: 1, full: 4 };

/** v3 states no limits, so without --question-limit and --max-turns these are only guesses. */
export const GUESS = { characters: 1_000_000, turns: 10 };

function invalid(lane: Lane, about: string, mistake: Reject["mistake"], fields: JsonObject): Reject {
  return rejection(lane, "invalid", about, { mistake, fields });
}

/**
 * A follow-up for each documented rejection that costs nothing. With `guess`, an over-long question is sent even if the
 * limit is unknown, and may then be paid for.
 */
export function rejections({ scope }: Context, guess = false): Reject[] {
  const limit = scope.questionLimit ?? GUESS.characters - 1;
  const lanes = scope.questionLimit === undefined ? LANES.slice(0, Number(guess)) : LANES;
  return [
    invalid("streamed", "an unknown field", { rule: "unknown-field", path: ["history"] }, { history: [] }),
    invalid("json", "an unknown tool", { rule: "value", path: ["tools", 0] }, { tools: ["noSuchTool"] }),
    rejection("streamed", "wrong-key", "a made-up key", { key: "wrong" }),
    ...lanes.map((lane) =>
      rejection(lane, "too-long", "an over-long question", { fields: { question: longQuestion(limit + 1) } }),
    ),
  ];
}

/** Two questions, with any free steps during and between them. */
function arbitraryWalk(context: Context): fc.Arbitrary<Step[]> {
  const ids = context.contract.v3.tools.map(({ id }) => id);
  const textual = context.contract.v3.tools.filter((tool) => !tool.mayReplaceText).map(({ id }) => id);
  const lane = fc.constantFrom(...LANES);
  const visit = (kind: "interrupt" | "stranger"): fc.Arbitrary<Visit> =>
    lane.map((it) => ({ do: kind, lane: it }));
  const between = fc.oneof<fc.Arbitrary<Visit>[]>(
    visit("stranger"),
    fc.constantFrom(...rejections(context)),
    fc.constantFrom("the owner", "another partner").map((as) => ({ do: "reconnect", as })),
  );
  const question = (kinds: Ask["do"][], tools: string[]): fc.Arbitrary<Ask> =>
    fc
      .record({
        kind: fc.constantFrom(...kinds),
        lane,
        invites: fc.shuffledSubarray(tools, { maxLength: 1 }),
        others: fc.shuffledSubarray(ids, { maxLength: 2 }),
        pasted: fc.boolean(),
        during: fc.array(fc.oneof(visit("interrupt"), between), { maxLength: 2 }),
      })
      .map(({ kind, others, during, ...rest }) => ({
        ...rest,
        do: kind,
        // Only a stream names its thread before it is dropped.
        lane: kind === "drop" ? "streamed" : rest.lane,
        during: kind === "ask" ? during : [],
        fields: { tools: [...rest.invites, ...others] },
      }));
  return fc
    .tuple(
      question(["ask", "ask", "drop"], ids),
      fc.array(between, { maxLength: 3 }),
      question(["ask", "ask", "together"], textual),
    )
    .map(([first, visits, last]) => [first, ...visits, { ...last, recalls: true }]);
}

/** Random walks, which change with the seed, so that nightly runs cover more than the fixed walks. */
export function seededWalks(context: Context): Step[][] {
  const { profile, seed } = context.scope;
  return Array.from({ length: SEEDED[profile] ?? 0 }, (_, at) =>
    draw(arbitraryWalk(context), deriveSeed(seed, `walk ${at}`)),
  );
}
