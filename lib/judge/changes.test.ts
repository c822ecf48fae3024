import { expect, test } from "vitest";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { firstViolation, formatSchema } from "../contract/formats.ts";
import { compared } from "./changes.ts";

const NIGHTS = {
  P: ["pass"],
  F: ["fail"],
  W: ["warn"],
  S: ["skip"],
  // Passes without the case that fails.
  N: ["pass", { subjects: [{ case: "another case" }] }],
  // Fails at a second place too.
  G: ["fail", { paths: ["/x", "/y"] }],
};

/** The last report of a run on each night, each stored as JSON and given to the next. */
function after(nights, rest = {}) {
  return [...nights].reduce((previous, letter, at) => {
    const [status, own] = NIGHTS[letter];
    const results = [madeUpResult("v3.a", status, { ...own, ...rest })];
    const report = madeUpReport(results, { day: at + 1 });
    return JSON.parse(JSON.stringify(previous ? compared(report, results, previous, true) : report));
  }, undefined);
}
const trends = ({ changes }) => Object.keys(changes).filter((name) => changes[name]?.[0] === "v3.a");

test.for([
  ["PP", undefined],
  ["PF", "newlyBroken", 2],
  ["PWF", "newlyBroken", 2],
  ["PFG", "newlyBroken", 2],
  ["PFFF", "stillBroken", 2],
  ["PFW", "stillBroken", 2],
  ["FSF", "stillBroken", 1],
  ["FNNF", "stillBroken", 1],
  ["GFG", "stillBroken", 1],
  ["F".repeat(40), "stillBroken", 1],
  ["FFP", "newlyFixed"],
  ["FSNP", "newlyFixed"],
  ["FPP", undefined],
  ["FN", "notRetried", 1],
  [`F${"N".repeat(32)}`, undefined],
  ["FS", "noLongerExercised", 1],
  ["FPF", "flaky", 3],
  ["FPFP", "flaky"],
  [`F${"P".repeat(10)}F`, "newlyBroken", 12],
])("the nights %s are %s", ([nights, trend, since]) => {
  const report = after(nights);
  expect(trends(report)).toEqual(trend ? [trend] : []);
  expect(report.results[0].brokenSince).toBe(since && madeUpReport([], { day: since }).startedAt);
  expect(firstViolation(formatSchema("report"), report)).toBeUndefined();
});

test("a critical failure that returns is newly broken, and not flaky", () => {
  expect(trends(after("FPPF", { impact: "critical" }))).toEqual(["newlyBroken"]);
});

test("the history holds the last 30 runs, oldest first", () => {
  const { results, earlierRuns } = after(`PPF${"P".repeat(27)}WSP`);
  expect(results[0].history).toEqual(["fail", ...Array(27).fill("pass"), "warn", "skip"]);
  expect([earlierRuns.length, earlierRuns[0].runId, earlierRuns[29].runId]).toEqual([30, "run-3", "run-32"]);
});

test("a slip that warns keeps its counts, and neither breaks nor is fixed", () => {
  const report = after("WPW", { slip: true });
  expect(trends(report)).toEqual([]);
  expect(report.results[0].slipHistory.map(({ breaches }) => breaches)).toEqual([1, 0]);
  expect(trends(after("WF", { slip: true }))).toEqual(["newlyBroken"]);
});

test("a failure stored without its case is not fixed by a run that was cut short", () => {
  const previous = after("F");
  delete previous.results[0].findings[0].case;
  const results = [madeUpResult("v3.a", "pass")];
  const next = (ranToEnd) => trends(compared(madeUpReport(results, { day: 2 }), results, previous, ranToEnd));
  expect([next(true), next(false)]).toEqual([["newlyFixed"], ["notRetried"]]);
});

test("another target is compared, but lends no history", () => {
  const results = [madeUpResult("v3.a", "fail")];
  const report = compared(
    madeUpReport(results, { target: "https://other.example" }),
    results,
    after("FPP"),
    true,
  );
  expect(report.changes).toMatchObject({ otherTarget: "https://staging.example", newlyBroken: ["v3.a"] });
  expect(report.earlierRuns).toBeUndefined();
  expect(report.results).toEqual([{ ...results[0], elsewhere: "pass" }]);
});

test("a recording that is judged again is not another night, and a new check starts unseen", () => {
  const results = [madeUpResult("v3.a", "fail"), madeUpResult("v3.new", "pass")];
  const report = compared(madeUpReport(results, { day: 2 }), results, after("PF"), true);
  expect(report.results.map(({ history }) => history)).toEqual([["pass"], ["skip"]]);
});
