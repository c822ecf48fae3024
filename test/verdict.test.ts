import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { prepareRun, runConformance } from "../commands/run.ts";
import { editPrompt, setInPayload } from "../lib/mock/edits/answers.ts";
import { setHeaders } from "../lib/mock/edits/replies.ts";
import { failWith, replyWith, withSettings } from "../lib/mock/edits/requests.ts";
import { all, when } from "../lib/mock/edits/when.ts";
import { rateLimited } from "../lib/mock/render/errors.ts";
import { textReply } from "../lib/mock/render/reply.ts";
import { MOCK_KEYS } from "../lib/mock/route/accounts.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { SLIPS } from "../lib/mock/scenarios/mishaps.ts";
import { FAULTS } from "../suites/faults.ts";
import { allBut, idsWith, resultOf, runAgainst, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const fault = (name) => FAULTS.find((it) => it.name === name).edit;
const V3_ANSWERS = { apis: ["v3"], only: ["v3.http", "v3.stream", "v3.threads"] };

describe.concurrent("no false red", () => {
  test("a key that is revoked in mid-run stops the run, and is named", async () => {
    const report = await runAgainst(
      when(({ index }) => index > 30, { account: () => undefined }),
      { apis: ["v3"], keys: { main: MOCK_KEYS.main } },
    );
    expect([report.verdict, idsWith(report, "fail")]).toEqual(["inconclusive", []]);
    expect(report.blockers).toEqual([expect.stringMatching(/began refusing VERA_API_KEY /)]);
  });

  test("a server that accepts unknown fields is blamed for that alone", async () => {
    const report = await runAgainst(fault("v3-unknown-fields-dropped"), {
      only: ["v3.body.unknown-field", "v3.threads"],
    });
    expect(idsWith(report, "fail")).toEqual(["v3.body.unknown-field"]);
  });

  test("a limit that all keys share is not taken for a Retry-After that is too short", async () => {
    const id = "v2.errors.rate-limit-true";
    const shared = when(
      (_, { calls }) => calls.some(({ role }) => role === "rateLimited"),
      replyWith(rateLimited(1)),
    );
    expect(resultOf(await runAgainst(shared, { only: [id] }), id)).toMatchObject({
      status: "inconclusive",
      message: expect.stringContaining("another limit"),
    });
  });

  test("a model is not said to have left a tool unused in a lane that gave no answer", async () => {
    const id = "v3.tools.delivers.medcalc";
    const report = await runAgainst(when({ lane: "json" }, replyWith(textReply(418, "No."))), { only: [id] });
    expect(resultOf(report, id).message).toBe("No complete answer came with medcalc enabled (JSON).");
  });

  test("a 500 for another partner's thread is not called a leak", async () => {
    const id = "v3.threads.isolated";
    const crash = when(
      ({ role }, { turns }) => role === "otherPartner" && turns.length > 0,
      failWith("internal_error"),
    );
    expect(resultOf(await runAgainst(crash, { only: [id] }), id)).toMatchObject({
      status: "fail",
      impact: "major",
    });
  });

  test("a cut in every stream is said to repeat", async () => {
    const report = await runAgainst(fault("v2-reset-mid-answer"), { only: ["v2.stream.finish-last"] });
    expect(resultOf(report, "v2.stream.finish-last").findings.map(({ message }) => message)).toEqual([
      expect.stringContaining("it repeats"),
    ]);
  });
});

test("a 503 on all of v2 leaves v3 to be tested", async () => {
  const down = when({ api: "v2" }, replyWith(textReply(503, "Unavailable")));
  const report = await runAgainst(down, { only: ["v3.auth", "v2.auth"], timeout: 5 });
  expect([report.verdict, resultOf(report, "v3.auth.wrong-key").status]).toEqual(["inconclusive", "pass"]);
});

describe.concurrent("no false green", () => {
  test("an answer with no text does not show that text is intact", async () => {
    const { edit } = SLIPS["no text"];
    const report = await runAgainst(edit, allBut("v3.answer.text-intact"));
    expect(resultOf(report, "v3.answer.text-intact").status).toBe("inconclusive");
  });

  test("a streamed handout with broken characters fails, even when its JSON escapes them", async () => {
    const { edit: escaped } = SCENARIOS.find(({ name }) => name === "escaped-json");
    const broken = when({ lane: "streamed" }, setInPayload("patientHandout", { content: "fiÃ¨vre" }));
    const report = await runAgainst(all(broken, escaped), allBut("v3.answer.text-intact"));
    const { status, message } = resultOf(report, "v3.answer.text-intact");
    expect([status, message]).toEqual(["fail", expect.stringContaining("a wrongly decoded character")]);
  });

  const baselineOf = async (context, edits, options) => {
    const baseline = scratch(context).path("known.yaml");
    await runAgainst(edits, { ...options, baseline, updateBaseline: true });
    return baseline;
  };

  test("an excused CORS header hides no error frame", async (context) => {
    const cors = setHeaders({ "access-control-allow-origin": "*" });
    const baseline = await baselineOf(context, cors, V3_ANSWERS);
    expect(readFileSync(baseline, "utf8").match(/- check/g)).toHaveLength(1);
    const report = await runAgainst([cors, fault("v3-error-frame-every-time")], { ...V3_ANSWERS, baseline });
    expect([report.verdict, resultOf(report, "v3.http.no-server-error").status]).toEqual([
      "non-conformant",
      "fail",
    ]);
  });

  test("an entry for handouts holds on another night, and excuses no other stream", async (context) => {
    const baseline = await baselineOf(context, fault("v3-no-done-after-handout"), V3_ANSWERS);
    const verdict = async (name) =>
      (await runAgainst(fault(name), { ...V3_ANSWERS, baseline, seed: 2 })).verdict;
    expect([await verdict("v3-no-done-after-handout"), await verdict("v3-no-done")]).toEqual([
      "conformant",
      "non-conformant",
    ]);
  });

  test("follow-ups that reach the model empty, where first turns do not, are reported", async () => {
    const blank = when(
      { followUp: true },
      editPrompt(() => ({ question: "", history: [] })),
    );
    const report = await runAgainst(blank, { only: ["v3.memory.kept"] });
    expect(resultOf(report, "v3.memory.kept")).toMatchObject({
      status: "warn",
      message: expect.stringContaining("name the drug"),
    });
  });

  test.for(["smoke", "standard"])(
    "%s does not pass a server that fails every JSON answer",
    async (profile) => {
      const report = await runAgainst(fault("v3-json-answer-crashes"), { profile });
      expect(report.verdict).toBe(profile === "smoke" ? "inconclusive" : "non-conformant");
    },
  );

  test("a saved stream with only an error is not conformant", async (context) => {
    const file = scratch(context).write(
      "error.sse",
      'data: {"type":"start"}\n\ndata: {"type":"error","errorText":"No."}\n\ndata: [DONE]\n\n',
    );
    expect((await judgeFile(file, {})).verdict).toBe("inconclusive");
  });
});

describe.concurrent("walks", () => {
  test("a failing one is shrunk, and its steps are reported", async () => {
    const report = await runAgainst(fault("v3-refusal-loses-the-thread"), {
      only: ["v3.threads.follow-up"],
      maxAnswers: 40,
    });
    const [shortest] = resultOf(report, "v3.threads.follow-up").findings.map(({ steps }) =>
      steps.map(({ label }) => label),
    );
    expect(shortest).toEqual([
      "ask (streamed, no tools)",
      "follow up with the refused question (JSON)",
      expect.stringMatching(/^follow up /),
    ]);
  });

  test("two follow-ups go together though the thread was freed late", async () => {
    const late = withSettings({ lockLingerMs: 300 });
    await withSimulation(late, async (target, { calls }) => {
      await runConformance({ ...target, ...allBut("v3.threads.busy") });
      const pair = calls.filter(
        ({ body }) => body?.question?.endsWith?.("Name the drug in your answer.") && body.thread_id,
      );
      expect(
        pair
          .slice(-2)
          .map(({ reply }) => reply.status)
          .sort(),
      ).toEqual([200, 409]);
      expect(pair.length % 2).toBe(0);
    });
  });

  test("a standard run takes every value of the spec to a real answer, and most pairs of v3's settings", () =>
    withSimulation([], async (target, { calls }) => {
      const { specCoverage } = await runConformance({ ...target, ...allBut("*.answer.utf8") });
      const values = specCoverage.filter(
        ({ kind, operation }) => kind === "request value" && operation.endsWith("v3"),
      );
      expect(new Set(values.map(({ seen }) => seen))).toEqual(new Set(["answer"]));
      const turns = calls
        .filter(({ api, route, answer }) => api === "v3" && route === "chat" && answer && !answer.refusal)
        .map(({ lane, followUp, body, headers }) => [
          lane,
          followUp,
          body.suggestions === true,
          "accept-encoding" in headers,
          body.country?.toUpperCase(),
        ]);
      const pairs = turns.flatMap((turn) =>
        turn.flatMap((a, i) => turn.slice(0, i).map((b, j) => `${i}=${a} ${j}=${b}`)),
      );
      // Four settings have two values each, and the country has three.
      expect(new Set(pairs).size / (6 * 4 + 4 * 6)).toBeGreaterThanOrEqual(0.95);
    }));

  test("a team's own questions take the place of ours", () =>
    withSimulation([], async (target, { calls }) => {
      await runConformance({ ...target, only: ["v2.answer.utf8"], questions: { none: ["Is rest enough?"] } });
      const asked = calls.filter(({ route, answer }) => route === "chat" && answer && !answer.refusal);
      expect(
        new Set(asked.map(({ body }) => body.question.replace(/^Case reference: \S+ /, "").slice(0, 15))),
      ).toEqual(new Set(["Is rest enough?"]));
    }));

  test("a model that ignores case references leaves the privacy of memory unproved", async () => {
    const { edit } = SCENARIOS.find(({ name }) => name === "ignores-code-words");
    expect(idsWith(await runAgainst(edit, { only: ["v2.memory"] }), "inconclusive")).toEqual([
      "v2.memory.private",
    ]);
  });
});

test("the smoke profile stays within 6 answers and 55 requests, and sends each of its cases", () =>
  withSimulation(
    [],
    async (target, { calls }) => {
      const { verdict, usage, results } = await runConformance({ ...target, profile: "smoke" });
      expect([verdict, usage.answers <= 6, calls.length <= 55]).toEqual(["conformant", true, true]);
      expect(results.filter(({ status }) => status !== "pass" && status !== "skip")).toEqual([]);
      const { plan } = await prepareRun({ ...target, profile: "smoke" });
      const count = (api) => plan.probes.find(({ id }) => id === `${api}.smoke.requests`).cost.requests;
      expect([count("v3"), count("v2")]).toEqual([16, 11]);
    },
    300,
  ));
