// What a reader sees first, and how much of it. The tests of the faults hold each fault's output to the same limits.

import { describe, expect, test } from "vitest";
import { onboard } from "../commands/onboard.ts";
import { howToTest } from "../lib/judge/untried.ts";
import { MOCK_KEYS } from "../lib/mock/route/accounts.ts";
import { TOPICS } from "../lib/model/checks/topics.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { renderMarkdown } from "../lib/report/markdown.ts";
import { renderHtml } from "../lib/report/pages/report.ts";
import { excessesOf, terminalOf } from "./helpers/brevity.ts";
import { cli, SEED } from "./helpers/cli.ts";
import { madeUpReport, madeUpResult } from "./helpers/made-up-report.ts";
import { faultNamed, runAgainst, runWith, withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const ONE_KEY = { keys: { main: MOCK_KEYS.main }, refusedQuestion: undefined, limitedTools: undefined };
const LEAK = faultNamed("v3-calculator-leaks-formula");
const [green, red] = [await runAgainst([], ONE_KEY), await runWith(LEAK, ONE_KEY)];

const bodyOf = (report) => renderHtml(report).split("<body>")[1];
const lineCount = ({ all }) => all.trimEnd().split("\n").length;

function expectInOrder(text, parts) {
  expect(parts.filter((part) => !text.includes(part))).toEqual([]);
  expect(parts.toSorted((a, b) => text.indexOf(a) - text.indexOf(b))).toEqual(parts);
}

test("the topics come first, then the failure, and only then what was not tested", () => {
  const topics = [TOPICS["strict-bodies"], TOPICS.drift];
  const gap = "critical checks not fully tested";
  expectInOrder(terminalOf(red), [...topics, LEAK.check, "NON-CONFORMANT", gap]);
  expectInOrder(terminalOf(red, { verbose: true }), [
    ...topics,
    LEAK.check,
    "Not tested",
    "Coverage",
    "NON-CONFORMANT",
  ]);
  expectInOrder(renderMarkdown(red), [...topics, LEAK.check, "**Non-conformant", gap, "## Not tested"]);
  expectInOrder(bodyOf(red), [...topics, LEAK.check, 'id="to-fix"', "In the spec, and not tested", gap]);
});

describe("a green run with one key", () => {
  test("is short, and says what each missing key must be", () => {
    expect([green.verdict, excessesOf(green)]).toEqual(["conformant", []]);
    expect(terminalOf(green).split("\n").at(-1)).toMatch(
      /^To test them, set .*NO_TOOLS \(a v3 key that lacks a tool.*NO_ACCESS \(a key not enabled.*OTHER_PARTNER \(another partner's/,
    );
  });

  test("links its count of critical checks to just those, the partly tested too", () => {
    const { criticalUntried, results } = green;
    expect(results.some(({ id, status }) => criticalUntried.includes(id) && status === "pass")).toBe(true);
    const gap = `${criticalUntried.length} critical checks not fully tested`;
    const markdown = renderMarkdown(green);
    expect(markdown.split("\n")[0]).toContain(`[${gap}](#not-tested)`);
    expect(markdown).toContain(`## Not tested\n\n- Critical: ${criticalUntried.join(", ")}.`);

    const page = bodyOf(green);
    expect(page.split("</h1>")[0]).toContain(`<a href="#critical-untested">${gap}</a>`);
    const group = page.split('id="critical-untested"')[1].split('class="rows')[0];
    expect(group.match(/(?<=class="row check" id=")[^"]+/g).sort()).toEqual(criticalUntried.toSorted());
  });

  test("stays short under many warnings and known failures, and says how to see the rest", () => {
    const lesser = [..."abcdefghijklmnopqrstuvwxyz"].map((name, at) =>
      at % 2 ? madeUpResult(`v3.a.${name}`, "warn") : madeUpResult(`v3.a.${name}`, "fail", { excused: true }),
    );
    const report = { ...green, results: [...green.results, ...lesser] };
    expect(excessesOf(report)).toEqual([]);
    expect(excessesOf({ ...red, results: [...red.results, ...lesser] })).toEqual([]);
    expect(terminalOf(report)).toMatch(/and 2\d more: add --verbose/);
    for (const { id } of lesser) expect(terminalOf(report, { verbose: true })).toContain(id);
  });
});

test.for([{ profile: "free" }, { profile: "smoke" }, { topics: ["sse"] }, { only: ["v3.body.not-json"] }])(
  "a green run of %j is short, beside an earlier run too",
  async (options, context) => {
    const { folder } = scratch(context);
    for (const _ of [1, 2]) {
      const report = await runAgainst([], { ...ONE_KEY, ...options, out: folder });
      expect([report.verdict, excessesOf(report)]).toEqual(["conformant", []]);
    }
  },
);

test("the next step names one profile, the widest that is needed", () => {
  const reasons = ["smoke", "full", "standard"].map((need) => ({ unseen: "needs", need }));
  expect(howToTest(reasons)).toBe("give --profile full");
});

test("onboarding is short, and does not read as conformant while its checklist is open", async () => {
  const { report, checklist } = await withSimulation([], (target) => onboard(target));
  expect([report.verdict, excessesOf(report, { checklist })]).toEqual(["conformant", []]);
  const markdown = renderMarkdown(report);
  expect(markdown).toMatch(/^# Vera conformance: Rehearsal: Not ready yet.*The checklist waits on/s);
  expect(markdown + terminalOf(report, { checklist })).not.toMatch(/conformant/i);
});

test("GitHub shows ten warnings, and that the run was cut short is the first", () => {
  const warnings = [..."abcdefghijkl"].map((name) => madeUpResult(`v3.a.${name}`, "warn"));
  const report = madeUpReport(warnings, { blockers: ["The deadline passed."], cutShort: true });
  expect(renderAnnotations(report).find((line) => line.startsWith("::warning"))).toContain("Run cut short");
});

test("the command keeps to the limits, and its rerun line costs what it says", async (context) => {
  const { folder, read } = scratch(context);
  const run = (...args) => cli(args, { cwd: folder, env: { CI: "" } });
  const failed = await run("--mock", "--fault", LEAK.name, "--topic", "trimmed-payloads", ...SEED);
  expect([failed.status, lineCount(failed) <= 30], failed.all).toEqual([1, true]);
  const [, cost] = / --last-failed {3}\((\d+) mock answers?\)$/m.exec(failed.stdout);
  expect((await run("--last-failed")).status).toBe(1);
  expect(JSON.parse(read("reports/report.json")).usage.answers).toBe(Number(cost));

  const passed = await run("--mock", "--profile", "free", ...SEED);
  expect([passed.status, lineCount(passed) <= 20], passed.all).toEqual([0, true]);
});
