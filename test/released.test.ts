// What users stored with a release must open in every later one. Add a folder for each new format; change none.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { startMock } from "../commands/mock.ts";
import { migrateHarEntry } from "../lib/recording/migrate.ts";
import { FAULTS } from "../suites/faults.ts";
import { clientOf, jsonOf, outcomeOf } from "./helpers/mock-client.ts";
import { faultNamed, resultOf, runAgainst, runWith } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const RELEASED = "test/released";

test.for(readdirSync(RELEASED).filter((name) => name !== "folders"))(
  "the HAR, report and baseline of format %s still open",
  async (version) => {
    // A later folder holds only the files whose format changed.
    const [har, previous, baseline] = ["exchanges.har", "report.json", "baseline.yaml"].map((name) =>
      [version, "v1"].map((folder) => `${RELEASED}/${folder}/${name}`).find(existsSync),
    );
    const report = await judgeFile(har, { previous, baseline });
    expect(resultOf(report, "v3.stream.done-last")).toMatchObject({ status: "fail", excused: true });
    expect(report.changes).toMatchObject({ newlyBroken: [], newlyFixed: [], noLongerExercised: [] });
  },
);

test("a failure that 0.2.0 saw in two runs is ongoing since the first", async (context) => {
  const { folder, read } = scratch(context);
  execFileSync("tar", ["-xzf", `${RELEASED}/folders/92beabf-two-runs.tar.gz`, "-C", folder]);
  const { target } = JSON.parse(read("report.json"));
  const options = { only: ["v3.stream.done-last"], baseUrl: target, previous: folder };
  const report = await runWith(faultNamed("v3-no-done"), options);
  expect(resultOf(report, "v3.stream.done-last").findings[0].trend).toMatchObject({
    label: "ongoing",
    since: "2027-01-02T19:19:00.041Z",
    seen: 3,
  });
});

test("an entry of 0.2.0 for any tool but a refusal excuses an id that is no tool", async (context) => {
  const entry = "{ check: v3.tools.unknown-id, tool: not stop, reason: Ticket 7 }";
  const baseline = scratch(context).write("known.yaml", `version: 2\nknown:\n  - ${entry}\n`);
  const report = await runWith(faultNamed("v3-tool-case-ignored"), {
    only: ["v3.tools.unknown-id"],
    baseline,
  });
  expect(resultOf(report, "v3.tools.unknown-id")).toMatchObject({ status: "fail", excused: true });
});

test("an entry whose request has been relabelled still excuses its failure", async (context) => {
  const entry = '{ check: v2.refusal.json, case: "the refused question, JSON lane", reason: Ticket 7 }';
  const baseline = scratch(context).write("known.yaml", `version: 2\nknown:\n  - ${entry}\n`);
  const fault = FAULTS.find(({ check }) => check === "v2.refusal.json");
  const report = await runWith(fault, { only: [fault.check], baseline });
  expect(resultOf(report, fault.check)).toMatchObject({ status: "fail", excused: true });
});

test("stubs of version 1 still give their replies", async (context) => {
  const mock = await startMock({ stubs: `${RELEASED}/v1/stubs.yaml`, answerMs: 0 });
  context.onTestFinished(mock.close);
  const { v3, v2 } = clientOf(mock.url);
  expect(await outcomeOf(v3())).toBe("500 internal_error");
  expect(await jsonOf(v3({ question: "CURB-65?", tools: ["medcalc"], stream: false }))).toMatchObject({
    answer: "The score is 2.",
    references: [{ sourceId: 1, kind: "calculator", title: "CURB-65" }],
    tool_outputs: [{ tool: "medcalc", output: { calcId: "curb65", title: "CURB-65" } }],
  });
  expect((await jsonOf(v2({ question: "On gout?", stream: false }))).answer).toBe("Rest the joint.");
  expect(await outcomeOf(v2({ question: "A gateway?" }))).toBe("502");
});

test("the migration of old labels changes none that a run writes today", async (context) => {
  const { folder, read } = scratch(context);
  await runAgainst([], { out: folder });
  const { entries } = JSON.parse(read("exchanges.har")).log;
  const labels = () => entries.map(({ _vera }) => _vera.intent.label);
  const written = labels();
  for (const entry of entries) migrateHarEntry(entry);
  expect(labels()).toEqual(written);
});
