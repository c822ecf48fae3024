import { expect, test } from "vitest";
import { knownOfMock } from "../commands/mock.ts";
import { runConformance } from "../commands/run.ts";
import { editAnswer } from "../lib/mock/edits/answers.ts";
import { replyWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { cutAfter, gzip, sendsStream } from "../lib/mock/edits/wire.ts";
import { rateLimited } from "../lib/mock/render/errors.ts";
import { jsonReply, textReply } from "../lib/mock/render/reply.ts";
import { FAULTS } from "../suites/faults.ts";
import { idsWith, messagesWith, runAgainst, TIMED, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { night } from "./simulation/night.ts";

const reports = new Map();
/** Each night is run once, if the test of seeds has not run it already. */
const reportOf = async (seed) => reports.get(seed) ?? (await night(seed)).report;

test("one seed gives the same recording and reports, byte for byte", async (context) => {
  const files = async (seed) => {
    const { folder, read } = scratch(context);
    reports.set(seed, (await night(seed, {}, { out: folder })).report);
    return ["exchanges.har", "report.json", "report.html"].map((name) =>
      read(name).replaceAll(folder, "OUT"),
    );
  };
  const [first, again, other] = [await files(3), await files(3), await files(4)];
  expect(first.map((text, at) => [text === again[at], text === other[at]])).toEqual(
    first.map(() => [true, false]),
  );
});

test("sockets and the simulation give the same statuses", async () => {
  const names = ["v3-no-done-after-handout", "v2-reset-mid-answer", "v3-stack-in-400", "v2-key-case-ignored"];
  const edits = [
    gzip("flushed"),
    ...FAULTS.filter(({ name }) => names.includes(name)).map(({ edit }) => edit),
  ];
  const options = { ...knownOfMock({}), skip: TIMED, maxAnswers: 60 };
  const statuses = ({ results }) => Object.fromEntries(results.map(({ id, status }) => [id, status]));
  const real = await withMock(edits, (target) => runConformance({ ...target, ...options }));
  expect(statuses(await runAgainst(edits, { ...options, answerMs: 0 }))).toEqual(statuses(real));
  expect(idsWith(real, "fail").length).toBeGreaterThanOrEqual(3);
});

test.for([0, 1, 2, 3, 4, 5])("a correct server is conformant on night %i", async (seed) => {
  const report = await reportOf(seed);
  expect([report.verdict, messagesWith(report, "fail"), report.blockers]).toEqual(["conformant", [], []]);
});

test.for([
  ["streams that stall", when(sendsStream, cutAfter(5, "open"))],
  ["threads that stay locked after a stall", when(sendsStream, cutAfter(5, "open")), 3_600_000],
  ["429s for ever", when(({ index }) => index > 5, replyWith(rateLimited(1)))],
  ["an outage for ever", when(({ index }) => index > 5, replyWith(textReply(503, "Down")))],
])("with --timeout 3, %s hold a run for under 30 s", async ([, edit, answerMs]) => {
  const { durationMs, verdict } = await runAgainst(edit, { timeout: 3, answerMs });
  expect([verdict, durationMs < 30_000], `${durationMs} ms`).toEqual(["inconclusive", true]);
});

test.for([
  ["a firewall's page", textReply(403, "<h1>Request blocked</h1>", "text/html")],
  ["a gateway's JSON", jsonReply(403, { message: "Forbidden" })],
  ["a login page", textReply(200, "<form>Sign in</form>", "text/html")],
  ["a redirect", { status: 302, headers: { location: "/login" } }],
])("%s in place of every reply, from any point on, blocks the run and fails nothing", async ([, reply]) => {
  for (const from of [2, 60, 200]) {
    const report = await runAgainst(when(({ index }) => index >= from, replyWith(reply)));
    expect([report.verdict, messagesWith(report, "fail")]).toEqual(["inconclusive", []]);
    expect(report.blockers.join()).toContain(`answered ${reply.status} in the API's place`);
    expect(report.usage.requests - from).toBeLessThan(70);
  }
});

test("a firewall that blocks one kind of question says nothing of the key's tools", async () => {
  const isBlocked = ({ body, lane }) => lane === "json" && /CHA2DS2|CURB/.test(body?.question);
  const blocking = when(isBlocked, replyWith(textReply(403, "<h1>Request blocked</h1>", "text/html")));
  const report = await runAgainst(blocking, { apis: ["v3"] });
  expect(report.questions.v3.forbidden).toBeGreaterThan(0);
  expect(idsWith(report, "fail")).not.toContain("v3.tools.consistent");
});

test("empty answers exercise nothing in the spec as a real answer does", async () => {
  const empty = editAnswer(() => ({ text: "", toolCalls: [] }));
  const { specCoverage } = await runAgainst(empty, { profile: "smoke" });
  expect(new Set(specCoverage.map(({ seen }) => seen))).toEqual(new Set(["free", "nothing"]));
});

test("one honest 429 at any point of smoke leaves it conformant", async () => {
  for (let at = 0; at < 55; at += 3) {
    const report = await runAgainst(
      when(({ index }) => index === at, replyWith(rateLimited(1))),
      { profile: "smoke" },
    );
    expect([at, report.verdict, report.blockers]).toEqual([at, "conformant", []]);
  }
});

test("a cap on concurrent answers does not hide a quota that stops another partner, and a low rate limit does", async () => {
  const fault = FAULTS.find(({ name }) => name === "v2-one-quota-for-all");
  const statusIn = async (answersAtOnce, perMinute) => {
    const world = { answersAtOnce, limit: { perMinute, sliding: true } };
    const { report } = await night(0, fault, { apis: ["v2"], world });
    expect(report.usage.retried).toBeGreaterThan(0);
    return report.results.find(({ id }) => id === fault.check).status;
  };
  expect([await statusIn(1, 120), await statusIn(9, 10)]).toEqual(["fail", "inconclusive"]);
});
