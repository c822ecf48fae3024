import { expect, test } from "vitest";
import { FAULTS } from "../../suites/faults.ts";
import { findingIds } from "../helpers/finding-ids.ts";

const SEEDS = [1, 22, 333];

test.for(FAULTS)("$name has the same finding ids under any seed and profile", async (fault) => {
  const caught = [];
  for (const profile of ["standard", "full"])
    for (const seed of SEEDS) {
      const ids = await findingIds(fault, { profile, seed });
      if (ids) caught.push({ ids, run: `${profile}, seed ${seed}` });
    }
  expect(caught.length).toBeGreaterThanOrEqual(SEEDS.length);
  for (const { ids, run } of caught) expect(ids, `${run}, against ${caught[0].run}`).toEqual(caught[0].ids);
});
