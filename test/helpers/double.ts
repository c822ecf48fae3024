// A mock to stub or replay, and replies to give it.

import { onTestFinished } from "vitest";
import { startMock } from "../../commands/mock.ts";
import { clientOf, framesOf, jsonOf, textOf } from "./mock-client.ts";

export async function start(options = {}) {
  const mock = await startMock({ answerMs: 0, ...options });
  onTestFinished(mock.close);
  return { ...mock, ...clientOf(mock.url) };
}

export const addStub = (url, stub) =>
  fetch(`${url}/__mock/stubs`, {
    method: "POST",
    body: typeof stub === "string" ? stub : JSON.stringify(stub),
  });
export const requestsAt = async (url) => (await jsonOf(fetch(`${url}/__mock/requests`))).requests;
export const said = async (pending) => textOf(await framesOf(pending));
export const CALCULATOR = { sourceId: 1, kind: "calculator", title: "CURB-65" };
export const SCORE = {
  answer: "The score is 2.",
  references: [CALCULATOR],
  tool_outputs: [{ tool: "medcalc", output: { calcId: "curb65", title: "CURB-65" } }],
};
export const HANDOUT = {
  tool_outputs: [{ tool: "patientHandout", output: { title: "Gout", content: "Rest." } }],
};
