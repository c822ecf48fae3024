import { DefaultChatTransport, readUIMessageStream } from "ai";
import { expect, test } from "vitest";
import { runConformance } from "../commands/run.ts";
import { idsWith, messagesWith, withMock } from "./helpers/run.ts";
import { SDK_KEY, SDK_REFUSED, sdkServer } from "./helpers/sdk-server.ts";
import { simulatedClock } from "./simulation/clock.ts";

test("a server built on the real AI SDK and strict zod schemas is conformant", async () => {
  const clock = simulatedClock();
  const report = await runConformance({
    baseUrl: "http://127.0.0.1:1",
    clock,
    transport: sdkServer(clock),
    apis: ["v3"],
    keys: { main: SDK_KEY },
    refusedQuestion: SDK_REFUSED,
    seed: 1,
  });
  expect([...messagesWith(report, "fail"), ...messagesWith(report, "warn"), ...report.blockers]).toEqual([]);
  expect(idsWith(report, "pass")).toEqual(
    expect.arrayContaining([
      "v3.payloads.trimmed",
      "v3.tools.delivers.priorAuth",
      "v3.references.citations",
      "v3.refusal.streamed",
      "v3.threads.busy",
    ]),
  );
});

test.for([
  ["medcalc", "Calculate a score.", ["tool-medcalc", "data-sources", "text", "data-suggestions"]],
  ["patientHandout", "Write a handout.", ["tool-patientHandout", "data-sources", "data-suggestions"]],
])("the AI SDK's own client reads the mock's %s stream", ([tool, question, parts]) =>
  withMock(
    [],
    async ({ baseUrl, keys }, { calls }) => {
      const transport = new DefaultChatTransport({
        api: `${baseUrl}/api/chat/v3`,
        headers: { "x-api-key": keys.main },
        prepareSendMessagesRequest: () => ({ body: { question, tools: [tool], suggestions: true } }),
      });
      const stream = await transport.sendMessages({ messages: [] });
      let message = { parts: [] };
      for await (message of readUIMessageStream({ stream, terminateOnError: true }));
      expect(message.parts.map(({ type }) => type)).toEqual(["step-start", ...parts]);
      expect(message.parts.map(({ text = "" }) => text).join("")).toBe(calls[0].answer.text);
    },
    30,
  ),
);
