// Green is earned: no verdict and no pass without evidence. test/system/earned.system.test.ts has every critical fault.

import { readFileSync } from "node:fs";
import { stripVTControlCharacters } from "node:util";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { onboard } from "../commands/onboard.ts";
import { runConformance } from "../commands/run.ts";
import { MOCK_REFUSED_QUESTION } from "../lib/mock/content/compose.ts";
import { setAnswer } from "../lib/mock/edits/answers.ts";
import { editStatus } from "../lib/mock/edits/replies.ts";
import { editBody, withSettings } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { cutAfter } from "../lib/mock/edits/wire.ts";
import { rateLimited } from "../lib/mock/render/errors.ts";
import { textReply } from "../lib/mock/render/reply.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { renderJunit } from "../lib/report/junit.ts";
import { renderMarkdown } from "../lib/report/markdown.ts";
import { renderHtml } from "../lib/report/pages/report.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { FAULTS } from "../suites/faults.ts";
import { CRITICAL_FAULTS, isFullPass, KEY_SETS, ONE_KEY } from "./helpers/earned.ts";
import { allBut, idsWith, resultOf, runAgainst, runWith, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { night } from "./simulation/night.ts";

const fault = (name) => FAULTS.find((it) => it.name === name);
const holds = (numRuns, ...parts) =>
  fc.assert(fc.asyncProperty(...parts), { seed: 18, numRuns, endOnFailure: true });
const anyKeys = fc.constantFrom(...Object.values(KEY_SETS));
const anySeed = fc.integer({ min: 1, max: 10_000 });

/** Servers that never give an answer with content. */
const SILENT = {
  declines: editBody((body) =>
    typeof body.question === "string" && body.question && body.question.length < 100_000
      ? { ...body, question: MOCK_REFUSED_QUESTION }
      : body,
  ),
  "says nothing": setAnswer({ text: "", toolCalls: [] }),
  "is cut off": when({ route: "chat", status: 200 }, cutAfter(0, "reset")),
  "is behind a broken gateway": editStatus(200, () => ({
    ...textReply(502, "Bad gateway"),
    frames: undefined,
    json: undefined,
  })),
};

describe("with no answer that has content", () => {
  test("a run is not conformant, even if it selects only checks that then hold", () =>
    holds(
      8,
      fc.constantFrom(...Object.keys(SILENT)),
      fc.constantFrom("smoke", "standard", "full"),
      fc.constantFrom("v3", "v2"),
      anyKeys,
      anySeed,
      async (server, profile, api, keys, seed) => {
        const report = await runAgainst(SILENT[server], {
          ...keys,
          profile,
          seed,
          only: [`${api}.http.status`],
        });
        expect([report.verdict, report.blockers.length > 0]).toEqual(["inconclusive", true]);
      },
    ));

  test("smoke and onboard say what came instead, and so does judging the run again", async (context) => {
    const out = scratch(context).path("out");
    const smoke = await runAgainst(SILENT.declines, { profile: "smoke", require: ["*.stream.framing"], out });
    const { report, checklist } = await withSimulation(SILENT.declines, (target) => onboard(target));
    for (const { verdict, blockers, cutShort } of [smoke, report, await judgeFile(out, {})]) {
      expect([verdict, cutShort]).toEqual(["inconclusive", undefined]);
      expect(blockers[0]).toMatch(/^No v3 answer with content was read.* declined \(caused by the server\)/);
    }
    expect(checklist.items[0]).toMatchObject({ status: "open", next: { who: "Vera" } });
  });

  test("a run that plans none needs none, and says so", async () => {
    const report = await runAgainst(SILENT.declines, { profile: "free", only: ["v3.auth"] });
    expect(report.verdict).toBe("conformant");
    expect(renderMarkdown(report)).toMatch(/^\*\*Conformant:.*, no answer asked for/m);
  });
});

describe("a pass", () => {
  test("under a critical fault never has all its cases tried", () =>
    holds(
      15,
      fc.constantFrom(...CRITICAL_FAULTS),
      fc.constantFrom("free", "smoke", "standard"),
      anyKeys,
      anySeed,
      async (it, profile, keys, seed) => {
        const report = await runWith(it, { ...keys, profile, seed, only: [it.check] });
        expect(isFullPass(resultOf(report, it.check))).toBe(false);
      },
    ));

  test("with one key names the partner that was not tried, and does not satisfy --require", async () => {
    const id = "v3.resume.private";
    const options = { ...ONE_KEY, only: [id], require: [id] };
    const report = await runWith(fault("v3-resume-by-other-partner"), options);
    expect(resultOf(report, id)).toMatchObject({
      status: "pass",
      untried: [{ case: "another partner", why: { unseen: "needs", need: "otherPartner" } }],
    });
    expect([report.verdict, report.blockers]).toEqual([
      "inconclusive",
      [expect.stringContaining("not fully tested")],
    ]);
    expect((await runAgainst([], { only: [id], require: [id] })).verdict).toBe("conformant");
  });

  test("on crossed conversations needs two of them", async () => {
    const report = await runAgainst([], { profile: "smoke", only: ["v3.memory.private", "v3.threads.new"] });
    expect(idsWith(report, "pass")).toEqual([]);
  });

  test("with one key is qualified on the verdict's line of every output, and with every key is not", async () => {
    const report = await runAgainst([], { ...ONE_KEY, apis: ["v2"] });
    for (const render of [renderTerminal, renderMarkdown, renderHtml, renderJunit, renderAnnotations])
      expect(stripVTControlCharacters(String(render(report)))).toMatch(
        /conformant[^\n]*\b1 critical check not fully tested.*To test it, set VERA_API_KEY_OTHER_PARTNER/is,
      );
    expect((await runAgainst([], {})).criticalUntried).toEqual([]);
  });
});

describe("trouble that a retry gets past", () => {
  const TROUBLE = { 502: textReply(502, "Bad gateway"), 429: rateLimited(1), 500: textReply(500, "Crashed") };

  test("is counted, each kind with its rate, and fails nothing", () =>
    holds(
      5,
      fc.constantFrom(429, 500, 502),
      fc.integer({ min: 8, max: 15 }),
      anySeed,
      (status, every, seed) =>
        withSimulation(
          when(({ index }) => index % every === every - 1, { intercept: () => TROUBLE[status] }),
          async (target, { calls }) => {
            const report = await runConformance({
              ...target,
              ...ONE_KEY,
              seed,
              profile: "smoke",
              apis: ["v3"],
            });
            const met = calls.filter(({ reply }) => reply.status === status).length;
            expect([report.verdict, report.usage.retried > 0]).toEqual(["conformant", true]);
            expect(resultOf(report, "v3.http.available")).toMatchObject({
              status: "warn",
              message: `${met} of ${calls.length} requests got ${status}`,
            });
          },
        ),
    ));

  test("is all counted in a world, where a correct server is not red", () =>
    holds(4, anySeed, anyKeys, async (seed, keys) => {
      const { report, calls } = await night(seed, {}, { ...keys, profile: "smoke" });
      const findings = ["v3", "v2"].flatMap((api) => resultOf(report, `${api}.http.available`).findings);
      const counted = findings.reduce((sum, { count }) => sum + count, 0);
      const met = calls.filter(({ role, reply }) => role !== "rateLimited" && reply.status >= 429).length;
      expect(counted).toBeGreaterThanOrEqual(Math.max(met, report.usage.retried ?? 0));
      expect(report.verdict).not.toBe("non-conformant");
    }));

  test("has a rate over the nights, and no trend", async (context) => {
    const options = { only: ["v2.http.available"], profile: "smoke", out: scratch(context).path("out") };
    await runWith(fault("v2-every-eighth-gets-502"), options);
    const report = await runWith(fault("v2-every-eighth-gets-502"), { ...options, seed: 2 });
    expect([report.verdict, report.changes.stillBroken]).toEqual(["conformant", []]);
    expect(renderMarkdown(report)).toMatch(/a transient error in \d+ of \d+ \(\d+%\) over 2 runs/);
  });

  test("is a breach if it is a 409 that only another thread explains, and not if a lock lingers", async () => {
    const id = "v3.threads.follow-up";
    const byKey = await runWith(fault("v3-one-lock-for-the-key"), allBut(id));
    const late = await runAgainst(withSettings({ lockLingerMs: 700 }), { only: [id] });
    expect(resultOf(byKey, id)).toMatchObject({
      status: "fail",
      message: expect.stringContaining("idle thread"),
    });
    expect([resultOf(late, id).status, late.questions.v3.busy > 0]).toEqual(["pass", true]);
  });
});

test("an excuse ends when its fault does, and one for a critical failure has a date", async (context) => {
  const { path } = scratch(context);
  const leak = fault("v3-no-key-accepted");
  const options = { only: [leak.check, "v3.auth.wrong-key"], baseline: path("known.yaml") };
  let seed = 0;
  const next = (edit, more) =>
    runAgainst(edit, { ...options, previous: path(`${seed}`), out: path(`${++seed}`), seed, ...more });

  const first = await next(leak.edit, { updateBaseline: true });
  const days =
    (Date.parse(/expires: (.*)/.exec(readFileSync(options.baseline, "utf8"))[1]) -
      Date.parse(first.startedAt.slice(0, 10))) /
    86_400_000;
  expect([first.verdict, days]).toEqual(["conformant", 14]);
  const spent = await next([]).catch((error) => error);
  expect([spent.report.verdict, spent.message]).toEqual(["conformant", expect.stringMatching(/is gone/)]);
  expect((await next([], { updateBaseline: true })).verdict).toBe("conformant");
  const back = await next(leak.edit);
  expect([back.verdict, back.changes.newlyBroken]).toEqual(["non-conformant", [leak.check]]);
});

test("a failure of every stream is fixed by any clean one, whatever its case", async (context) => {
  const options = { only: ["v3.stream.done-last"], out: scratch(context).path("out") };
  await runWith(fault("v3-no-done"), options);
  const { changes } = await runAgainst([], { ...options, profile: "smoke", seed: 2 });
  expect(changes.newlyFixed).toEqual(options.only);
});

test("a run whose only check warns is conformant", async () => {
  const report = await runWith(fault("v3-stack-in-400"), { only: ["v3.errors.extra-fields"] });
  expect([report.verdict, idsWith(report, "warn")]).toEqual(["conformant", ["v3.errors.extra-fields"]]);
});
