import { expect, test } from "vitest";
import { stopTime } from "../test/helpers/mock-client.ts";
import { startMock } from "./mock.ts";

test("the mock's log shows an early retry of the same request", async (context) => {
  stopTime();
  const lines = [];
  const { url, keys, close } = await startMock({ scenario: "throttled", log: (line) => lines.push(line) });
  context.onTestFinished(close);
  const ask = () =>
    fetch(`${url}/api/chat/v3`, {
      method: "POST",
      headers: { "x-api-key": keys.main },
      body: '{"question":"Why?"}',
    });
  await ask();
  await ask();
  expect(lines).toEqual([
    "POST /api/chat/v3 429",
    expect.stringMatching(/ 429, [\d.]+ m?s after the last, with the same body$/),
  ]);
});

test("the mock's log gives the reasons for a 400, and its reply does not", async (context) => {
  const lines = [];
  const { url, keys, close } = await startMock({ log: (line) => lines.push(line) });
  context.onTestFinished(close);
  const body = '{"question":"Why?","threadId":"1"}';
  const reply = await fetch(`${url}/api/chat/v3`, {
    method: "POST",
    headers: { "x-api-key": keys.main },
    body,
  });
  expect(await reply.text()).not.toMatch(/thread/i);
  expect(lines).toEqual(["POST /api/chat/v3 400", expect.stringMatching(/^ {2}\/threadId .*"thread_id"/)]);
});
