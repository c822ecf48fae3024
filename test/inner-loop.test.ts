// Filtered runs, --last-failed, --bail and fetch.

import { describe, expect, test } from "vitest";
import { LISTINGS } from "../commands/list.ts";
import { knownOfMock } from "../commands/mock.ts";
import { prepareRun, runConformance } from "../commands/run.ts";
import { openCases } from "../lib/judge/untried.ts";
import { isExercised } from "../lib/model/reports/report.ts";
import { withMockHandler } from "./helpers/handler.ts";
import { CREDENTIALS, faultNamed, resultOf, runAgainst, runWith, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const whole = await runAgainst([]);
const triedIn = (result) => [isExercised(result), openCases(result).map((it) => it.case)];

describe("a filtered run", () => {
  test.for(whole.topics.slice(0, 5))(
    "of $id takes at most 10 answers, and tries all that a whole run does",
    async ({ id }) => {
      const { usage, results } = await runAgainst([], { topics: [id] });
      const tried = (all) =>
        Object.fromEntries(all.filter(({ topic }) => topic === id).map((it) => [it.id, triedIn(it)]));
      expect(usage.answers).toBeLessThanOrEqual(10);
      expect(tried(results)).toEqual(tried(whole.results));
    },
  );

  test("of one check tries all that a whole run does, in a median of at most 2 answers", async () => {
    const costs = [];
    for (const result of whole.results.filter(isExercised)) {
      const report = await runAgainst([], { only: [result.id] });
      expect(triedIn(resultOf(report, result.id)), result.id).toEqual(triedIn(result));
      costs.push(report.usage.answers);
    }
    expect(costs.sort((a, b) => a - b)[costs.length >> 1]).toBeLessThanOrEqual(2);
  }, 120_000);

  test("has no short walk for a check that does not exist", async () => {
    const ids = (await LISTINGS.checks()).map(({ id }) => id);
    const { probes } = await prepareRun({ mock: true });
    const idle = probes
      .flatMap(({ serves = [] }) => serves)
      .filter((glob) => !ids.some((id) => id.startsWith(glob)));
    expect(idle.filter((glob) => glob !== "v2.suggestions")).toEqual([]);
  });
});

describe("--last-failed", () => {
  test("sends the finding's own request with that run's options, until it is fixed", async (context) => {
    const [{ folder: out }, fault, notices] = [
      scratch(context),
      faultNamed("v3-calculator-leaks-formula"),
      [],
    ];
    const first = await runWith(fault, { out, seed: 7, idleTimeout: 45 });
    const again = (edit) =>
      withSimulation(edit, ({ seed: _, baseUrl: __, ...target }) =>
        runConformance({ ...target, out, lastFailed: true, onNotice: (line) => notices.push(line) }),
      );
    const { seed, target, usage, results, rerunOptions } = await again(fault.edit);
    expect([seed, target, rerunOptions.idleTimeout]).toEqual([7, first.target, 45]);
    expect(results[0].findings.map(({ id }) => id)).toEqual(first.results[0].findings.map(({ id }) => id));
    expect(usage.answers).toBeLessThanOrEqual(2);
    expect(notices.join(" ")).toMatch(new RegExp(`has ${usage.answers} paid answer`));
    expect((await again([])).verdict).toBe("conformant");
    await expect(again([])).rejects.toThrow("no check failed in the latest run");
  });

  test("obeys filters, and remembers the failures that a filter or --bail left untried", async (context) => {
    const { folder: out } = scratch(context);
    const [noKey, noDone] = ["v2-no-key-accepted", "v3-no-done"].map(faultNamed);
    await runAgainst([noKey.edit, noDone.edit], { out, only: [noKey.check, noDone.check] });
    const again = async (edits, options) => {
      const { results, usage } = await runAgainst(edits, { out, lastFailed: true, ...options });
      return [results.filter(isExercised).map(({ id, status }) => `${id} ${status}`), usage.answers];
    };
    expect(await again([], { apis: ["v2"] })).toEqual([[`${noKey.check} pass`], 0]);
    await expect(again([], { skip: ["v3.stream"] })).rejects.toThrow("leave out every check that failed");
    expect(await again(noDone.edit)).toEqual([[`${noDone.check} fail`], 1]);
  });

  test("asks for a header that the run had, and for a run", async (context) => {
    const { folder: out } = scratch(context);
    await expect(runAgainst([], { out, lastFailed: true })).rejects.toThrow("holds no run");
    await runWith(faultNamed("v3-no-key-accepted"), {
      out,
      only: ["v3.auth"],
      headers: { "X-Team": "platform" },
    });
    await expect(runAgainst([], { out, lastFailed: true })).rejects.toThrow("sent the header x-team");
  });
});

describe("--bail", () => {
  const fault = faultNamed("v3-no-done");

  test("sends nothing after the first failure, and reads the answers in flight", () =>
    withSimulation(fault.edit, async (target, { calls }) => {
      const report = await runConformance({ ...target, bail: true });
      const firstEnd = Math.min(...calls.filter((it) => it.answer).map(({ time }) => time)) + 310;
      expect([report.verdict, calls.filter(({ time }) => time > firstEnd)]).toEqual(["non-conformant", []]);
      expect(report.questions.v3.unfinished).toBeUndefined();
    }));

  test("stops at the free request that fails", async () => {
    const options = { profile: "free", concurrency: 1, bail: true };
    const { results, usage } = await runWith(faultNamed("v3-no-key-accepted"), options);
    expect(results[0].findings[0].exchange).toBe(usage.requests);
  });

  test("goes on past a failure that the baseline excuses", async (context) => {
    const options = { only: [fault.check, "v3.auth"], baseline: scratch(context).path("known.yaml") };
    await runWith(fault, { ...options, updateBaseline: true });
    expect((await runWith(fault, { ...options, bail: true })).verdict).toBe("conformant");
  });
});

describe("fetch", () => {
  const run = (fetch, options) => runConformance({ ...CREDENTIALS, ...knownOfMock({}), fetch, ...options });

  test("gives a correct handler its verdict, and says what it cannot try", () =>
    withMockHandler([], async (fetch) => {
      const report = await run(fetch, { topics: ["sse", "strict-bodies"] });
      expect([report.verdict, report.results.filter(({ findings }) => findings.length > 0)]).toEqual([
        "conformant",
        [],
      ]);
      expect(resultOf(report, "v3.stream.live").message).toMatch(/fetch function has no network/);
    }));

  test("catches a fault, and --last-failed goes through it too", (context) =>
    withMockHandler(faultNamed("v3-no-done").edit, async (fetch) => {
      const { folder: out } = scratch(context);
      expect(
        resultOf(await run(fetch, { topics: ["sse"], out }), "v3.stream.done-last").rerun,
      ).toBeUndefined();
      expect((await run(fetch, { lastFailed: true, out })).verdict).toBe("non-conformant");
      await expect(runConformance({ ...CREDENTIALS, lastFailed: true, out })).rejects.toThrow(
        "tested a fetch function",
      );
    }));

  test("takes a throw for a 500, and says once what was thrown", () =>
    withMockHandler([], async (fetch) => {
      const notices = [];
      const fragile = async (request) => (await request.clone().json()) && fetch(request);
      const report = await run(fragile, {
        only: ["v3.body.not-json"],
        onNotice: (line) => notices.push(line),
      });
      expect(resultOf(report, "v3.body.not-json").message).toContain("500");
      expect([notices[0], new Set(notices).size]).toEqual([expect.stringContaining("threw"), notices.length]);
    }));

  test("counts against the cap an answer to the empty body of --wait", async () => {
    let calls = 0;
    const lax = ({ method }) => Response.json({ answer: String(method === "POST" && ++calls) });
    await run(lax, { keyless: true, wait: 5, maxAnswers: 2 });
    expect(calls).toBe(2);
  });

  test("does not wait for ever on a handler that hangs", async () => {
    const report = await run(() => new Promise(() => {}), { only: ["v3.auth"], deadline: 0.05 });
    expect(report.verdict).toBe("inconclusive");
  });
});
