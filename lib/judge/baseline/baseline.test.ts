import { symlinkSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { madeUp, madeUpCheck, SCOPE } from "../../../test/helpers/made-up.ts";
import { scratch } from "../../../test/helpers/scratch.ts";
import { judge } from "../judge.ts";
import { conclude, readVerdictRules, verdictOf } from "../verdict.ts";

const [LEAK, DONE] = ["v3.payloads.trimmed", "v3.stream.done-last"];
const UNIT = { tool: "medcalc", lane: "streamed", path: "/output/inputs/*/unit" };
const CLEAN = `version: 1
known:
  - check: ${LEAK}
    tool: medcalc
    lane: streamed
    path: /output/inputs/*/unit
    reason: Ticket 12
    expires: 2999-01-31
`;

/** Judges made-up answers, one at each place, of which the first `bad` breach the check. */
function resultOf(id, places, bad) {
  const exchanges = places.map(({ tool, lane, turn, case: label = "a case" }) =>
    madeUp({
      status: 200,
      intent: { tool, label },
      sent: { stream: lane !== "json", thread_id: turn && "t" },
    }),
  );
  const check = madeUpCheck(id, (exchange) => {
    const at = exchanges.indexOf(exchange);
    return at < bad ? { path: places[at].path, message: JSON.stringify(places[at]) } : undefined;
  });
  return judge([check], { scope: SCOPE, tried: [], skipped: {}, blockers: [], exchanges }, false)[0];
}
const failing = (id, ...places) => resultOf(id, places, places.length);
const having = (id, status) => resultOf(id, status === "pass" ? [UNIT] : [], 0);

const TODAY = "2027-01-05";
function concluded(results, blockers, rules) {
  const outcome = conclude(results, { blockers, today: TODAY, startedAt: `${TODAY}T02:00:00Z` }, rules);
  return { ...outcome, verdict: verdictOf({ ...outcome, scope: rules }) };
}

function judged(context, text, results, { blockers = [], ...options } = {}) {
  const { write, path, read } = scratch(context);
  const baseline = text === undefined ? path("known.yaml") : write("known.yaml", text);
  return {
    ...concluded(
      [...results, having("v3.other", "pass")],
      blockers,
      readVerdictRules({ baseline, ...options }, [LEAK, DONE]),
    ),
    text: read("known.yaml"),
  };
}

test("a run in which nothing passed is not conformant, though every failure is excused", (context) => {
  const rules = readVerdictRules({ baseline: scratch(context).write("known.yaml", CLEAN) }, [LEAK]);
  expect(concluded([failing(LEAK, UNIT)], [], rules)).toMatchObject({
    verdict: "inconclusive",
    blockers: ["No check passed: the run saw only failures that the baseline excuses."],
  });
});

describe("an entry", () => {
  test("excuses its failure, which is still shown", (context) => {
    const { verdict, results } = judged(context, CLEAN, [failing(LEAK, UNIT)]);
    expect(verdict).toBe("conformant");
    expect(results[0]).toMatchObject({
      status: "fail",
      excused: true,
      findings: [{ excusedBy: "Ticket 12" }],
    });
  });

  test.for([{ path: "/output/formula" }, { lane: "json" }, { tool: "priorAuth" }])(
    "does not excuse %j",
    (other, context) => {
      const { verdict, results } = judged(context, CLEAN, [failing(LEAK, UNIT, { ...UNIT, ...other })]);
      expect(verdict).toBe("non-conformant");
      expect(results[0].message).toContain(JSON.stringify({ ...UNIT, ...other }));
    },
  );

  test("is reported when its check fails only elsewhere, as after a typo", (context) => {
    const { baseline } = judged(context, CLEAN.replace("medcalc", "medCalc"), [failing(LEAK, UNIT)]);
    expect(baseline.notes).toMatchObject([
      { kind: "unmatched", message: expect.stringContaining("medCalc") },
    ]);
  });

  test("holds on its last day, and excuses nothing after it", (context) => {
    const until = (day) => judged(context, CLEAN.replace("2999-01-31", day), [failing(LEAK, UNIT)]);
    expect(until(TODAY).verdict).toBe("conformant");
    expect(until("2020-01-31")).toMatchObject({
      verdict: "non-conformant",
      baseline: { notes: [{ kind: "expired" }] },
    });
  });

  test("is reported when its check passes, but not when it was not seen", (context) => {
    expect(judged(context, CLEAN, [having(LEAK, "pass")]).baseline.notes).toMatchObject([
      { kind: "now-passes" },
    ]);
    expect(judged(context, CLEAN, [having(LEAK, "inconclusive")]).baseline.notes).toEqual([]);
  });
});

describe("a file as people save it", () => {
  test.for([
    ["with a BOM and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["with a comment and CR alone", `# Ours\n${CLEAN}`.replaceAll("\n", "\r")],
    ["with markers and no version", `---\n${CLEAN.replace("version: 1\n", "")}...\n`],
    ["with quotes and spaces", CLEAN.replace(/: (.+)/g, ': " $1 "  ')],
    [
      "as JSON",
      JSON.stringify({ version: 1, known: [{ check: LEAK, ...UNIT, reason: "x", expires: null }] }),
    ],
  ])("is read %s", ([, text], context) => {
    expect(judged(context, text, [failing(LEAK, UNIT)]).verdict).toBe("conformant");
  });

  test.for([
    [CLEAN.replace(LEAK, "v3.payload.trimmed"), /entry 1 names v3.payload.trimmed, which is not a check/],
    [CLEAN.replace("2999-01-31", "01/02/2999"), /expires on "01\/02\/2999"; write a real day/],
    [CLEAN.replace("2999-01-31", "2999-02-30"), /write a real day/],
    [CLEAN.replace("expires", "expiry"), /has the field "expiry"/],
    [CLEAN.replace("streamed", "sse"), /has the lane "sse"/],
    [CLEAN.replace("Ticket 12", ""), /has no reason/],
    [CLEAN.replace("version: 1", "version: 3"), /its version is 3/],
    [CLEAN.replace("    tool", "\ttool"), /line 4 is not YAML/],
    [Buffer.from(`\uFEFF${CLEAN}`, "utf16le"), /not UTF-8/],
    ["#".repeat(2 ** 20 + 1), /limit of 1 MiB/],
    [undefined, /Cannot read the baseline/],
  ])("is refused with the cause: %#", ([text, message], context) => {
    expect(() => judged(context, text, [])).toThrow(message);
  });
});

describe("--update-baseline", () => {
  const update = { updateBaseline: true };

  test.for([undefined, "", "# Ours\n", "known: [] # Ours\n", "version: 1\nknown:\n  # Ours\n"])(
    "starts from %j",
    (start, context) => {
      const results = [failing(LEAK, UNIT), failing(DONE, { path: "404" })];
      const { verdict, text } = judged(context, start, results, update);
      expect(verdict).toBe("conformant");
      expect(text.includes("# Ours")).toBe(Boolean(start));
      expect(judged(context, text, results).verdict).toBe("conformant");
      expect(judged(context, text, results, update).text).toBe(text);
    },
  );

  test("adds a new place, and keeps comments, reasons and line ends", (context) => {
    const commented =
      `# Top\n${CLEAN.replace("12", "12 # Ask Sam").replace("  - ", "  # Leaks\n  - ")}`.replaceAll(
        "\n",
        "\r\n",
      );
    const results = [resultOf(LEAK, [UNIT, { ...UNIT, lane: "json" }, { ...UNIT, turn: "follow-up" }], 2)];
    const { text } = judged(context, commented, results, update);
    expect(text.startsWith(commented.replace("version: 1", "version: 2"))).toBe(true);
    expect(text.slice(commented.length)).toContain("lane: json\r\n");
  });

  test("drops an entry that passes but keeps its comment; one that was not seen stays", (context) => {
    const commented = CLEAN.replace("12", "12 # Ask Sam");
    const after = (status, blockers) =>
      judged(context, commented, [having(LEAK, status)], { ...update, blockers }).text;
    expect(after("pass")).toMatch(/known:\s+\[\]\s+# v3.payloads.trimmed, now removed: Ask Sam/);
    expect(after("skip")).toBe(commented);
    expect(after("pass", ["Cut short."])).toBe(commented);
  });

  test("writes through a link, which stays a link", (context) => {
    const { write, path, read } = scratch(context);
    symlinkSync(write("shared.yaml", ""), path("known.yaml"));
    const rules = readVerdictRules({ baseline: path("known.yaml"), ...update }, [LEAK]);
    concluded([resultOf(LEAK, [{}], 1)], [], rules);
    expect(read("shared.yaml")).toContain(LEAK);
  });

  test("writes one entry for one cause, which excuses no other place and goes only when its case holds", (context) => {
    const handouts = [
      { tool: "patientHandout", case: "a handout" },
      { tool: "patientHandout", turn: "follow-up" },
    ];
    const all = [...handouts, {}, { turn: "follow-up" }];
    const { text } = judged(context, "", [resultOf(DONE, all, 2)], update);
    expect(text.match(/- check/g)).toHaveLength(1);
    expect(judged(context, text, [resultOf(DONE, all, 4)]).verdict).toBe("non-conformant");
    expect(judged(context, text, [resultOf(DONE, all.slice(1), 0)], update).text).toBe(text);
    expect(judged(context, text, [resultOf(DONE, all, 0)], update).text).not.toContain(DONE);
  });

  test("does not renew an expired entry", (context) => {
    const expired = CLEAN.replace("2999", "2020");
    expect(judged(context, expired, [failing(LEAK, UNIT)], update)).toMatchObject({
      verdict: "non-conformant",
      text: expired,
    });
  });
});

test("a habit's entry takes in the kinds that always slip, since another night may prove it on one of them", (context) => {
  const night = (...tools) => {
    const exchanges = [...tools, "priorAuth"].map((tool) => madeUp({ status: 200, sent: { tools: [tool] } }));
    const check = madeUpCheck(LEAK, (it) => (it === exchanges.at(-1) ? undefined : "it slips"), {
      slip: true,
    });
    return judge([check], { scope: SCOPE, tried: [], skipped: {}, blockers: [], exchanges }, false);
  };
  const { text } = judged(context, undefined, night("drug", "drug", "drug", "medcalc"), {
    updateBaseline: true,
  });
  expect(judged(context, text, night("drug", "medcalc", "medcalc", "medcalc")).verdict).toBe("conformant");
  expect(text).not.toContain("priorAuth");
});

test.for([
  ["major", "v3.threads.seeded-1", "conformant"],
  ["major", "v3.ask.plain", "non-conformant"],
  ["critical", "v3.threads.seeded-1", "non-conformant"],
])("a known %s failure, met with another tool by %s, is %s", ([impact, probe, verdict], context) => {
  const exchanges = [["drug"], ["medcalc", probe], ["priorAuth"]].map(([tool, probe]) =>
    madeUp({ status: 200, sent: { tools: [tool] }, probe }),
  );
  const check = madeUpCheck(LEAK, (it) => (it === exchanges.at(-1) ? undefined : "it is wrong"), { impact });
  const optionalProbes = ["v3.threads.seeded-1"];
  const results = judge(
    [check],
    { scope: SCOPE, tried: [], skipped: {}, blockers: [], optionalProbes, exchanges },
    false,
  );
  const known = `version: 2\nknown:\n  - { check: ${LEAK}, tool: drug, reason: Ticket 12 }\n`;
  expect(judged(context, known, results).verdict).toBe(verdict);
  expect(judged(context, known, results, { updateBaseline: true }).text.includes("medcalc")).toBe(
    verdict !== "conformant",
  );
});
