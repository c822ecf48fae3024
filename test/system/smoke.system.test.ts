import pLimit from "p-limit";
import { expect, test } from "vitest";
import { FAULTS } from "../../suites/faults.ts";
import { isCaught, runWith } from "../helpers/run.ts";

test("smoke catches three quarters of the faults that are not confined to one lane, tool or turn", async () => {
  const faults = FAULTS.filter(({ edit }) => !edit.confined);
  const inTurn = pLimit(4);
  const run = (fault) => runWith(fault, { profile: "smoke", apis: [fault.api] });
  const caught = await Promise.all(
    faults.map(async (fault) => isCaught(await inTurn(() => run(fault)), fault.check)),
  );
  const missed = faults.filter((_, at) => !caught[at]).map(({ name }) => name);
  console.log(`smoke: ${faults.length - missed.length} of ${faults.length} caught`);
  expect(missed.length / faults.length, missed.join()).toBeLessThanOrEqual(0.25);
});
