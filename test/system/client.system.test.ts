import { readFileSync } from "node:fs";
import { build, transformSync } from "esbuild";
import { describe, expect, test } from "vitest";
import { testClient } from "../../commands/client.ts";
import { LISTINGS } from "../../commands/list.ts";
import { idsWith, messagesWith, resultOf } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const PLAIN = readFileSync("test/helpers/plain-client.ts", "utf8");
const checks = await LISTINGS["client-checks"]();

/** A correct client as a command, with pieces of its source replaced. */
function clientWith(context, ...changes) {
  let source = PLAIN;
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

/** For each check: a way to break that client, and what the check must then say. */
const BROKEN = {
  "whole-answer": ["result.text += frame.delta", "result.text = frame.delta", /text differs at character 1/],
  utf8: ['"utf-8"', '"latin1"', /text differs.*Ã¨/],
  "tool-payloads": [
    "if (!finished)",
    "if (!finished || !result.text)",
    /expected "answer", got "incomplete"/,
  ],
  "any-chunking": ["(rest + chunk)", "chunk", /split-frames/],
  "every-delta": [
    "result.text += frame.delta",
    'result.text += result.text.endsWith(frame.delta) ? "" : frame.delta',
    /awkward-deltas \(.+\), the text differs/,
  ],
  "every-part": [
    "const frame = JSON.parse(data);",
    'const frame = JSON.parse(data); if (frame.type === "text-start") result.text = "";',
    /text-in-parts \(.+\), the text differs at character 1/,
  ],
  patience: [
    "const result = await readStream(api, response);",
    'const result = await Promise.race([readStream(api, response), sleep(5000, { outcome: "error" })]);',
    /long-silence \(.+\), expected "answer", got "error"/,
  ],
  "line-ends": ["/\\r\\n|\\n|", "/\\r\\n|\\n|\\u2028|", /false-line-ends/],
  "failed-answer": [
    'frame.type === "abort") return { outcome: "error" }',
    'frame.type === "abort") return result',
    /got an answer ending/,
  ],
  citations: [
    "return [...tags,",
    "return [...tags.map(({ index }) => ({ index, title: sources[parseInt(index) - 1]?.title })), { index: 1, url: urls[2] },",
    /expected index (12-2|1) to be "An Imaginary Guideline/,
  ],
  "sse-comments": [
    'line.startsWith("data:")',
    'line.startsWith("data:") || line.startsWith(":")',
    /heartbeats.*exited with status 1/,
  ],
  "sse-spellings": ["/\\r\\n|\\n|\\r(?!$)/", '"\\n"', /crlf/],
  "unknown-frames": ['frame.type === "text-delta"', "frame.delta", /text differs/],
  "partial-answer": ["if (!finished)", "if (false)", /got an answer ending ".*is 12?"/],
  refusal: [
    "const frame = JSON.parse(data);",
    'const frame = JSON.parse(data); if (/stop"[,}]/.test(data) && !frame.finishReason) continue;',
    /expected "refusal", got "answer"/,
  ],
  "valid-bodies": [
    "this.body(task, question))",
    '{ ...this.body(task, question), model: "x", metadata: undefined })',
    /\/model is an unknown field|\/metadata is missing/,
  ],
  "follow-up": [
    "this.thread, tools, country }",
    "this.thread, ...(!this.thread && { tools, country }) }",
    /with tools \["drug"] and country "IT", got no tools and no country/,
  ],
  // In a burst, since on a busy machine even a plain loop leaves gaps.
  "busy-thread": [
    "sleep(500 * 2 ** attempt)",
    'Promise.all([..."12345"].map(() => send("/api/chat/v3", this.body(task, question))))',
    /no wait/,
  ],
  "full-thread": ["this.thread = undefined;", "continue;", /full thread again/],
  "error-shapes": [".catch(() => ({}))", "", /always-401-text.*SyntaxError/],
  "no-resend": [
    "else return error;",
    "else if (error.status !== 401) return error;",
    /no repeat after a 401/,
  ],
  "question-too-long": [
    "const result = await readAnswer(task, response);",
    'const result = await readAnswer(task, response); if (result.code === "question_too_long" && attempt < 2) continue;',
    /no repeat after question_too_long/,
  ],
  "retry-after": [
    '1000 * (Number(response.headers.get("retry-after")) || 1)',
    "1100",
    /expected a wait of 15(.0)? s, as Retry-After said, got a retry after \d/,
  ],
  "gives-up": ["if (attempt === 6) return error;", "", /always-429.*at most 20 tries/],
  reconnect: [
    "const again = await send(",
    "const again = await send('/api/chat/' + api, new Conversation().body({ api, lane }, 'Which treatment comes first for an adult with hypertension?')) ?? (",
    /the question posted again/,
  ],
};
const RESEND_413 = ["else return error;", "else if (error.status !== 413) return error;"];

async function catches({ id, level }, context) {
  const [from, to, message] = BROKEN[id.split(".")[2]];
  const changes = [STREAMED_ONLY, [from, to], ...(id === "v3.client.question-too-long" ? [RESEND_413] : [])];
  const report = await testClient(clientWith(context, ...changes), { only: [id], concurrency: 1 });
  expect(resultOf(report, id)).toMatchObject({
    status: level === "MUST" ? "fail" : "warn",
    message: expect.stringMatching(message),
  });
  for (const { expected, got } of resultOf(report, id).findings) expect(expected && got).toBeTruthy();
}

async function onTheSdk(context) {
  const outfile = scratch(context).path("client.cjs");
  await build({ entryPoints: ["docs/examples/client.ts"], bundle: true, platform: "node", outfile });
  return [process.execPath, outfile];
}

const CORRECT = [
  { name: "the example on the AI SDK", commandOf: onTheSdk, apis: /^v3/ },
  { name: "a correct client", commandOf: clientWith, apis: /^v[23]/ },
];

/** Stops the client for a while after each response's headers, as a very busy machine would. */
const heldUp = (ms) => [
  "    signal: AbortSignal.timeout(300_000),\n  });",
  `}).finally(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ${ms}));`,
];

describe.concurrent("a client that is held up", () => {
  const BY_READ = ['body?.pipeThrough(new TextDecoderStream("utf-8"))', "body"];
  test.for([
    ["takes a read for a frame", "any-chunking", "fail", 2000, BROKEN["any-chunking"]],
    ["decodes each read alone", "any-chunking", "fail", 2000, BY_READ, ["+ chunk", "+ Buffer.from(chunk)"]],
    ["ignores Retry-After", "retry-after", "fail", 4000, BROKEN["retry-after"]],
    ["does not wait after a 409", "busy-thread", "warn", 250, ["sleep(500 * 2 ** attempt)", "0"]],
    ["reads as it should", "any-chunking", "pass", 2000],
    ["waits as it should", "retry-after", "pass", 4000],
    ["reconnects as it should", "reconnect", "pass", 1000],
  ])("and %s gets, for %s, the status %s", async ([, name, status, ms, ...changes], context) => {
    const id = `v3.client.${name}`;
    const noTools = ["citations: true", "tools: false"];
    const report = await testClient(clientWith(context, STREAMED_ONLY, noTools, heldUp(ms), ...changes), {
      only: [id],
    });
    expect(resultOf(report, id).status).toBe(status);
  });
});

describe.concurrent("client checks", () => {
  test.for(CORRECT)("$name passes them all", async ({ commandOf, apis }, context) => {
    const report = await testClient(await commandOf(context), {});
    expect([...messagesWith(report, "fail"), ...messagesWith(report, "warn")]).toEqual([]);
    expect(idsWith(report, "pass")).toEqual(checks.map(({ id }) => id).filter((id) => apis.test(id)));
  });

  test("it is conformant on a check alone whose every answer is cut", async (context) => {
    const report = await testClient(clientWith(context), { only: ["v3.client.reconnect"] });
    expect([report.verdict, report.blockers]).toEqual(["conformant", []]);
  });

  test.for(checks)("$id catches a client broken in that way", catches);

  test.for([
    ["tool-payloads", ' || tool === "priorAuth"', "", /the priorAuth payload.*got none/],
    [
      "full-thread",
      "this.thread = undefined;",
      "this.thread = task.country = undefined;",
      /new thread with country "FR", got no country/,
    ],
    ["reconnect", "/v3/threads/", "/v3/", /expected GET \/api\/chat\/v3\/threads.*answered 404/],
    ["every-delta", "+= frame.delta", '+= frame.delta.trim() ? frame.delta : ""', /awkward-deltas/],
    [
      "error-shapes",
      "const code = ",
      'const code = response.status === 403 ? "access_not_enabled" : ',
      /tool_not_enabled/,
    ],
    [
      "follow-up",
      "this.thread, tools, country }",
      'this.thread, tools, country: "FR" }',
      /"IT", got country "FR"/,
    ],
  ])("%s catches a narrower fault", async ([name, from, to, message], context) => {
    const id = `v3.client.${name}`;
    const report = await testClient(clientWith(context, STREAMED_ONLY, [from, to]), { only: [id] });
    expect(resultOf(report, id)).toMatchObject({ status: "fail", message: expect.stringMatching(message) });
  });

  test("a client that takes [DONE] for JSON fails once, and holds up what builds on that", async (context) => {
    const command = clientWith(context, STREAMED_ONLY, ['if (data === "[DONE]") break;', ""]);
    const only = ["v3.client.whole-answer", "v3.client.utf8", "v3.client.sse-*"];
    const report = await testClient(command, { only });
    expect(idsWith(report, "fail")).toEqual(["v3.client.whole-answer"]);
    expect(resultOf(report, "v3.client.utf8")).toMatchObject({
      status: "inconclusive",
      message: "It can be tried once v3.client.whole-answer passes.",
    });
  });

  test.for([
    ["failed-answer", "[frame.finishReason, frame.status]", "[]", /finish-with-error/],
    ["gives-up", "readStream(api, again)", "readAnswer({ api, lane }, again)", /always-dropped/],
    ["retry-after", '1000 * (Number(response.headers.get("retry-after")) || 1)', "15100", /a fixed wait/],
  ])("%s warns of a lesser fault", async ([name, from, to, message], context) => {
    const id = `v3.client.${name}`;
    const report = await testClient(clientWith(context, STREAMED_ONLY, [from, to]), { only: [id] });
    const impact = name === "failed-answer" ? "major" : "minor";
    expect(resultOf(report, id)).toMatchObject({
      status: "warn",
      impact,
      message: expect.stringMatching(message),
    });
  });

  test("a client that is still waiting when its time is up has not passed gives-up", async (context) => {
    const command = clientWith(context, STREAMED_ONLY, [
      'Number(response.headers.get("retry-after")) || 1',
      "999",
    ]);
    const report = await testClient(command, { only: ["v3.client.gives-up"], timeout: 10 });
    expect(resultOf(report, "v3.client.gives-up").status).toBe("inconclusive");
  });

  test("a client may have a lane for each API, send no settings and report no citations", async (context) => {
    const command = clientWith(
      context,
      [
        '["streamed", "json"], citations: true',
        '{ v3: ["streamed"], v2: ["json"] }, tools: false, country: false',
      ],
      ["this.thread, tools, country }", "this.thread }"],
      ['lane === "streamed"', 'api === "v3"'],
    );
    const only = ["valid-bodies", "follow-up", "tool-payloads", "citations"].map((name) => `*.${name}`);
    const report = await testClient(command, { only });
    expect([report.verdict, idsWith(report, "pass")]).toEqual([
      "conformant",
      ["v3.client.valid-bodies", "v3.client.follow-up", "v2.client.valid-bodies"],
    ]);
    expect(resultOf(report, "v3.client.tool-payloads").message).toBe("The client sends no tools.");
    expect(resultOf(report, "v2.client.citations").message).toMatch(/does not report citations/);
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
