import { expect, test } from "vitest";
import { insertAfter } from "../lib/mock/edits/frames.ts";
import { when } from "../lib/mock/edits/when.ts";
import { idsWith, messagesWith, runAgainst } from "./helpers/run.ts";

const call = (toolName, input = {}) => ({
  type: "tool-input-available",
  toolCallId: "void",
  toolName,
  input,
});

/** A run on the tools' walks, in which each stream that enables `tool` first takes back these frames. */
function takingBack(tool, ...frames) {
  const edit = when(
    ({ body }) => body?.tools?.includes(tool),
    insertAfter("start-step", ...frames, { type: "reset-step" }),
  );
  return runAgainst(edit, {
    apis: ["v3"],
    only: [
      "v3.tools.delivers",
      "v3.payloads",
      "v3.references",
      "v3.stream",
      "v3.tools.only-enabled",
      "v3.tools.unreported",
    ],
  });
}

test("a call, a payload or a reference that is taken back is no part of the answer", async () => {
  const sources = [{ sourceId: 1, kind: "figure", title: "Another source" }];
  const report = await takingBack("medcalc", call("medcalc"), { type: "data-sources", data: { sources } });
  expect([...messagesWith(report, "fail"), ...messagesWith(report, "warn")]).toEqual([]);
  expect(idsWith(report, "pass")).toContain("v3.tools.delivers.medcalc");
});

test.for([
  [
    "v3.payloads.trimmed",
    [call("medcalc"), { type: "tool-output-available", toolCallId: "void", output: { formula: "x" } }],
  ],
  ["v3.tools.unreported", [call("retrieve")]],
  ["v3.tools.only-enabled", [call("priorAuth")]],
])("a leak that is taken back still fails %s", async ([id, frames]) => {
  expect(idsWith(await takingBack("medcalc", ...frames), "fail")).toEqual([id]);
});
