import { expect, test } from "vitest";
import { LISTINGS } from "../commands/list.ts";
import { prepareRun } from "../commands/run.ts";
import { TOPIC_IDS } from "../lib/model/checks/topics.ts";
import { resultOf, runAgainst } from "./helpers/run.ts";

const checks = await LISTINGS.checks();
const selected = async (options) =>
  (await prepareRun({ mock: true, ...options })).plan.checks.map(({ id }) => id);

test("the checks are listed topic by topic, each once", () => {
  const places = checks.map(({ topic }) => TOPIC_IDS.indexOf(topic));
  expect(places).toEqual(places.toSorted((a, b) => a - b));
  expect(new Set(checks.map(({ id }) => id)).size).toBe(checks.length);
});

test("--topic can be repeated, and combines with the other filters", async () => {
  const filters = { apis: ["v3"], only: ["*.tools"], skip: ["*.tools.delivers", "*.provisioned"] };
  expect(await selected({ topics: ["trimmed-payloads", "unknown-tools"], ...filters })).toEqual([
    "v3.tools.unknown-id",
    "v3.tools.not-enabled",
    "v3.tools.consistent",
    "v3.tools.only-enabled",
    "v3.tools.unreported",
  ]);
});

test.for([
  [{ topics: ["streams"] }, /--topic takes .*strict-bodies/],
  [{ topics: ["clients"] }, /--topic clients has no check that this command runs/],
  [{ topics: ["echo"], apis: ["v3"] }, /leave no check to run/],
])("%j is refused", async ([options, message]) => {
  await expect(selected(options)).rejects.toThrow(message);
});

test("a run of one topic says why the other checks were not tried", async () => {
  const report = await runAgainst([], { topics: ["access"] });
  expect(report.scope.topics).toEqual(["access"]);
  expect(resultOf(report, "v3.auth.wrong-key").status).toBe("pass");
  expect(resultOf(report, "v3.stream.done-last").why).toEqual({ unseen: "left-out", by: "topic" });
});
