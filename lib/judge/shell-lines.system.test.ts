import { expect, test } from "vitest";
import { execute } from "../../test/helpers/execute.ts";
import { serve } from "../../test/helpers/servers.ts";
import { longQuestion } from "../generate/long-question.ts";
import { curlCommand } from "./shell-lines.ts";

test.for([
  ["quotes and $", JSON.stringify({ question: `it's "$HOME" \`id\` $(id) \\ ! 高` })],
  ["unprintable characters", '{"question":"a\u202e\u0085\u007f"}\n\t'],
  ["a leading @", "@/no/such/file"],
  ["a long question", JSON.stringify({ question: longQuestion(200_001) })],
])("the printed command sends the same bytes: %s", async ([, body], context) => {
  let received: unknown;
  const url = await serve(context, async (incoming, response) => {
    received = {
      body: Buffer.concat(await incoming.toArray()).toString(),
      key: incoming.headers["x-api-key"],
    };
    response.end();
  });
  const request = { method: "POST", url, headers: { "x-api-key": "***" }, body };
  const command = curlCommand(
    { api: "v3", request, intent: { key: "main" } },
    { headerNames: [], targetArguments: [] },
  );
  expect(command.length).toBeLessThan(1000);
  await execute("sh", ["-c", command], { env: { VERA_API_KEY: "the-key" } });
  expect(received).toEqual({ body, key: "the-key" });
});
