import { expect, test } from "vitest";
import { madeUp } from "../../test/helpers/made-up.ts";
import { deltaCheck } from "./deltas.ts";

function findingOn(deltas) {
  const text = deltas.map((delta) => `data: ${JSON.stringify({ type: "text-delta", delta })}\n\n`).join("");
  return deltaCheck("v3").judge([madeUp({ status: 200, text })])[0].breaches[0]?.path;
}

test.for([
  [["Take", "Take 1", "Take 1 g"], "repeated text"],
  [["Take ", "one ", "tablet daily", "Take one tablet daily"], "repeated text"],
  [["Ta", "Ta", "ke", "ke", " it", " it"], "repeated text"],
  [["\ud83e", "\ude7a"], "half a character"],
  [["1", "0", "0", "0", "0", " mg"], undefined],
  [["|", "------------", "------------", "------------"], undefined],
  [[" in", " inf", "ants", " very", " very", " rare"], undefined],
])("the deltas %j show %s", ([deltas, found]) => expect(findingOn(deltas)).toBe(found));
