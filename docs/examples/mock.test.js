// Testing your service against the mock, in vitest. Run it: npx vitest run mock.test.js
import { startMock } from "vera-conformance";
import { afterAll, beforeEach, expect, test } from "vitest";

const mock = await startMock({ answerMs: 0 });
beforeEach(mock.reset);
afterAll(mock.close);

/** Your own code goes here. This one tries once more after a 500. */
async function ask(body, tries = 2) {
  const response = await fetch(`${mock.url}/api/chat/v3`, {
    method: "POST",
    headers: { "x-api-key": mock.keys.main, "content-type": "application/json" },
    body: JSON.stringify({ ...body, stream: false }),
  });
  const { answer } = await response.json();
  return response.status === 500 && tries > 1 ? ask(body, tries - 1) : answer;
}

test("the answer is shown", async () => {
  mock.stub({ when: { question: "CURB-65" }, reply: { answer: "The score is 2." } });
  expect(await ask({ question: "What is her CURB-65?" })).toBe("The score is 2.");
});

test("a 500 is tried again", async () => {
  mock.stub({ reply: { answer: "Rest the joint." } });
  mock.stub({ reply: { error: "internal_error" }, times: 1 });
  expect(await ask({ question: "What helps gout?" })).toBe("Rest the joint.");
  expect(mock.requests().map(({ status }) => status)).toEqual([500, 200]);
});

test("the request is one that Vera accepts", async () => {
  await ask({ question: "What helps gout?", country: "FR" });
  expect(mock.requests()).toMatchObject([{ path: "/api/chat/v3", body: { country: "FR" }, mistakes: [] }]);
});
