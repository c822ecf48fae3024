import { describe, expect, test } from "vitest";
import { terminalOf } from "../../test/helpers/brevity.ts";
import { madeUpProbe } from "../../test/helpers/made-up.ts";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { renderAnnotations } from "./annotations.ts";
import { headline } from "./headline.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import { planLines } from "./plan.ts";
import { renderTerminal } from "./terminal.ts";

const terminal = (results, rest) => terminalOf(madeUpReport(results, rest));
const verbose = (results, rest) => terminalOf(madeUpReport(results, rest), { verbose: true });
const changes = (lists) => ({
  previousRunId: "0",
  newlyBroken: [],
  newlyFixed: [],
  noLongerExercised: [],
  fixedFindings: [],
  ...lists,
});

function failure(id, finding, rest) {
  const result = madeUpResult(id, "fail", rest);
  return { ...result, findings: [{ ...result.findings[0], ...finding }] };
}

test("every output leads with the worst", () => {
  const report = madeUpReport(
    [
      madeUpResult("v3.a.warned", "warn", { impact: "critical" }),
      madeUpResult("v3.a.minor", "fail", { impact: "minor" }),
      madeUpResult("v3.a.critical", "fail", { impact: "critical" }),
    ],
    { changes: changes({ newlyBroken: ["v3.a.minor"] }) },
  );
  const outputs = [renderTerminal, renderMarkdown, (it) => renderAnnotations(it).join("\n")];
  for (const render of outputs)
    expect([...new Set(render(report).match(/(?<=v3\.a\.)\w+/g))]).toEqual(["critical", "minor", "warned"]);
  expect(renderJunit(report).match(/(?<=name="v3\.a\.)\w+/g)).toEqual(["critical", "minor", "warned"]);
});

describe("the terminal", () => {
  test("gives a failure its impact, steps, source and request", () => {
    const steps = ["ask (streamed)", "follow up (JSON)"].map((label) => ({ label }));
    const exchanges = [{ id: 1, requestId: "req_1", startedAt: "2027-01-01T02:14:07Z", curl: "curl URL" }];
    const result = failure("v3.a.b", { steps, exchange: 1 }, { rerun: "again" });
    expect(terminal([result], { exchanges }).split("\n\n").at(-2).trim().split("\n")).toEqual([
      "FAIL  v3.a.b   major",
      "  /x is wrong. Seen in 1 of 10 answers.",
      "  Rule     What v3.a.b promises",
      "  Source   The guide",
      "  Steps    ask (streamed) → follow up (JSON)",
      "  Request  req_1 at 02:14:07 UTC",
      "  Rerun    again",
    ]);
    expect(verbose([result], { exchanges })).toContain("  Curl     curl URL\n");
  });

  test("says how to see a withheld value, only if it shows one", () => {
    const message = "the body is [string, 24 characters]";
    expect(terminal([failure("v3.a.b", {}, { message })])).toContain("--keep-text shows");
    expect(terminal([failure("v3.a.b")])).not.toContain("--keep-text");
  });

  test("shortens a long walk in the middle", () => {
    const steps = [..."abcdefgh"].map((label) => ({ label }));
    expect(terminal([failure("v3.a.b", { steps })])).toContain("a → 4 more steps → f → g → h\n");
  });

  test("gives a known failure one line, with its reason and its trend", () => {
    const result = failure(
      "v3.a.b",
      { excusedBy: "Ticket 4", trend: { label: "ongoing", since: "2026-12-24T02" } },
      { excused: true },
    );
    const lines = terminal([result], { changes: changes({ stillBroken: ["v3.a.b"] }) }).split("\n");
    expect(lines.filter((line) => line.includes("v3.a.b"))).toEqual([
      "KNOWN  v3.a.b   major, ongoing since 2026-12-24   Ticket 4",
    ]);
  });

  test("does not say that nothing has newly broken above a known failure that has", () => {
    const result = failure("v3.a.b", { excusedBy: "Ticket 4", trend: { label: "new" } }, { excused: true });
    const text = verbose([result], { changes: changes({ newlyBroken: ["v3.a.b"] }) });
    expect([text.includes("Newly broken\n  v3.a.b"), text.includes("Nothing has newly")]).toEqual([
      true,
      false,
    ]);
  });

  test("points to the report for a long curl line", () => {
    const exchanges = [{ id: 1, curl: `curl ${"x".repeat(500)}` }];
    expect(verbose([failure("v3.a.b", { exchange: 1 })], { exchanges })).toMatch(
      /Curl .*report.html#v3.a.b$/m,
    );
  });

  test("shows a slip's rate over the nights, the coverage, and timing beside the previous run's", () => {
    const lane = (ms) => [{ api: "v3", lane: "json", answers: 2, end: { medianMs: ms, worstMs: 2 * ms } }];
    const history = {
      history: ["pass", "warn"],
      slipHistory: [0, 2].map((breaches) => ({ seen: 10, breaches })),
    };
    const text = verbose([madeUpResult("v3.a.b", "warn", { slip: true, ...history })], {
      specCoverage: ["answer", "nothing"].map((seen) => ({
        operation: "POST /x",
        kind: "status",
        name: "200",
        seen,
      })),
      timing: lane(2000),
      changes: changes({ previousTiming: lane(1000) }),
    });
    expect(text).toContain("seen in 3 of 30 (10%) over 3 runs");
    expect(text).toContain(
      "of 2 items in the spec, 1 tested by a real answer, 0 only by a free request, and 1 not at all",
    );
    expect(text).toMatch(/^v3, JSON .* 2.0 s \(was 1.0 s\) +4.0 s \(was 2.0 s\)$/m);
  });

  test("sets another target beside this one, and calls nothing newly broken", () => {
    const text = verbose(
      [
        madeUpResult("v3.a.b", "fail", { elsewhere: "pass" }),
        madeUpResult("v3.a.c", "skip", { elsewhere: "pass" }),
      ],
      {
        changes: changes({ otherTarget: "https://production.example", newlyBroken: ["v3.a.b"] }),
      },
    );
    expect(text).toContain("v3.a.b: fail here, pass there.");
    expect(text).toContain("only on https://production.example\n  v3.a.c: skip here, pass there.");
    expect(text).not.toMatch(/newly broken/i);
  });
});

test.for([
  [{}, "The server is conformant"],
  [{ mock: true }, "The mock is conformant"],
  [{ command: "client" }, "The client is conformant"],
  [{ command: "proxy", mock: true }, "The traffic is conformant"],
  [{ command: "judge" }, "The recording is conformant"],
  [{ command: "onboard", checklist: { verdict: "Not ready yet", left: [] } }, "Not ready yet"],
])("the headline of %j names what was tested", ([rest, title]) => {
  expect(headline(madeUpReport([], rest)).title).toBe(title);
});

test("a report of traffic says whose the failures are, and that it was blanked", () => {
  const results = [madeUpResult("v3.client.valid-bodies", "fail"), madeUpResult("v3.a.b", "pass")];
  const traffic = { source: "proxy", blanked: true };
  const report = madeUpReport(results, { command: "proxy", traffic });
  expect(terminalOf(report)).toContain("v3.client.valid-bodies   major, the caller's");
  expect(headline(report).caveats).toContainEqual(expect.stringContaining("blanked"));
});

test("a dry run lists the paid probes, sums the free ones, and gives the time at the rate in force", () => {
  const probes = [
    madeUpProbe("v3.body.a", 100, 0),
    madeUpProbe("v2.body.a", 70, 0),
    madeUpProbe("v3.ask.a", 10, 9),
  ];
  const cost = { requests: 180, answers: 9 };
  const lines = planLines({ probes, cost, caps: cost, checks: [], skipped: {} }, "URL", 1, 30);
  expect(lines.slice(1, 3).map((line) => line.split(/ {2,}/))).toEqual([
    ["(free probes)", "170", "0"],
    ["v3.ask.a", "10", "9"],
  ]);
  expect(lines.join("\n")).toContain("At 30 requests a minute, that takes about 6 minutes");
});
