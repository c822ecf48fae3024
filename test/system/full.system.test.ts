import { expect, test } from "vitest";
import { detect } from "../helpers/whole-runs.ts";

test.for([11, 4211])("whole runs of full catch every fault, with seed %i", async (seed) => {
  expect((await detect("full", seed)).missed).toEqual([]);
});
