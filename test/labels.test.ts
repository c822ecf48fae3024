// Nights on which faults come and go, while seeds, profiles, keys and URLs change. A small model knows which fault was
// on and was reached on each night, and every label, date and rate must agree with it.

import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { knownOfMock } from "../commands/mock.ts";
import { runConformance } from "../commands/run.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import { MOCK_KEYS } from "../lib/mock/route/accounts.ts";
import { faultNamed, resultOf, runWith, simulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { DAY_MS } from "./simulation/night.ts";

const asks = ({ profile }) => profile !== "free";
/** Each fault, and the nights whose requests reach it. */
const REACHED = {
  "v3-no-done": asks,
  "v3-calculator-leaks-formula": asks,
  "v3-wrong-key-gets-json": () => true,
  "v3-threads-shared-by-partners": (night) => asks(night) && night.hasOtherKey,
};
const FAULTS = Object.keys(REACHED).map(faultNamed);
const only = FAULTS.map(({ check }) => check);

const nights = fc.array(
  fc.record({
    on: fc.subarray(Object.keys(REACHED)),
    seed: fc.nat(999_999),
    profile: fc.constantFrom("standard", "standard", "smoke", "free"),
    hasOtherKey: fc.boolean(),
    baseUrl: fc.constantFrom("https://staging.example", "https://preview-7.example"),
  }),
  { minLength: 7, maxLength: 7 },
);

/** What the report of the last of these nights must say of a fault. */
function expected(name, soFar) {
  const tried = soFar.filter(REACHED[name]).map((night) => ({ ...night, seen: night.on.includes(name) }));
  const [before, now] = [tried.at(-2), tried.at(-1)];
  if (soFar.length === 1 || !REACHED[name](soFar.at(-1))) return { isFixed: false };
  if (!now.seen) return { isFixed: before?.seen === true };
  const sinceFirst = tried.slice(tried.findIndex(({ seen }) => seen));
  const label = sinceFirst.length === 1 ? "new" : before.seen ? "ongoing" : "returned";
  const since = tried[tried.findLastIndex(({ seen }) => !seen) + 1].startedAt;
  const counts = { seen: tried.filter(({ seen }) => seen).length, tried: sinceFirst.length };
  return { isFixed: false, trend: { label, since, ...counts, firstTry: tried.length === 1 || undefined } };
}

const exitOf = (run) =>
  run.then(
    ({ verdict }) => EXIT_STATUS[verdict],
    (error) => (error.report ? EXIT_STATUS.error : Promise.reject(error)),
  );

test("labels, dates and rates are those of the model, and no exit status depends on them", (context) =>
  fc.assert(
    fc.asyncProperty(nights, async (drawn) => {
      const { path } = scratch(context);
      const edits = [];
      const { target, endpoint } = simulation(edits);
      const soFar = [];
      for (const [at, night] of drawn.entries()) {
        const { on, hasOtherKey, ...options } = night;
        edits.splice(0, Infinity, ...on.map((name) => faultNamed(name).edit));
        const keys = { main: MOCK_KEYS.main, otherPartner: hasOtherKey ? MOCK_KEYS.otherPartner : undefined };
        const previous = at > 0 ? path("previous.json") : undefined;
        const given = { ...options, keys, only, apis: ["v3"], name: "staging", previous, out: path("out") };
        const report = await runConformance({ ...target, ...knownOfMock({}), ...given });
        soFar.push({ ...night, startedAt: report.startedAt });
        for (const { name, check } of FAULTS) {
          const trend = resultOf(report, check).findings[0]?.trend;
          const isFixed = report.changes?.newlyFixed.includes(check) ?? false;
          expect({ trend, isFixed }, `${name} on night ${at + 1}`).toEqual(expected(name, soFar));
        }

        // The first night's failures are the baseline of the others.
        const judging = { baseline: path("known.yaml"), name: "staging", updateBaseline: at === 0 };
        const exit = (more) => exitOf(judgeFile(path("out"), { ...judging, ...more }));
        expect(await exit({ previous })).toBe(await exit({}));
        writeFileSync(path("previous.json"), JSON.stringify(report));
        await new Promise((resolve) => target.clock.after(DAY_MS, resolve));
      }
      endpoint.close();
    }),
    { seed: 1, numRuns: 3, endOnFailure: true },
  ));

test.for([
  ["a wrong 401 body", "v3-wrong-key-gets-json", "v3-any-key-accepted"],
  ["a doubled [DONE]", "v3-done-twice", "v3-no-done"],
])("the baseline of %s does not excuse another mistake of its check", async ([, known, other], context) => {
  const options = {
    only: [faultNamed(known).check, "v3.http.status"],
    baseline: scratch(context).path("known.yaml"),
  };
  await runWith(faultNamed(known), { ...options, updateBaseline: true });
  const exits = [known, other].map((name) => exitOf(runWith(faultNamed(name), { ...options, seed: 2 })));
  expect(await Promise.all(exits)).toEqual([0, 1]);
});

test.for([
  "v2-key-prefix-accepted",
  "v2-any-metadata-type",
  "v2-no-limit-on-streams",
  "v3-unknown-fields-on-follow-up",
  "v3-tool-ids-trimmed",
  "v3-retrieve-streamed",
  "v3-one-character-rejected",
])("the entry for %s ends when it is fixed", async (name, context) => {
  const fault = faultNamed(name);
  const options = { only: [fault.check], baseline: scratch(context).path("known.yaml") };
  await runWith(fault, { ...options, updateBaseline: true });
  await expect(runWith({}, { ...options, seed: 2 })).rejects.toThrow("excuses a failure that is gone");
});

test.for(["v3-tools-on-by-default", "v2-prompt-shared-by-requests", "v3-stranger-learns-it-is-busy"])(
  "the entry for %s excuses its run, and outlasts a smoke run",
  async (name, context) => {
    const fault = faultNamed(name);
    const options = { only: [fault.check, "v3.http.status"], baseline: scratch(context).path("known.yaml") };
    expect(await exitOf(runWith(fault, { ...options, updateBaseline: true }))).toBe(0);
    expect(await exitOf(runWith(fault, { ...options, profile: "smoke", seed: 3 }))).toBe(0);
  },
);

test("once a baselined leak is fixed, the command exits 2 until its entry goes, and then its return is red", async (context) => {
  const leak = faultNamed("v3-calculator-leaks-formula");
  const options = { only: [leak.check, "v3.http.status"], baseline: scratch(context).path("known.yaml") };
  await runWith(leak, { ...options, updateBaseline: true });
  const { report, message } = await runWith({}, { ...options, seed: 2 }).catch((error) => error);
  expect([report.verdict, message]).toEqual([
    "conformant",
    expect.stringContaining("excuses a failure that is gone"),
  ]);
  expect(await exitOf(runWith({}, { ...options, updateBaseline: true }))).toBe(0);
  expect(await exitOf(runWith(leak, options))).toBe(1);
});
