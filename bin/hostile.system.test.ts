// Whatever a target does, a run ends by itself, in bounded memory, with the right status and its reports.
import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { REPORT_FILES, scratch, withMock } from "../suites/testing/run.ts";
import { ALL_KEYS, COMMAND, execute, serve } from "./testing/cli.ts";

const SSE = { "content-type": "text/event-stream" };
const BOMB = gzipSync(Buffer.alloc(2 ** 28, "a"));
const DELTA = 'data: {"type":"text-delta","id":"a","delta":"x"}\n\n';

const pour =
  (text, head = "") =>
  (response) => {
    const chunk = Buffer.from(text.repeat(Math.ceil(65_536 / text.length)));
    const more = () => {
      while (!response.destroyed && response.write(chunk));
    };
    response.writeHead(200, SSE).on("drain", more).write(head);
    more();
  };
const drip = (text) => (response) => {
  const timer = setInterval(() => response.write(text), 50);
  response.writeHead(200, SSE).on("close", () => clearInterval(timer));
};

/** What the target does, the exit status that is due, and what the report must name. */
const TARGETS = {
  "no headers": [() => {}, 3, /no response headers came within the --timeout of 3 s/],
  "a stall": [
    (response) => response.writeHead(200, SSE).write(DELTA),
    3,
    /ran out after [\d.]+ s of silence/,
  ],
  "endless heartbeats": [drip(": ping\n\n"), 3, /ran out with the response still arriving/],
  "an endless stream": [pour(DELTA), 3, /limit of 200000 frames/],
  "an endless line": [pour("a", "data: "), 3, /size limit of 16 MiB/],
  "a gzip bomb": [
    (response) => response.writeHead(200, { ...SSE, "content-encoding": "gzip" }).end(BOMB),
    3,
    /16 MiB, after decompression/,
  ],
  "deep JSON": [
    (response) => response.writeHead(200, SSE).end(`data: ${"[".repeat(100_000)}\n\n`),
    3,
    /depth limit of 100/,
  ],
  "a reset": [(response) => response.socket.resetAndDestroy(), 1, /connection was cut/],
  "a gateway's HTML": [
    (response) => response.writeHead(502, { "content-type": "text/html" }).end("<h1>Down</h1>"),
    3,
    /gateway kept answering 502/,
  ],
  "429 for ever": [throttle(1), 3, /waiting on 429s would pass 5 times --timeout/],
  "429 for a day": [throttle(86_400), 3, /waiting on 429s would pass 5 times --timeout/],
};

function throttle(seconds) {
  const counts = { "ratelimit-limit": 1, "ratelimit-remaining": 0, "ratelimit-reset": seconds };
  const headers = { "content-type": "application/json", "retry-after": seconds, ...counts };
  return (response) =>
    response.writeHead(429, headers).end('{"error":{"code":"rate_limited","message":"Wait."}}');
}

async function survive(context, url) {
  const { folder, path, read, write } = scratch(context);
  const peak = write(
    "peak.cjs",
    `process.on("exit", () => require("fs").writeFileSync(${JSON.stringify(path("peak"))}, String(process.resourceUsage().maxRSS)))`,
  );
  const args = ["-r", peak, COMMAND, "--base-url", url, "--timeout", "3", "--out", "out"];
  const run = execute(process.execPath, args, { env: ALL_KEYS, cwd: folder });
  context.onTestFinished(() => run.child.kill("SIGKILL"));
  const outcome = await run;
  expect(readdirSync(path("out")).sort(), outcome.all).toEqual(REPORT_FILES);
  const [peakMb, { durationMs }] = [Number(read("peak")) / 1024, JSON.parse(read("out/report.json"))];
  await context.annotate(`status ${outcome.status}, ${durationMs} ms, ${Math.round(peakMb)} MB`);
  expect(peakMb).toBeLessThan(400);
  return { ...outcome, report: read("out/report.json") };
}

// A run that does not end by itself fails on this limit, which leaves room for a busy machine.
const LIMIT = { timeout: 90_000 };

describe.for(Object.entries(TARGETS))("%s", ([, [misbehave, status, named]]) => {
  test("in place of each answer", LIMIT, (context) =>
    withMock([], async ({ baseUrl }) => {
      const url = await serve(context, async (incoming, response) => {
        const { method, headers } = incoming;
        const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
        const key = headers["x-api-key"] === undefined ? {} : { "x-api-key": headers["x-api-key"] };
        const real = await fetch(baseUrl + incoming.url, { method, body, headers: key });
        const text = await real.text();
        if (real.ok) misbehave(response);
        else response.writeHead(real.status, Object.fromEntries(real.headers)).end(text);
      });
      const outcome = await survive(context, url);
      expect(outcome.report).toMatch(named);
      // A 200 without Vera's headers is a breach of its own, whatever its body does.
      expect([status, ...(/request-id is missing/.test(outcome.report) ? [1] : [])], outcome.all).toContain(
        outcome.status,
      );
    }),
  );

  test("for every request", LIMIT, async (context) => {
    const outcome = await survive(
      context,
      await serve(context, (incoming, response) => misbehave(response, incoming.resume())),
    );
    expect(outcome.status, outcome.all).toBe(/got 200, not/.test(outcome.report) ? 1 : status);
  });
});
