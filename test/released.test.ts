// What users stored with a release must open in every later one. Add a folder for each new format; change none.
import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { resultOf } from "./helpers/run.ts";

const RELEASED = "test/released";

test.for(readdirSync(RELEASED))("the HAR, report and baseline of format %s still open", async (version) => {
  const [har, previous, baseline] = ["exchanges.har", "report.json", "baseline.yaml"].map(
    (name) => `${RELEASED}/${version}/${name}`,
  );
  const report = await judgeFile(har, { previous, baseline });
  expect(resultOf(report, "v3.stream.done-last")).toMatchObject({ status: "fail", excused: true });
  expect(report.changes).toMatchObject({ newlyBroken: [], newlyFixed: [], noLongerExercised: [] });
});
