import fc from "fast-check";
import { expect, test } from "vitest";
import { madeUp } from "../../test/helpers/made-up.ts";
import { isHabit, tallySlips } from "./slips.ts";

const BREACHES = {
  clean: [],
  slip: [{ message: "it slipped", slip: true }],
  excused: [{ message: "it slipped", slip: true, soft: true }],
};

function hasHabit(answers) {
  const observations = answers.map(({ stream, tool, thread_id, is }) => ({
    subject: { exchange: madeUp({ status: 200, sent: { stream, tools: [tool], thread_id } }) },
    breaches: BREACHES[is],
  }));
  return [...tallySlips(observations).values()].some((it) => isHabit(it));
}

const answer = fc.record({
  stream: fc.boolean(),
  tool: fc.constantFrom("drug", "medcalc"),
  thread_id: fc.constantFrom(undefined, "a thread"),
  is: fc.constantFrom("slip", "slip", "slip", "slip", "clean", "excused"),
});

test("a habit is three slips of one kind, or four that share a lane, tools or turn, with none free of it", () => {
  const outcomes = fc.sample(fc.array(answer, { maxLength: 8 }), { seed: 1, numRuns: 500 }).map((answers) => {
    const alwaysSlip = (traits, least) =>
      answers.some((one) => {
        const alike = answers.filter(
          (it) => it.is !== "excused" && traits.every((name) => it[name] === one[name]),
        );
        return alike.length >= least && alike.every(({ is }) => is === "slip");
      });
    const traits = ["stream", "tool", "thread_id"];
    const [inKind, wider] = [alwaysSlip(traits, 3), traits.some((name) => alwaysSlip([name], 4))];
    expect(hasHabit(answers), JSON.stringify(answers)).toBe(inKind || wider);
    return `${inKind} ${wider}`;
  });
  expect(new Set(outcomes).size).toBe(4);
});
