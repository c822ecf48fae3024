import { describe, expect, test } from "vitest";
import { editFrames, mapFrames } from "../lib/mock/edits/frames.ts";
import { editStatus } from "../lib/mock/edits/replies.ts";
import { when } from "../lib/mock/edits/when.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { FAULTS } from "../suites/faults.ts";
import { idsWith, REPORT_FILES, resultOf, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const fault = (name) => FAULTS.find((it) => it.name === name).edit;

test("keys and header values are masked everywhere, even when the server echoes them", async (context) => {
  const { folder, read } = scratch(context);
  const token = "staging/token+0123456789";
  const echo = ({ key, headers }) => `${key} ${headers.authorization} ${encodeURIComponent(token)}`;
  const edits = [
    editStatus(400, (reply, call) => ({
      text: echo(call),
      headers: { ...reply.headers, "x-echo": echo(call) },
    })),
    mapFrames("start", (frame, call) => [frame, { type: echo(call) }]),
  ];
  const report = await runAgainst(edits, { out: folder, headers: { Authorization: `Bearer ${token}` } });
  expect(report.verdict).toBe("non-conformant");
  for (const text of [...REPORT_FILES.map(read), renderTerminal(report), ...renderAnnotations(report)])
    expect(text).not.toMatch(/mock-key-|0123456789/);
  expect(report.exchanges[0].curl).toMatch(/\$HEADER_AUTHORIZATION.*\$VERA_API_KEY/);
});

test("text from the server stays text in every output", async (context) => {
  const { folder, read } = scratch(context);
  const attack =
    "::error::<img src=x>]]>\u001b[2J\n::stop-commands::x ##[error] [a](https://a.example) | ```\u202e\0";
  const edit = editFrames((frames) =>
    frames.toSpliced(1, 0, { type: "tool-input-available", toolCallId: "1", toolName: attack, input: {} }),
  );
  const report = await runAgainst(edit, { out: folder, only: ["v3.tools.unreported"] });
  expect(resultOf(report, "v3.tools.unreported").message).toContain(attack);

  const terminal = renderTerminal(report).replace(/\p{Cc}\[\d+m/gu, "");
  for (const text of [
    read("report.html"),
    read("junit.xml"),
    read("report.md"),
    terminal,
    ...renderAnnotations(report),
  ])
    expect(text.replace(/[\n\t]/g, "")).not.toMatch(/\p{C}|##\[/u);
  expect(terminal).not.toMatch(/^\s*::/m);
  expect(renderAnnotations(report).join("")).not.toContain("\n");
  expect(read("report.html")).not.toContain("<img");
  expect(read("junit.xml")).not.toContain("<img");
  expect(read("report.md")).toContain("&lt;img src=x&gt;\\]\\]&gt;");
  expect(read("report.md")).toContain("\\[a\\](https\\://a.example) \\| \\`\\`\\`");
});

test("one cause is reported once: a broken frame fails only the framing", async () => {
  expect(idsWith(await runAgainst(fault("v3-error-inside-a-frame"), { apis: ["v3"] }), "fail")).toEqual([
    "v3.stream.framing",
  ]);
});

test("a failure is shrunk to a minimal body", async () => {
  const report = await runAgainst(fault("v3-italy-rejected"), {
    profile: "free",
    only: ["v3.body.accepted"],
  });
  const { exchange } = resultOf(report, "v3.body.accepted").findings[0];
  const body = JSON.parse(report.exchanges.find(({ id }) => id === exchange).request.body);
  expect(Object.keys(body).sort()).toEqual(["country", "question", "thread_id"]);
  expect(body.question).toMatch(/^Which treatment is recommended/);
});

describe.concurrent("a finding says what happened", () => {
  test.for([
    ["v3-ends-mid-answer", /the stream ended after frame 6 \(.+\), with no \[DONE\]/],
    ["v2-reset-mid-answer", /the connection was cut after frame 6 \(text-delta\), with no finish/],
    ["v3-cut-after-silence", /cut after 1\.\d s of silence/],
    ["v2-buffered-by-gzip", /frames arrived together, [\d.]+ s after the request.*content encoding: gzip/],
    ["v3-html-after-200", /frame \d+: the stream has a line that is not SSE: \[string, 37 characters]/],
    [
      "v3-prompt-on-step-frame",
      /in the start-step frame, the server sent the undocumented field \/prompt\. Seen/,
    ],
    ["v3-retry-after-renamed", /retry-after is missing/],
    ["v3-no-thread-header-on-streams", /streamed: the header x-thread-id is missing/],
  ])("%s", async ([name, message]) => {
    const { check, edit } = FAULTS.find((it) => it.name === name);
    expect(resultOf(await runAgainst(edit, { only: [check] }), check).message).toMatch(message);
  });
});

test("a model's slip warns in one answer, after asking again", async () => {
  const once = when(
    (_, { calls }) => !calls.some((call) => call.answer?.tools.includes("patientHandout")),
    fault("v3-text-beside-handout"),
  );
  const result = resultOf(await runAgainst(once, { only: ["v3.payloads.no-text"] }), "v3.payloads.no-text");
  expect(result).toMatchObject({ status: "warn", breaches: 1, seen: 5 });
});

test("each stream has its timing", async () => {
  const { streams } = await runAgainst([], { answerMs: 200, only: ["v2.stream.charset"] });
  const [{ firstFrameMs, firstTextMs, longestGapMs, totalMs }] = streams;
  expect(firstFrameMs).toBeLessThanOrEqual(firstTextMs);
  expect(totalMs).toBeGreaterThanOrEqual(Math.max(firstTextMs, longestGapMs, 180));
});
