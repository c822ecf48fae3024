import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUp, madeUpCheck, madeUpRecording, ownPrivacy } from "../../../test/helpers/made-up.ts";
import { scratch } from "../../../test/helpers/scratch.ts";
import { builtInContract } from "../../contract/load.ts";
import { makeReport } from "../make-report.ts";
import { readVerdictRules } from "../verdict.ts";
import { describeUpdate } from "./update.ts";

const [LEAK, DONE, KEY] = ["v3.payloads.trimmed", "v3.stream.done-last", "v3.auth.wrong-key"];
const UNIT = { tool: "medcalc", lane: "streamed", path: "/output/inputs/*/unit" };
const CLEAN = `version: 3
known:
  - check: ${LEAK}
    mistake: wrong
    path: /output/inputs/*/unit
    impact: major
    tools: [medcalc]
    lanes: [streamed]
    reason: Ticket 12
    expires: 2999-01-31
`;
const TODAY = "2027-01-05";

/** A check, with a made-up answer in each of these situations. The first `bad` of them breach it. */
function answering(id, situations, bad, declared) {
  const exchanges = situations.map(({ tool, lane, turn, case: label = "a case", probe }) =>
    madeUp({
      status: 200,
      probe,
      intent: { tool, label, walk: "w" },
      sent: {
        stream: lane !== "json",
        thread_id: turn && "t",
        tools: tool && [tool],
        question: `${++asked}`,
      },
    }),
  );
  const test = (exchange) => {
    const at = exchanges.indexOf(exchange);
    if (at < 0) return { unseen: "no-chance", what: "another check's" };
    const { path, mistake, impact } = situations[at];
    return at < bad ? { path, mistake, impact, message: JSON.stringify(situations[at]) } : undefined;
  };
  return { check: madeUpCheck(id, test, declared), exchanges };
}
let asked = 0;
const failing = (id, ...situations) => answering(id, situations, situations.length);
const passing = (id, ...situations) => answering(id, situations, 0);

function reportOn(baseline, tried, { blockers = [], ...options } = {}) {
  const known = { checks: [LEAK, DONE, KEY], tools: ["drug", "medcalc"] };
  const rules = { ...readVerdictRules({ baseline, ...options }, known), today: TODAY, privacy: ownPrivacy() };
  const checks = tried.map(({ check }) => check);
  const recording = madeUpRecording(
    checks,
    tried.flatMap(({ exchanges }) => exchanges),
    { blockers },
  );
  return makeReport("run", recording, checks, builtInContract(), rules);
}

/** The report with this baseline, and the baseline's text afterwards. */
function reported(context, text, tried, options) {
  const { write, path, read } = scratch(context);
  const baseline = text === undefined ? path("known.yaml") : write("known.yaml", text);
  return { ...reportOn(baseline, [...tried, passing("v3.other", {})], options), text: read("known.yaml") };
}
const kinds = ({ baseline }) => baseline.notes.map(({ kind }) => kind);

test("a run in which nothing passed is not conformant, though every failure is excused", (context) => {
  expect(reportOn(scratch(context).write("known.yaml", CLEAN), [failing(LEAK, UNIT)])).toMatchObject({
    verdict: "inconclusive",
    blockers: ["No check passed: the run saw only known failures."],
  });
});

describe("an entry", () => {
  test("excuses its failure, which is still shown", (context) => {
    const { verdict, results } = reported(context, CLEAN, [failing(LEAK, UNIT)]);
    expect(verdict).toBe("conformant");
    expect(results[0]).toMatchObject({
      status: "fail",
      excused: true,
      findings: [{ excusedBy: "Ticket 12" }],
    });
  });

  test.for([
    { path: "/output/formula" },
    { path: undefined },
    { mistake: "missing" },
    { impact: "critical" },
    { lane: "json" },
    { tool: "priorAuth" },
  ])("does not excuse %j", (other, context) => {
    const { verdict, results } = reported(context, CLEAN, [failing(LEAK, UNIT, { ...UNIT, ...other })]);
    expect(verdict).toBe("non-conformant");
    expect(results[0].message).toContain(JSON.stringify({ ...UNIT, ...other }));
  });

  test("is reported when its check fails only elsewhere, as after a typo", (context) => {
    expect(kinds(reported(context, CLEAN.replace("medcalc", "medCalc"), [failing(LEAK, UNIT)]))).toEqual([
      "unmatched",
    ]);
  });

  test("holds on its last day, and excuses nothing after it", (context) => {
    const until = (day) => reported(context, CLEAN.replace("2999-01-31", day), [failing(LEAK, UNIT)]);
    expect(until(TODAY).verdict).toBe("conformant");
    expect([until("2020-01-31").verdict, kinds(until("2020-01-31"))]).toEqual([
      "non-conformant",
      ["expired"],
    ]);
  });

  test.for([
    ["its request passes", [passing(LEAK, UNIT)], {}, true],
    ["its request passes, under --strict", [passing(LEAK, UNIT)], { strict: true }, true],
    ["only another field leaks", [failing(LEAK, { ...UNIT, path: "/output/formula" })], {}, true],
    ["only another tool is tried", [passing(LEAK, { tool: "drug" })], {}, false],
    [
      "another mistake hides it",
      [failing(LEAK, { ...UNIT, mistake: "missing", path: "/output" })],
      {},
      false,
    ],
    ["the run is cut short", [passing(LEAK, UNIT)], { blockers: ["Cut short."] }, false],
  ])("must be removed, or not, when %s", ([, tried, options, isGone], context) => {
    const report = reported(context, CLEAN, tried, options);
    expect(kinds(report).includes("now-passes")).toBe(isGone);
    expect(report.verdict).toBe(reported(context, "", tried, options).verdict);
  });

  test("stays while its failure is absent, if it is intermittent", (context) => {
    expect(kinds(reported(context, `${CLEAN}    intermittent: true\n`, [passing(LEAK, UNIT)]))).toEqual([]);
  });
});

