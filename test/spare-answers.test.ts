// A run has only three spare answers, and a bad night uses them up. These runs have few or none, or could waste one.

import { expect, test } from "vitest";
import { replyWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { rateLimited } from "../lib/mock/render/errors.ts";
import { faultNamed, isCaught, resultOf, runAgainst, runWith } from "./helpers/run.ts";
import { night } from "./simulation/night.ts";

test.for([
  ["v2", 6],
  ["v3", 21],
])("lost history on %s fails with at most one spare answer, in one finding", async ([api, maxAnswers]) => {
  const id = `${api}.memory.kept`;
  const report = await runWith(faultNamed(`${api}-history-not-read`), { only: [id], maxAnswers });
  expect(report.blockers).toEqual([]);
  expect(resultOf(report, id).findings.map(({ status }) => status)).toEqual(["fail"]);
});

test("no follow-up is sent to overlap an answer that is still waiting for its next try", async () => {
  const isJsonTurn = ({ lane, body }) =>
    lane === "json" && body?.question?.length > 5000 && body.question.length < 7000;
  const options = { only: ["v3.resume.private"], probes: ["v3.ask.plain"], answerMs: 20_000 };
  // The second 429 makes only the question wait, so other requests may go meanwhile.
  const twice = (call, { calls }) =>
    isJsonTurn(call) && calls.filter((it) => isJsonTurn(it) && it.index < call.index).length < 2;
  const [calm, throttled] = [
    await runAgainst([], options),
    await runAgainst(when(twice, replyWith(rateLimited(3))), options),
  ];
  expect([throttled.usage.retried, throttled.usage.answers]).toEqual([2, calm.usage.answers]);
});

test("a quota that refills every second is used up across a slow network", async () => {
  const fault = faultNamed("v3-retry-after-in-milliseconds");
  const { report } = await night(0, fault, { only: [fault.check], world: { roundTripMs: 300 } });
  expect(isCaught(report, fault.check)).toBe(true);
});
