import { expect, test } from "vitest";
import { madeUp } from "../../test/helpers/made-up.ts";
import { curlCommand } from "./shell-lines.ts";

const followUp = { thread_id: "7d1f0c52" };

test.for([
  [{ status: 200 }, /^curl /],
  [{ status: 404, sent: followUp, intent: { noSuchThread: true } }, /^curl /],
  [{ status: 200, api: "v2", sent: { context: [{}] } }, /^curl /],
  [{ status: 200, sent: followUp }, /^: 'Needs an earlier request: the turns of this thread'; curl /],
  [{ status: 429 }, /^: 'Needs .*quota/],
])("a curl line says when it needs an earlier request: %j", ([exchange, line]) => {
  expect(curlCommand(madeUp(exchange), { headerNames: [], targetArguments: [] })).toMatch(line);
});

test.for([
  ["a follow-up during an answer", { sent: followUp, intent: { purpose: "busy" } }, false],
  [
    "a reconnect",
    { request: { method: "GET", url: "http://127.0.0.1/api/chat/v3/threads/1/stream", headers: {} } },
    false,
  ],
  ["a follow-up in a mock's thread", { sent: followUp }, true],
])("%s has no curl line, since what it needs is gone", ([, exchange, mock]) => {
  const run = { headerNames: [], targetArguments: [], mock };
  expect(curlCommand(madeUp({ status: 200, ...exchange }), run)).toBeUndefined();
});

test("a curl line for a mock says how to start it again, on its port and with its fault", () => {
  const request = { method: "POST", url: "http://127.0.0.1:4567/api/chat/v3", headers: {} };
  expect(
    curlCommand(madeUp({ status: 200, request }), {
      headerNames: [],
      targetArguments: ["--mock", "--fault", "v3-a", "--seed", "1"],
      mock: true,
    }),
  ).toMatch(/^: 'First start the mock.* mock --port 4567 --fault v3-a'; curl /);
});
