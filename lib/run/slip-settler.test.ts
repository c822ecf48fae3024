import { expect, test } from "vitest";
import { madeUp, madeUpCheck } from "../../test/helpers/made-up.ts";
import { unseen } from "../model/checks/outcome.ts";
import { SlipSettler } from "./slip-settler.ts";

/** An answer's text names the check that it breaches; "blank" shows nothing either way. */
const checks = ["v3.a", "v3.b"].map((id) =>
  madeUpCheck(
    id,
    ({ response }) => {
      const text = response.body.toString();
      if (text === "blank") return unseen("it is blank");
      return text === id ? "it slipped" : undefined;
    },
    { slip: true },
  ),
);

/** Each question is its kind's tool, then the answers that it gets in turn. Returns the tools asked about again. */
async function settle(spare, ...questions) {
  const [evidence, asked] = [[], []];
  const settler = new SlipSettler(checks, () => [...evidence]);
  for (const [tool, ...texts] of questions) {
    const answer = () => {
      evidence.push(madeUp({ status: 200, text: texts.shift(), sent: { tools: [tool] }, intent: { tool } }));
      return evidence.at(-1);
    };
    settler.note(answer(), async () => {
      asked.push(tool);
      return answer();
    });
  }
  await settler.settle(() => spare - asked.length);
  return asked;
}

const always = (tool, text) => [tool, ...Array(9).fill(text)];

test("a slip is asked about until the first clean answer, and a habit until its fourth", async () => {
  expect(await settle(9, ["drug", "v3.a", "clean"])).toEqual(["drug"]);
  expect(await settle(9, always("drug", "v3.a"))).toHaveLength(3);
});

test("a slip that a planned answer of its kind clears costs nothing", async () => {
  expect(await settle(9, ["drug", "v3.a"], ["drug", "clean"])).toEqual([]);
});

test("the check that slips most often gets the spare answers first", async () => {
  const asked = await settle(2, ["medcalc", "v3.b", "clean"], always("drug", "v3.a"), ["drug", "v3.a"]);
  expect(asked).toEqual(["drug", "drug"]);
});

test("a third slip is not risked with the last answer, as nothing could then clear it", async () => {
  expect(await settle(2, always("drug", "v3.a"))).toHaveLength(1);
});

test("answers that show nothing do not use up the budget", async () => {
  expect(await settle(9, ["drug", "v3.a", ...Array(9).fill("blank")])).toHaveLength(4);
});
