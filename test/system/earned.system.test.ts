import { expect, test } from "vitest";
import { CRITICAL_FAULTS, isFullPass, KEY_SETS } from "../helpers/earned.ts";
import { resultOf, runWith } from "../helpers/run.ts";
import { night } from "../simulation/night.ts";

test.for(CRITICAL_FAULTS)("under $name, $check never passes with all its cases tried", async (fault) => {
  const { check } = fault;
  const alone = { only: [check], apis: [fault.api] };
  const seed = CRITICAL_FAULTS.indexOf(fault);
  for (const [name, keys] of Object.entries(KEY_SETS))
    for (const profile of ["free", "smoke", "standard"]) {
      const report = await runWith(fault, { ...alone, ...keys, profile, seed });
      expect(isFullPass(resultOf(report, check)), `${profile}, ${name}`).toBe(false);
    }
  const { report } = await night(seed, fault, alone);
  expect(isFullPass(resultOf(report, check)), `the world of seed ${seed}`).toBe(false);
});
