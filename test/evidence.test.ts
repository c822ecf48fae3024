// What a finding shows of its fault. The system tests hold every fault's marks against the correct mock.

import { expect, test } from "vitest";
import { judge } from "../lib/judge/judge.ts";
import { editText } from "../lib/mock/edits/wire.ts";
import { FAULTS } from "../suites/faults.ts";
import { madeUp, madeUpCheck, SCOPE } from "./helpers/made-up.ts";
import { compareMarks } from "./helpers/marks.ts";
import { messagesWith, resultOf, runAgainst, runWith } from "./helpers/run.ts";

const faultNamed = (name) => FAULTS.find((it) => it.name === name);
const marksOf = ({ excerpt }) => excerpt.lines.filter(({ marked }) => marked).map(({ text }) => text);

async function firstFinding(name, options) {
  const fault = faultNamed(name);
  const report = await runWith(fault, { only: [fault.check], ...options });
  return { fault, report, finding: resultOf(report, fault.check).findings[0] };
}

test.for([
  ["v3-tools-on-by-default", /^"(toolName|tool|kind)": /],
  ["v3-deltas-sent-twice", /^"delta": /],
  ["v2-keys-reordered", /^"metadata": \{"\w+":/],
])("%s is marked where it is", async ([name, marked]) => {
  expect(marksOf((await firstFinding(name)).finding)).toEqual([expect.stringMatching(marked)]);
});

test("the comparison with the correct mock tells a true mark from an untrue one", async () => {
  const { fault, report, finding } = await firstFinding("v3-italy-rejected", { profile: "free" });
  expect(await compareMarks(fault, report)).toMatchObject({ untrue: [] });
  Object.assign(finding, {
    mark: { in: "header", name: "content-type" },
    excerpt: { lines: [{ text: "content-type: application/json", marked: true }] },
  });
  Object.assign(
    report.exchanges.find(({ id }) => id === finding.exchange),
    { label: "no key header" },
  );
  expect((await compareMarks(fault, report)).untrue).toHaveLength(1);
});

test("a finding's example is its worst case", async () => {
  const { finding } = await firstFinding("v3-threads-shared-by-partners", { seed: 407000 });
  expect(marksOf(finding)).toEqual(["HTTP 200"]);
});

test.for([
  [{ path: "syntax" }, { path: "/threadId" }],
  [{ mark: { in: "text" } }, { mark: { in: "header", name: "a" } }],
])("a count belongs to the mistake beside it: %j", ([first, second]) => {
  const exchanges = [..."aaabbbbccc"].map((text) => madeUp({ status: 200, text }));
  const outcomes = { a: { ...first, message: "not JSON" }, b: { ...second, message: "another mistake" } };
  const check = madeUpCheck("v3.a.b", ({ response }) => outcomes[response.body]);
  const [{ message }] = judge([check], { exchanges, scope: SCOPE, blockers: [], skipped: {} }, false);
  expect(message).toMatch(/not JSON \(3 of 10 \w+; 7 breach this check in all\)$/);
});

test.for([
  ["is not JSON", (text) => text.replace('"type":"start-step"', '"type":"start-step","prompt":"SECRET",')],
  [
    "is never closed",
    (text) => (text.includes("[DONE]") ? 'data: {"type":"start-step","prompt":"SECRET"' : text),
  ],
])("a frame that %s does not show a leaked value", async ([, spoil]) => {
  const edits = [faultNamed("v3-prompt-on-step-frame").edit, editText(spoilOnce(spoil))];
  const report = await runAgainst(edits, { only: ["v3.stream"] });
  expect(messagesWith(report, "fail").join()).toMatch(/start-step\W+prompt\W+:…/);
  expect(JSON.stringify(report)).not.toContain("SECRET");
});

/** The other streams stay readable, so that the leak is found in them. */
function spoilOnce(spoil) {
  let isDone = false;
  return (text) => {
    const spoilt = isDone ? text : spoil(text);
    isDone ||= spoilt !== text;
    return spoilt;
  };
}