describe("an entry that names no mistake", () => {
  const old = (fields) => `version: 2\nknown:\n  - { ${fields}, reason: Ticket 12 }\n`;

  test.for([
    [`check: ${LEAK}, tool: medcalc, lane: streamed`, { ...UNIT, impact: "critical" }, true],
    [`check: ${LEAK}, tool: medcalc, lane: json`, UNIT, false],
    [`check: ${LEAK}, turn: follow-up`, UNIT, false],
    [`check: ${LEAK}, path: /output/formula`, UNIT, false],
    [`check: ${LEAK}, tool: not stop, case: any`, UNIT, true],
    [`check: ${LEAK}, tool: not stop`, { tool: "stop" }, false],
    [`check: ${KEY}`, { impact: "major" }, true],
    [`check: ${KEY}`, { impact: "critical" }, false],
    [`check: ${KEY}, expires: 2999-01-01`, { impact: "critical" }, true],
  ])("%s, on %j", ([fields, situation, isExcused], context) => {
    const [, check] = /check: ([\w.-]+)/.exec(fields);
    expect(reported(context, old(fields), [failing(check, situation)]).verdict).toBe(
      isExcused ? "conformant" : "non-conformant",
    );
  });
});

describe("a file as people save it", () => {
  test.for([
    ["with a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["with a comment and CR alone", `# Ours\n${CLEAN}`.replaceAll("\n", "\r")],
    ["with markers and no version", `---\n${CLEAN.replace("version: 3\n", "")}...\n`],
    ["with quotes and spaces", CLEAN.replace(/: ([^[\n]+)$/gm, ': " $1 "  ')],
    [
      "as JSON",
      JSON.stringify({ version: 1, known: [{ check: LEAK, ...UNIT, reason: "x", expires: null }] }),
    ],
  ])("is read %s", ([, text], context) => {
    expect(reported(context, text, [failing(LEAK, UNIT)]).verdict).toBe("conformant");
  });

  test.for([
    [CLEAN.replace(LEAK, "v3.payload.trimmed"), /entry 1 names v3.payload.trimmed, which is not a check/],
    [CLEAN.replace("2999-01-31", "01/02/2999"), /expires on "01\/02\/2999"; write a real day/],
    [CLEAN.replace("2999-01-31", "2999-02-30"), /write a real day/],
    [CLEAN.replace("expires", "expiry"), /has the field "expiry"/],
    [CLEAN.replace("mistake: wrong", "mistake: wrong."), /has "wrong." as its mistake; write accepted or/],
    [CLEAN.replace("streamed", "sse"), /has "sse" as its lanes; write streamed or json/],
    [CLEAN.replace("Ticket 12", ""), /has no reason/],
    [CLEAN.replace("version: 3", "version: 4"), /its version is 4/],
    [CLEAN.replace("    mistake", "\tmistake"), /line 4 is not YAML/],
    [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), /not UTF-8/],
    [CLEAN.replace(/ +impact.*\n/, ""), /has no impact/],
    [CLEAN.replace(/expires.*/, "intermittent: true"), /is intermittent, so it needs "expires"/],
    ["#".repeat(2 ** 20 + 1), /limit of 1 MiB/],
    [undefined, /Cannot read the baseline .*no such file\. --update-baseline makes it/],
  ])("is refused with the cause: %#", ([text, message], context) => {
    expect(() => reported(context, text, [])).toThrow(message);
  });
});

describe("--update-baseline", () => {
  const update = { updateBaseline: true };

  test.for([undefined, "", "# Ours\n", "known: [] # Ours\n", "version: 1\nknown:\n  # Ours\n"])(
    "starts from %j",
    (start, context) => {
      const tried = [failing(LEAK, UNIT), failing(DONE, { path: "404" })];
      const { verdict, text } = reported(context, start, tried, update);
      expect(verdict).toBe("conformant");
      expect(text.includes("# Ours")).toBe(Boolean(start));
      expect(reported(context, text, tried).verdict).toBe("conformant");
      expect(reported(context, text, tried, update).text).toBe(text);
    },
  );

  test("adds a failure in another lane, and keeps comments, reasons and line ends", (context) => {
    const commented =
      `# Top\n${CLEAN.replace("12", "12 # Ask Sam").replace("  - ", "  # Leaks\n  - ")}`.replaceAll(
        "\n",
        "\r\n",
      );
    const { text, verdict } = reported(
      context,
      commented,
      [failing(LEAK, UNIT, { ...UNIT, lane: "json" })],
      update,
    );
    expect([text.startsWith(commented), text.match(/- check/g).length, verdict]).toEqual([
      true,
      2,
      "conformant",
    ]);
    expect(text).not.toMatch(/[^\r]\n/);
  });

  test("drops an entry that passes but keeps its comment; one that was not seen stays", (context) => {
    const commented = CLEAN.replace("12", "12 # Ask Sam");
    const after = (tried, blockers) => reported(context, commented, [tried], { ...update, blockers }).text;
    expect(after(passing(LEAK, UNIT))).toMatch(/known:\s+\[\]\s+# v3.payloads.trimmed, now removed: Ask Sam/);
    expect(after(passing(LEAK))).toBe(commented);
    expect(after(passing(LEAK, UNIT), ["Cut short."])).toBe(commented);
  });

  test("writes through a link, which stays a link", (context) => {
    const { write, path, read } = scratch(context);
    symlinkSync(write("shared.yaml", ""), path("known.yaml"));
    reportOn(path("known.yaml"), [failing(LEAK, {})], update);
    expect(read("shared.yaml")).toContain(LEAK);
  });

  const handouts = [
    { tool: "patientHandout", case: "a handout" },
    { tool: "patientHandout", turn: "follow-up" },
  ];
  const all = [...handouts, {}, { turn: "follow-up" }];

  test("writes one entry for one cause, which excuses no other tool and goes when its tool passes", (context) => {
    const { text } = reported(context, "", [answering(DONE, all, 2)], update);
    expect([text.match(/- check/g).length, /expires|intermittent/.test(text)]).toEqual([1, false]);
    expect(reported(context, text, [answering(DONE, all, 4)]).verdict).toBe("non-conformant");
    expect(reported(context, text, [passing(DONE, ...all.slice(2))], update).text).toBe(text);
    expect(reported(context, text, [passing(DONE, ...all)], update).text).not.toContain(DONE);
  });

  test("marks a failure that only some requests show, so that it stays excused as it comes and goes", (context) => {
    const twice = [...all, ...all];
    const { text } = reported(context, "", [answering(DONE, twice, 1)], update);
    expect(text).toMatch(/intermittent: true\n.*\n +expires: 2027-01-19/);
    for (const night of [answering(DONE, twice, 0), answering(DONE, twice.toReversed(), 1)])
      expect(reported(context, text, [night])).toMatchObject({
        verdict: "conformant",
        baseline: { notes: [] },
      });
  });

  test("gives a critical failure 14 days, and does not renew an expired entry", (context) => {
    expect(reported(context, "", [failing(LEAK, { impact: "critical" })], update).text).toContain(
      "expires: 2027-01-19",
    );
    const expired = CLEAN.replace("2999", "2020");
    expect(reported(context, expired, [failing(LEAK, UNIT)], update)).toMatchObject({
      verdict: "non-conformant",
      text: expired,
    });
  });

  test("a habit's entry takes in the kinds that always slip, since another night may prove it on one of them", (context) => {
    const night = (...tools) => [
      answering(
        LEAK,
        [...tools, "priorAuth"].map((tool) => ({ tool })),
        4,
        { slip: true },
      ),
    ];
    const { text } = reported(context, undefined, night("drug", "drug", "drug", "medcalc"), update);
    expect(reported(context, text, night("drug", "medcalc", "medcalc", "medcalc")).verdict).toBe(
      "conformant",
    );
    expect(text).toContain("tools: [drug, medcalc]");
  });
});

test("an update says how many entries it added and removed", () => {
  const [old, kept, added] = [LEAK, DONE, KEY].map((check) => ({ check }));
  const baseline = { file: "known.yaml", entries: [old, kept] };
  expect(describeUpdate(baseline, [kept, added])).toMatch(/known.yaml: 1 added, 1 removed\. Write a reason/);
  expect(describeUpdate(baseline, [old, kept])).toMatch(/0 added, 0 removed\.$/);
});
