import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { answers, check, successes } from "../commands/index.ts";
import { loadOwnChecks } from "../commands/job/own-checks.ts";
import { REPORT_FILES, resultOf, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const own = (id, test, rest) => check({ id, statement: id, over: successes, test, ...rest });

test("an own check judges both APIs, and has a baseline and a history like any other", async (context) => {
  const { path } = scratch(context);
  const checks = [
    own("own.region", () => "x-region is missing"),
    own("own.v2", () => undefined, { apis: ["v2"] }),
  ];
  const options = { checks, only: ["own"], out: path("out"), baseline: path("known.yaml") };
  const first = await runAgainst([], { ...options, updateBaseline: true });
  expect(resultOf(first, "own.region").seen).toBeGreaterThan(resultOf(first, "own.v2").seen);
  const second = await runAgainst([], { ...options, seed: 2, previous: path("out/report.json") });
  expect(second.verdict).toBe("conformant");
  expect(resultOf(second, "own.region")).toMatchObject({ status: "fail", excused: true });
  expect(resultOf(second, "own.v2").status).toBe("pass");
  expect(
    [resultOf(second, "own.region").history ?? [], resultOf(second, "own.region").elsewhere ?? []].flat(),
  ).toEqual(["fail"]);
});

const failsOnV2 = ({ exchange }) => (exchange.api === "v2" ? "x-region is missing" : undefined);

test.for([[["v2"]], [["v3", "v2"]]])(
  "an own check on %j is rerun, and bails, where it failed",
  async ([apis]) => {
    const options = { checks: [own("own.region", failsOnV2, { apis })], only: ["own"] };
    const { resend } = resultOf(await runAgainst([], options), "own.region");
    const rerun = await runAgainst([], { ...options, probes: resend.probes });
    expect(resultOf(rerun, "own.region").status).toBe("fail");
    expect(resend.probes.join()).not.toContain("v3");
    const bailed = await runAgainst([], { ...options, bail: true });
    expect(bailed.blockers).toEqual(["--bail stopped the run when own.region failed."]);
  },
);

test("an own check's slips are settled on its own API", async () => {
  const checks = [own("own.region", failsOnV2, { apis: ["v2"], over: answers, slip: true })];
  const { usage } = await runAgainst([], { checks, only: ["own"] });
  const planned = await runAgainst([], {
    checks: [own("own.region", () => {}, { apis: ["v2"] })],
    only: ["own"],
  });
  expect(usage.answers).toBeGreaterThan(planned.usage.answers);
});

test("a check that throws, or returns no outcome, costs no other result and no file", async (context) => {
  const { folder, read } = scratch(context);
  const checks = [
    own("own.throws", (reply) => reply.no.such),
    own("own.async", () => Promise.reject(new Error("late"))),
    own("own.boolean", () => false),
  ];
  const run = runAgainst([], { checks, only: ["own", "v3.stream.framing"], apis: ["v3"], out: folder });
  await expect(run).rejects.toThrow(
    /own.throws threw: Cannot read.*own.async threw: its test is async.*returned a boolean/,
  );
  expect(readdirSync(folder).sort()).toEqual([...REPORT_FILES, "runs"]);
  expect(resultOf(JSON.parse(read("report.json")), "v3.stream.framing").status).toBe("pass");
  expect(read("junit.xml").match(/<error [^>]*type="check"/g)).toHaveLength(3);
});

test.for([
  [{ id: "v3.stream.mine" }, /begins with "own."/],
  [{ over: undefined }, /subjects to be "over"/],
  [{ level: "must" }, /MUST or SHOULD/],
  [{ api: "v3" }, /no field named api/],
])("a check with %j is refused", ([wrong, message]) => {
  expect(() => own("own.a", () => {}, { over: answers, ...wrong })).toThrow(message);
});

test.for([
  ["throw new Error('no luck')", /Cannot load the checks in .*mine.mjs: no luck/],
  ["export const a = ;", /Cannot load the checks in/],
  ["export const a = 1", /exports no check/],
  ["export default [{ id: 'own.a', test() {} }]", /not made with check\(\)/],
])("the module %j is refused", ([text, message], context) =>
  expect(loadOwnChecks([scratch(context).write("mine.mjs", text)])).rejects.toThrow(message),
);

test("two checks cannot share an id", () =>
  expect(loadOwnChecks([own("own.a", () => {}), own("own.a", () => {})])).rejects.toThrow(
    /Two of your own checks have the id own.a/,
  ));
