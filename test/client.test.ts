import { readFileSync } from "node:fs";
import { transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { testClient } from "../commands/client.ts";
import { LISTINGS } from "../commands/list.ts";
import { idsWith, messagesWith, resultOf } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const EXAMPLE = readFileSync("docs/examples/client.ts", "utf8");
const checks = await LISTINGS["client-checks"]();

/** The example client as a command, with pieces of its source replaced. */
function clientWith(context, ...changes) {
  let source = EXAMPLE;
  for (const [from, to] of changes) {
    expect(source).toContain(from);
    source = source.replace(from, () => to);
  }
  return [
    process.execPath,
    scratch(context).write("client.mjs", transformSync(source, { loader: "ts" }).code),
  ];
}

const STREAMED_ONLY = ['lanes: ["streamed", "json"]', 'lanes: ["streamed"]'];

/** For each check: a way to break the example, and what the check must then say. */
const BROKEN = {
  "whole-answer": ["result.text += frame.delta", "result.text = frame.delta", /text differs at character 1/],
  utf8: ['"utf-8"', '"latin1"', /text differs.*fi|Ã¨/],
  "tool-payloads": [
    '=== "[DONE]") return result',
    '=== "[DONE]") return result.text ? result : { outcome: "error" }',
    /not an answer/,
  ],
  "any-chunking": ["(rest + chunk)", "chunk", /split-frames/],
  "sse-comments": [
    'line.startsWith("data:")',
    'line.startsWith("data:") || line.startsWith(":")',
    /heartbeats.*exited with status 1/,
  ],
  "sse-spellings": ["/\\r\\n|\\n|\\r(?!$)/", '"\\n"', /crlf/],
  "unknown-frames": ['frame.type === "text-delta"', "frame.delta", /text differs/],
  "partial-answer": [
    'return { outcome: "incomplete" }',
    "return result",
    /reported an answer, ending ".*is 12?"/,
  ],
  refusal: [
    "const frame = JSON.parse(data);",
    'const frame = JSON.parse(data); if (/stop"[,}]/.test(data) && !frame.finishReason) continue;',
    /"answer", not a refusal/,
  ],
  "valid-bodies": [
    "this.body(task, question))",
    '{ ...this.body(task, question), model: "x", metadata: undefined })',
    /\/model is not documented|\/metadata is missing/,
  ],
  "follow-up": [
    "this.thread, tools, country }",
    "this.thread, ...(!this.thread && { tools, country }) }",
    /lacks tools and country/,
  ],
  // In a burst, since on a busy machine even a plain loop leaves gaps.
  "busy-thread": [
    "sleep(500 * 2 ** attempt)",
    'Promise.all([..."12345"].map(() => send("/api/chat/v3", this.body(task, question))))',
    /no wait/,
  ],
  "full-thread": ["this.thread = undefined;", "continue;", /full thread again/],
  "error-shapes": [".catch(() => ({}))", "", /always-401-text.*SyntaxError/],
  "no-resend": ["else return error;", "else if (error.status !== 401) return error;", /posted 6 times/],
  "question-too-long": [
    "const result = await readAnswer(task, response);",
    'const result = await readAnswer(task, response); if (result.code === "question_too_long" && attempt < 2) continue;',
    /posted [26] times/,
  ],
  "retry-after": [
    '1000 * (Number(response.headers.get("retry-after")) || 1)',
    "100",
    /retried after [\d.]+ m?s, with Retry-After: 3/,
  ],
  reconnect: [
    "const again = await send(",
    "const again = await send('/api/chat/' + api, new Conversation().body({ api, lane }, 'Which treatment comes first for an adult with hypertension?')) ?? (",
    /posted 2 times/,
  ],
};
const RESEND_413 = ["else return error;", "else if (error.status !== 413) return error;"];

describe.concurrent("client checks", () => {
  test("the TypeScript example passes them all", async (context) => {
    const report = await testClient(clientWith(context), {});
    expect([...messagesWith(report, "fail"), ...messagesWith(report, "warn")]).toEqual([]);
    expect(idsWith(report, "pass")).toEqual(checks.map(({ id }) => id));
  }, 120_000);

  test.for(checks)("$id catches a client broken in that way", async ({ id, level }, context) => {
    const [from, to, message] = BROKEN[id.split(".")[2]];
    const changes = [
      STREAMED_ONLY,
      [from, to],
      ...(id === "v3.client.question-too-long" ? [RESEND_413] : []),
    ];
    const report = await testClient(clientWith(context, ...changes), { only: [id], concurrency: 1 });
    expect(resultOf(report, id)).toMatchObject({
      status: level === "MUST" ? "fail" : "warn",
      message: expect.stringMatching(message),
    });
  });

  test.for([
    ["tool-payloads", ' || tool === "priorAuth"', "", /lacks the priorAuth payload/],
    [
      "full-thread",
      "this.thread = undefined;",
      "this.thread = task.country = undefined;",
      /new thread lacks country/,
    ],
    ["reconnect", "/v3/threads/", "/v3/", /GET .* got 404; send GET \/api\/chat\/v3\/threads/],
  ])("%s catches a narrower fault", async ([name, from, to, message], context) => {
    const id = `v3.client.${name}`;
    const report = await testClient(clientWith(context, STREAMED_ONLY, [from, to]), { only: [id] });
    expect(resultOf(report, id)).toMatchObject({ status: "fail", message: expect.stringMatching(message) });
  });

  test("a client that takes [DONE] for JSON fails once, and holds up what builds on that", async (context) => {
    const command = clientWith(context, STREAMED_ONLY, ['if (data === "[DONE]") return result;', ""]);
    const only = ["v3.client.whole-answer", "v3.client.utf8", "v3.client.sse-*"];
    const report = await testClient(command, { only });
    expect(idsWith(report, "fail")).toEqual(["v3.client.whole-answer"]);
    expect(resultOf(report, "v3.client.utf8")).toMatchObject({
      status: "inconclusive",
      message: "It can be tried once v3.client.whole-answer passes.",
    });
  });

  test("a client is tested only on the APIs and lanes that it names", async (context) => {
    const command = clientWith(context, [
      '["v3", "v2"], lanes: ["streamed", "json"]',
      '["v2"], lanes: ["json"]',
    ]);
    const report = await testClient(command, { only: ["*.whole-answer", "*.reconnect"] });
    expect(idsWith(report, "pass")).toEqual(["v2.client.whole-answer"]);
    expect(resultOf(report, "v3.client.whole-answer").message).toBe("The client does not use v3.");
    expect(resultOf(report, "v2.client.reconnect").message).toBe("The client does not stream.");
  });
});
