import { describe, expect, test } from "vitest";
import { prepareRun, runConformance } from "../commands/run.ts";
import { matches } from "../lib/basics/glob.ts";
import { replyWith, withSettings } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { errorReply, rateLimited } from "../lib/mock/render/errors.ts";
import { ACCOUNTS } from "../lib/mock/route/accounts.ts";
import { modelCalls as paid } from "./helpers/meter.ts";
import { idsWith, resultOf, runAgainst, withSimulation } from "./helpers/run.ts";

const ACCEPTS_ALL = withSettings({ gates: [] });

describe("the plan", () => {
  test.for([
    ["free", 350, 2],
    ["standard", 350, 30],
    ["full", 1000, 70],
  ])(
    "of %s has at most %i requests and %i answers, and the report has the real counts",
    ([profile, requests, answers]) => {
      // The mock itself forgets calls once they hold 32 MiB.
      const mock = { calls: [] };
      return withSimulation({ wire: (wire, call) => mock.calls.push(call) && wire }, async (target) => {
        expect((await prepareRun({ ...target, profile })).plan.caps).toEqual({ requests, answers });
        const report = await runConformance({ ...target, profile });
        expect(report.verdict).toBe("conformant");
        expect(mock.calls.some(({ rawBody }) => rawBody.length > 900_000)).toBe(profile !== "free");
        expect(report.usage).toMatchObject({ requests: mock.calls.length, answers: paid(mock) });
        expect(
          new Set(mock.calls.map(({ headers }) => headers["user-agent"].includes(report.runId))),
        ).toEqual(new Set([true]));
      });
    },
  );

  test("has a probe for everything that a check asks for", async () => {
    const { checks, probes } = await prepareRun({ mock: true, seed: 1 });
    const idle = checks.flatMap((check) =>
      check.probes.filter((glob) => !probes.some(({ id }) => matches(id, [glob]))),
    );
    expect(idle).toEqual([]);
  });

  test("sends the same bodies for the same seed, and others for another", async () => {
    const bodies = (seed) =>
      withSimulation([], async (target, mock) => {
        await runConformance({ ...target, profile: "free", seed });
        return mock.calls.map(({ rawBody }) => rawBody).sort();
      });
    const first = await bodies(5);
    expect(await bodies(5)).toEqual(first);
    expect(await bodies(6)).not.toEqual(first);
  });

  test("skips what a missing variable would unlock, and says which", async () => {
    const report = await runAgainst([], { keys: { main: "mock-key-main" }, refusedQuestion: undefined });
    expect(report.verdict).toBe("conformant");
    expect(resultOf(report, "v3.threads.isolated")).toMatchObject({
      status: "skip",
      message: "Needs VERA_API_KEY_OTHER_PARTNER (another partner's v3 key).",
    });
    expect(resultOf(report, "v2.refusal.json")).toMatchObject({
      status: "skip",
      message: "Needs VERA_REFUSED_QUESTION (a question that the server declines).",
    });
  });
});

describe("on a server that accepts everything", () => {
  test.for([
    [{ maxAnswers: 5, concurrency: 1 }, 5],
    [{ maxAnswers: 5, concurrency: 4 }, 5],
    [{ profile: "free" }, 2],
    [{}, 30],
  ])("%j pays for at most %i answers", ([options, most]) =>
    withSimulation(ACCEPTS_ALL, async (target, mock) => {
      const report = await runConformance({ ...target, ...options });
      expect(paid(mock)).toBeLessThanOrEqual(most);
      expect(report.verdict).toBe("non-conformant");
    }),
  );

  test("--max-requests holds exactly", () =>
    withSimulation(ACCEPTS_ALL, async (target, mock) => {
      await runConformance({ ...target, maxRequests: 10 });
      expect(mock.calls).toHaveLength(10);
    }));
});

describe("a run is inconclusive, never green, when", () => {
  test.for([
    ["the budget runs out", [], { maxAnswers: 3 }, /budget of answers ran out/],
    ["the deadline comes", [], { deadline: 0.5, answerMs: 5000 }, /--deadline of 0.5 s/],
    ["answers time out", [], { timeout: 0.3, answerMs: 5000, only: ["v2.json"] }, /--timeout of 0.3 s/],
    ["429s last", replyWith(rateLimited(86_400)), {}, /waiting on 429s/],
    ["every check is skipped", [], { profile: "free", only: ["v3.payloads"] }, /No check was tested/],
    [
      "a required check is not exercised",
      [],
      { profile: "free", require: ["v3.threads.busy"] },
      /busy is required/,
    ],
    [
      "the key lacks v3",
      when({ role: "main" }, { account: () => ACCOUNTS.noAccess }),
      {},
      /not enabled for v3/,
    ],
  ])("%s", async ([, edits, options, blocker]) => {
    const report = await runAgainst(edits, options);
    expect(idsWith(report, "fail")).toEqual([]);
    expect(report.verdict).toBe("inconclusive");
    expect(report.blockers.join()).toMatch(blocker);
  });
});

describe("pacing", () => {
  test("--rate spaces the requests of the whole run", () =>
    withSimulation([], async (target, mock) => {
      const { durationMs } = await runConformance({ ...target, only: ["*.auth"], rate: 1200 });
      expect(durationMs).toBeGreaterThanOrEqual((mock.calls.length - 1) * 50);
    }));

  test("Retry-After holds every probe back, and the request is sent again", () =>
    withSimulation(
      when(({ index }) => index === 20, replyWith(rateLimited(1))),
      async (target, { calls }) => {
        expect(
          (await runConformance({ ...target, profile: "free", keys: { main: target.keys.main } })).verdict,
        ).toBe("conformant");
        // Only what was already on its way may arrive during the wait.
        const during = calls
          .slice(21)
          .filter(({ time, role }) => role === "main" && time < calls[20].time + 1000);
        expect(during.filter(({ time }) => time > calls[20].time + 2)).toEqual([]);
        expect(calls.slice(21).map(({ rawBody }) => rawBody)).toContain(calls[20].rawBody);
      },
    ));

  test("a 500 that does not repeat only warns, unless --strict", async () => {
    const once = when(
      ({ index }) => index === 1,
      replyWith((call) => errorReply("internal_error", call)),
    );
    const options = { profile: "free", apis: ["v3"] };
    const report = await runAgainst(once, options);
    expect([report.verdict, idsWith(report, "warn")]).toEqual([
      "conformant",
      ["v3.http.no-server-error", "v3.http.available"],
    ]);
    expect((await runAgainst(once, { ...options, strict: true })).verdict).toBe("non-conformant");
  });
});
