// No command passes its cap, and each reports what it spent.

import { existsSync } from "node:fs";
import fc from "fast-check";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { describe, expect, test, vi } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { knownOfMock, startMock } from "../commands/mock.ts";
import { onboard, prepareOnboarding } from "../commands/onboard.ts";
import { prepareRun, runConformance } from "../commands/run.ts";
import { withSettings } from "../lib/mock/edits/requests.ts";
import { textReply } from "../lib/mock/render/reply.ts";
import { runsIn } from "../lib/report/folder/runs.ts";
import { FAULTS } from "../suites/faults.ts";
import { modelCalls, reachedModel } from "./helpers/meter.ts";
import { faultNamed, resultOf, runAgainst, runWith, withMock, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { night } from "./simulation/night.ts";

const timesOut = (ms) => ({
  reply: (reply, { lane, answer, route }) =>
    route === "chat" && lane === "json" && answer && answer.refusal !== "question_too_long"
      ? { ...textReply(504, "Timeout"), durationMs: ms }
      : reply,
});
const LAX = withSettings({ gates: [] });
const RUNS = Number(process.env.METER_RUNS ?? 8);

describe("the requests that reach the model never pass the cap", () => {
  const lax = FAULTS.filter(({ check }) =>
    /^v2\.body|auth|limits|threads\.(unknown|isolated|busy)/.test(check),
  );
  const edits = fc.oneof(
    fc.constantFrom(...FAULTS),
    fc.constantFrom(...lax),
    fc.constantFrom({ name: "lax", edit: LAX }, { name: "504", edit: timesOut(300) }),
  );
  const caps = fc.option(fc.integer({ min: 0, max: 30 }), { nil: undefined });
  const profiles = fc.constantFrom("free", "smoke", "standard", "full");
  /** A question that failed with no sign of how far it got is counted, though the model may not have had it. */
  const doubtful = (calls) => calls.filter(({ answer, reply }) => !answer && reply.status >= 500).length;

  test("and equal the report's count, in any command, profile and fault", () =>
    fc.assert(
      fc.asyncProperty(
        fc.oneof(profiles, fc.constant("onboard")),
        edits,
        caps,
        fc.nat(999),
        (profile, { edit }, maxAnswers, seed) =>
          withSimulation(edit, async (target, mock) => {
            const isRun = profile !== "onboard";
            const options = {
              ...target,
              seed,
              ...(isRun ? { profile, maxAnswers } : { maxAnswers: maxAnswers && maxAnswers % 9 }),
            };
            const { plan } = await (isRun ? prepareRun : prepareOnboarding)(options);
            const { usage } = isRun ? await runConformance(options) : (await onboard(options)).report;
            expect(usage.answers).toBeLessThanOrEqual(options.maxAnswers ?? plan.caps.answers);
            expect(usage.answers - modelCalls(mock)).toBeGreaterThanOrEqual(0);
            expect(usage.answers - modelCalls(mock)).toBeLessThanOrEqual(doubtful(mock.calls));
          }),
      ),
      { seed: 28, numRuns: RUNS, endOnFailure: true },
    ));

  test("in any world", () =>
    fc.assert(
      fc.asyncProperty(edits, fc.nat(9999), async ({ edit }, seed) => {
        const { report, calls } = await night(seed, { edit });
        expect(report.usage.answers).toBeLessThanOrEqual(30);
        expect(modelCalls({ calls })).toBeLessThanOrEqual(report.usage.answers);
      }),
      { seed: 28, numRuns: RUNS / 2, endOnFailure: true },
    ));

  test.for([
    ["a correct server", [timesOut(300)]],
    ["a lax one, where only the time shows it", [faultNamed("v2-any-metadata-type").edit, timesOut(30_000)]],
  ])("behind a gateway that gives 504 to the JSON answers of %s", ([, edits]) =>
    withSimulation(edits, async (target, mock) => {
      const { usage } = await runConformance(target);
      expect([usage.answers, usage.answers <= 30]).toEqual([modelCalls(mock), true]);
    }),
  );
});

describe("the budget does not stop", () => {
  test("full, on a correct server whose limit is above the guess", async () => {
    const roomy = { settings: (it) => ({ ...it, questionLimit: { ...it.questionLimit, v3: 5_000_000 } }) };
    const report = await runAgainst(roomy, {
      profile: "full",
      questionLimit: undefined,
      maxTurns: undefined,
    });
    expect([report.verdict, report.blockers]).toEqual(["conformant", []]);
  });

  test.for(["v2-any-metadata-type", "v2-limit-one-too-high", "v3-no-key-accepted"])(
    "a run on a server with %s, which is green once that is in the baseline",
    async (name, context) => {
      const options = { baseline: scratch(context).path("known.yaml"), updateBaseline: true };
      const report = await runWith(faultNamed(name), options);
      expect([report.verdict, report.blockers]).toEqual(["conformant", []]);
    },
  );
});

test("a failure that holds up many checks leads, and is their reason", async () => {
  const report = await runAgainst(
    [faultNamed("v3-calculator-leaks-formula").edit, withSettings({ gates: ["key"] })],
    { maxAnswers: 12 },
  );
  const [first] = report.results;
  const heldUp = report.results.filter(({ message }) => message === `Held up until ${first.id} passes.`);
  expect([first.status, heldUp.length >= 5]).toEqual(["fail", true]);
});

test("an answer in flight is read to its end when the budget runs out", () =>
  withMock(
    LAX,
    async (target) => {
      const report = await runConformance({ ...target, maxAnswers: 8, maxRequests: 30 });
      const onCuts = ["v3.http.no-server-error", "v3.http.available", "v3.answer.whole"];
      expect(onCuts.flatMap((id) => resultOf(report, id).findings)).toEqual([]);
    },
    200,
  ));

test("standard sends under 10,000 input tokens, and the plan and the report are within a quarter of the true count", () =>
  withSimulation([], async (target, mock) => {
    const options = { ...target, ...knownOfMock({}), questionLimit: undefined };
    const { usage } = await runConformance(options);
    const texts = reachedModel(mock).flatMap(({ body }) => [body.question, body.context ?? []].flat());
    const tokens = countTokens(texts.map((it) => it.content ?? it).join("\n"));
    const { probes } = (await prepareRun(options)).plan;
    const planned = probes.reduce((sum, probe) => sum + (probe.tokens?.() ?? 0), 0);
    expect(tokens).toBeLessThan(10_000);
    for (const estimate of [usage.tokens, planned])
      expect(Math.abs(estimate / tokens - 1)).toBeLessThan(0.25);
  }));

describe("nothing is sent", () => {
  test.for([
    [{ dryRun: true }, 'runConformance has no option "dryRun". Only the command line has it.'],
    [{ profle: "free" }, 'no option "profle". Did you mean "profile"?'],
    [{ port: 80 }, 'no option "port"'],
    [{ maxAnswers: "3" }, '"maxAnswers" takes a number'],
    [{ strict: "false" }, '"strict" takes true or false'],
    [{ only: "v3.auth" }, '"only" takes a list of strings'],
    [{ fetch: {} }, '"fetch" takes a value of type function'],
  ])("with %j", ([options, message]) =>
    withSimulation([], async (target, { calls }) => {
      await expect(runConformance({ ...target, ...options })).rejects.toThrow(message);
      expect(calls).toEqual([]);
    }),
  );

  test("with dry-run in the library's config file", async (context) => {
    const config = scratch(context).write("vera-conform.yaml", "dry-run: true");
    await expect(runAgainst([], { config })).rejects.toThrow('no option "dryRun"');
    await expect(startMock({ seed: 1 })).rejects.toThrow('startMock has no option "seed"');
  });

  test("to the config file's URL when VERA_BASE_URL is empty", async (context) => {
    context.onTestFinished(() => vi.unstubAllEnvs());
    vi.stubEnv("VERA_BASE_URL", "");
    const config = scratch(context).write("vera-conform.yaml", "base-url: http://127.0.0.1:1");
    await expect(runAgainst([], { config, baseUrl: undefined })).rejects.toThrow(
      "VERA_BASE_URL is set, but empty",
    );
  });
});

test("--keep never lets a free command displace a paid run", async (context) => {
  const { folder: out } = scratch(context);
  await runAgainst([], { out, keep: 1, only: ["v2.json"] });
  const [paid] = runsIn(out);
  for (const _ of [1, 2]) await judgeFile(out, { out, keep: 1 });
  await runAgainst([], { out, keep: 1, only: ["v2.auth"], seed: 2 });
  expect([existsSync(paid.folder), runsIn(out).length]).toEqual([true, 2]);
});
