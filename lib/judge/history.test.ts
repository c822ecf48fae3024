import { expect, test } from "vitest";
import { madeUp, madeUpCheck, madeUpRecording, ownPrivacy } from "../../test/helpers/made-up.ts";
import { firstViolation, formatSchema } from "../contract/formats.ts";
import { builtInContract } from "../contract/load.ts";
import { makeReport } from "./make-report.ts";

const [X, Y] = ["/x", "/y"].map((path) => ({ path, message: "is wrong" }));
/** What the check makes of the one request of each night. */
const NIGHTS = {
  P: {},
  F: { outcome: X },
  W: { outcome: { ...X, soft: true } },
  // Fails at a second path too, or only there.
  G: { outcome: [X, Y] },
  Y: { outcome: Y },
  // Sends no request, or another one, or is cut short.
  S: { label: null },
  N: { label: "another case" },
  C: { blockers: ["Cut short."] },
};
const startOf = (day) => new Date(Date.UTC(2027, 0, day, 2)).toISOString();

function reportOf(letter, day, previous, { declared, ...rest } = {}) {
  const { outcome, label = "a case", blockers = [] } = NIGHTS[letter];
  const checks = [madeUpCheck("v3.a", () => outcome, declared)];
  const exchanges = label ? [madeUp({ status: 200, intent: { label } })] : [];
  const recording = madeUpRecording(checks, exchanges, {
    runId: `run-${day}`,
    startedAt: startOf(day),
    blockers,
    ...rest,
  });
  const rules = { strict: false, require: [], privacy: ownPrivacy(), previous };
  return JSON.parse(JSON.stringify(makeReport("run", recording, checks, builtInContract(), rules)));
}

/** The last report of a run on each night, each given to the next. */
const after = (nights, rest) =>
  [...nights].reduce((previous, letter, at) => reportOf(letter, at + 1, previous, rest), undefined);
const lists = ({ changes }) => Object.keys(changes).filter((name) => changes[name]?.[0] === "v3.a");
const trendOf = ({ results }) => results[0].findings[0]?.trend;

test.for([
  ["PP"],
  ["PF", "newlyBroken", { label: "new", since: startOf(2) }],
  ["NF", "newlyBroken", { label: "new", firstTry: true }],
  ["SF", "newlyBroken", { label: "new", firstTry: true }],
  ["PFG", "newlyBroken", { label: "ongoing" }],
  ["PFFF", "stillBroken", { label: "ongoing", since: startOf(2) }],
  ["FSNCF", "stillBroken", { label: "ongoing", since: startOf(1) }],
  ["F".repeat(40), "stillBroken", { label: "ongoing", since: startOf(1) }],
  ["FFPF", "newlyBroken", { label: "returned", seen: 3, tried: 4 }],
  ["FPFF", "stillBroken", { label: "ongoing", since: startOf(3) }],
  [`F${"P".repeat(40)}F`, "newlyBroken", { label: "returned" }],
  ["FFP", "newlyFixed"],
  ["FSNP", "newlyFixed"],
  ["FPFP", "newlyFixed"],
  ["FPP"],
  ["FN"],
  ["FC"],
  ["FS", "noLongerExercised"],
])("the nights %s are %s", ([nights, list, trend]) => {
  const report = after(nights);
  expect(lists(report)).toEqual(list ? [list] : []);
  expect(trendOf(report)).toEqual(trend && expect.objectContaining(trend));
  expect(trendOf(report)?.firstTry).toBe(trend?.firstTry);
  expect(firstViolation(formatSchema("report"), report)).toBeUndefined();
});

test("one finding is fixed while another of its check goes on", () => {
  expect(after("GY").changes).toMatchObject({
    stillBroken: ["v3.a"],
    newlyFixed: [],
    fixedFindings: ["v3.a:wrong:/x"],
  });
});

test("each check has its status in the last 30 runs, oldest first", () => {
  const { results, earlierRuns } = after(`PPF${"P".repeat(27)}WSP`);
  expect(results[0].history).toEqual(["fail", ...Array(27).fill("pass"), "warn", "inconclusive"]);
  expect([earlierRuns.length, earlierRuns[0].runId, earlierRuns[29].runId]).toEqual([30, "run-3", "run-32"]);
});

test("a slip that warns keeps its counts, and neither breaks nor is fixed", () => {
  const report = after("FPF", { declared: { slip: true } });
  expect([lists(report), trendOf(report)]).toEqual([[], undefined]);
  expect(report.results[0].slipHistory.map(({ breaches }) => breaches)).toEqual([1, 0]);
});

test("another target is compared, but lends no history, unless it has the same name", () => {
  const moved = (name) =>
    reportOf("F", 3, after("PF", { name: "staging" }), { target: "https://other.example", name });
  expect(moved("production")).toMatchObject({
    changes: { otherTarget: "https://staging.example" },
    results: [{ elsewhere: "fail" }],
  });
  expect([trendOf(moved()), moved().earlierRuns, moved().history.findings[0].runs.length]).toEqual([
    undefined,
    undefined,
    1,
  ]);
  expect(trendOf(moved("staging"))).toMatchObject({ label: "ongoing", since: startOf(2) });
});

test("a recording that is judged again is not another night", () => {
  const first = after("FPF");
  const again = reportOf("F", 3, first);
  expect([trendOf(again), again.history, again.results[0].history]).toEqual([
    trendOf(first),
    first.history,
    ["fail", "pass"],
  ]);
});
