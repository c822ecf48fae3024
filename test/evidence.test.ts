// What a finding shows of its fault. The system tests hold every fault's marks against the correct mock.

import { expect, test } from "vitest";
import { when } from "../lib/mock/edits/when.ts";
import { editText } from "../lib/mock/edits/wire.ts";
import { renderHtml } from "../lib/report/pages/report.ts";
import { compareMarks } from "./helpers/marks.ts";
import { faultNamed, resultOf, runAgainst, runWith } from "./helpers/run.ts";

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

test("a finding's example is its worst case, and every breach that it counts can be seen", async () => {
  const { finding, report } = await firstFinding("v3-threads-shared-by-partners", { seed: 407000, only: [] });
  expect(marksOf(finding)).toEqual(["HTTP 200"]);
  const { findings, breaches } = resultOf(report, "v3.threads.isolated");
  const listed = findings.flatMap((it) => it.breaches.map(({ exchange }) => exchange));
  const page = renderHtml(report);
  const isShown = (id) => page.includes(`href="#exchange-${id}"`) && page.includes(`id="exchange-${id}"`);
  expect([breaches, listed.filter(isShown).length]).toEqual([3, 3]);
});

const LEAKY =
  '{"prompt":"SECRET","type":"tool-output-available","output":{"type":"SECRET","n":[731942.5,"a: SECRET, b"]}}';

// The value is nowhere else, so no check finds the leak.
test.for([
  ["a frame with a comma too many", `data: ${LEAKY.replace("}}", "},}")}\n\n`],
  ["a frame that is never closed", `data: ${LEAKY}`],
  ["a frame with no type", `data: ${LEAKY.replace("type", "kind")}\n\n`],
  ["a frame with no prefix", `${LEAKY}\n\n`],
  ["a frame that is encoded twice", `data: ${JSON.stringify(LEAKY)}\n\n`],
  ["two frames with no blank line", `data: {"type":"start-step"}\ndata: ${LEAKY}\n\n`],
  ["a frame with line ends in a value", `data: ${LEAKY.replace("SECRET", "a\nSECRET\n")}\n\n`],
  ["such a frame that is never closed", `data: ${LEAKY.replace("SECRET", "a\nSECRET\n")}`],
  ["half a JSON answer", LEAKY.slice(0, -1), "json"],
  ["a JSON answer that is encoded twice", JSON.stringify(LEAKY), "json"],
])("no report shows a value of %s", async ([, spoilt, lane = "streamed"]) => {
  const spoil = (text) => (lane === "json" ? spoilt : text.replace("data: [DONE]\n\n", spoilt));
  const edit = when(
    { lane },
    when(({ reply }) => reply?.status === 200, editText(spoil)),
  );
  const report = await runAgainst(edit, { profile: "smoke", apis: ["v3"] });
  expect(report.verdict).toBe("non-conformant");
  expect(JSON.stringify(report)).toMatch(/shown without values|\[(string|object|text), \d+ characters]/);
  expect(JSON.stringify(report)).not.toMatch(/SECRET|731942\.5/);
});

test.for([
  ["a frame that the contract lacks", '"finish-step"', '"data-usage","data":{"prompt":"SECRET"}', "object"],
  [
    "an output whose call is not there",
    '"finish-step"',
    '"tool-output-available","toolCallId":"lost","output":{"formula":"SECRET"}',
    "object",
  ],
  ["a payload, when its check is left out", '"calcId"', '"formula":"SECRET","calcId"', "string"],
])("no report shows a value of %s", async ([, from, to, shown]) => {
  const edit = editText((text) => text.replace(from, to));
  const report = JSON.stringify(await runAgainst(edit, { profile: "smoke", only: ["v3.stream"] }));
  expect([report.includes(`[${shown}, `), report.includes("SECRET")]).toEqual([true, false]);
});
