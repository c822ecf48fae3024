import { expect } from "vitest";
import { FAULTS } from "../../suites/faults.ts";
import { idsWith, resultOf, runAgainst } from "./run.ts";

const AT_ONCE = 6;

/** Runs a whole profile against every fault. Returns the share that was caught, with the names of the rest. */
export async function detect(profile, seed) {
  const waiting = [...FAULTS];
  const [missed, others] = [[], []];
  const work = async () => {
    for (let fault = waiting.shift(); fault; fault = waiting.shift()) {
      const { name, check, edit, options } = fault;
      // A fault is confined to one API, so the other would only repeat a clean run.
      const report = await runAgainst(edit, { ...options, profile, seed, apis: [check.slice(0, 2)] });
      const { status, level } = resultOf(report, check);
      if (status !== (level === "MUST" ? "fail" : "warn")) missed.push(name);
      const alsoFailed = idsWith(report, "fail").filter((id) => id !== check);
      expect(alsoFailed.length, `${name} also fails ${alsoFailed}`).toBeLessThanOrEqual(3);
      others.push(alsoFailed.length);
    }
  };
  await Promise.all(Array.from({ length: AT_ONCE }, work));
  const alone = others.filter((count) => count === 0).length;
  console.log(
    `${profile}, seed ${seed}: ${FAULTS.length - missed.length} of ${FAULTS.length} caught; ${alone} fail no other check`,
  );
  expect(alone / FAULTS.length).toBeGreaterThan(0.9);
  return { share: 1 - missed.length / FAULTS.length, missed };
}
