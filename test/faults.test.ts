import { describe, expect, test } from "vitest";
import { LISTINGS } from "../commands/list.ts";
import { FAULTS } from "../suites/faults.ts";
import { excessesOf } from "./helpers/brevity.ts";
import { allBut, resultOf, runWith } from "./helpers/run.ts";

const checks = await LISTINGS.checks();

test("every check has a fault, and every fault a check and a name of its own", () => {
  // These take two runs, so drift.test.ts and history.test.ts have their faults.
  expect(
    checks
      .filter((it) => it.faults.length === 0 && !it.id.includes(".drift.") && it.id !== "v3.threads.saved")
      .map(({ id }) => id),
  ).toEqual([]);
  expect(checks.flatMap(({ faults }) => faults)).toHaveLength(FAULTS.length);
  expect(new Set(FAULTS.map(({ name }) => name)).size).toBe(FAULTS.length);
});

// The system tests try every fault, in a whole run and alone.
const lastOfEachCheck = [...new Map(FAULTS.map((fault) => [fault.check, fault])).values()];

describe.concurrent("run alone, a check catches its last fault, and says so briefly", () => {
  test.for(lastOfEachCheck)("$check: $name", async (fault, { expect }) => {
    const { check } = fault;
    const report = await runWith(fault, {
      profile: /limits/.test(check) ? "full" : "standard",
      ...allBut(check),
    });
    const result = resultOf(report, check);
    expect(result.status, result.message).toBe(result.level === "MUST" ? "fail" : "warn");
    expect(excessesOf(report)).toEqual([]);
  });
});
