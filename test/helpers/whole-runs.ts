import { afterAll, describe, expect, test } from "vitest";
import { FAULTS } from "../../suites/faults.ts";
import { excessesOf } from "./brevity.ts";
import { compareMarks } from "./marks.ts";
import { rerunWith } from "./rerun.ts";
import { idsWith, isCaught, resultOf, runWith } from "./run.ts";

/** A whole run against each fault of an API: `standard`, and `full` where that misses. Then each rerun line, and its marks. */
export function describeDetection(api) {
  const faults = FAULTS.filter((it) => it.api === api);
  const [onlyFull, notAlone, costs] = [[], [], []];
  const marks = { compared: 0, withoutTwin: 0 };

  describe.concurrent(`a whole run catches each ${api} fault, and its rerun line finds it again`, () => {
    test.for(faults)("$name", async (fault, { expect }) => {
      const { name, check } = fault;
      const run = (profile) => runWith(fault, { profile, seed: 7, apis: [api] });
      let report = await run("standard");
      if (!isCaught(report, check)) {
        onlyFull.push(name);
        report = await run("full");
      }
      expect(isCaught(report, check), resultOf(report, check).message).toBe(true);
      const others = idsWith(report, "fail").filter((id) => id !== check);
      expect(others.length, `it also fails ${others}`).toBeLessThanOrEqual(3);
      if (others.length > 0) notAlone.push(name);
      expect(excessesOf(report)).toEqual([]);

      for (const { id, status, rerun, findings } of [check, ...others].map((it) => resultOf(report, it))) {
        const again = await rerunWith(fault, rerun);
        expect(resultOf(again, id).status, rerun).toBe(status);
        const idsIn = (some) => some.filter((it) => it.status === status).map((it) => it.id);
        expect(idsIn(resultOf(again, id).findings), rerun).toEqual(expect.arrayContaining(idsIn(findings)));
        if (id !== check) continue;
        costs.push(again.usage.answers);
        const { untrue, compared, withoutTwin } = await compareMarks(fault, again);
        expect(untrue, "marks on bytes that the correct mock sends too").toEqual([]);
        marks.compared += compared;
        marks.withoutTwin += withoutTwin;
      }
    });
  });

  afterAll(() => {
    console.log(
      `${api}: ${faults.length} faults; only full catches [${onlyFull}]; ${notAlone.length} fail another check too`,
    );
    expect(Math.max(onlyFull.length, notAlone.length) / faults.length).toBeLessThan(0.1);
    expect(costs.sort((a, b) => a - b)[costs.length >> 1], "the median rerun's answers").toBeLessThanOrEqual(
      2,
    );
    expect(marks.withoutTwin, "marks that could not be compared").toBeLessThanOrEqual(marks.compared / 10);
  });
}
