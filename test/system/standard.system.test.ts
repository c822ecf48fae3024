import { expect, test } from "vitest";
import { detect } from "../helpers/whole-runs.ts";

test.for([12, 90210])("whole runs of standard catch nine faults in ten, with seed %i", async (seed) => {
  const { share, missed } = await detect("standard", seed);
  expect(share, missed.join()).toBeGreaterThanOrEqual(0.9);
});
