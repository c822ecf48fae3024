// Whatever a target does, a run ends by itself, in bounded memory, with the right status and its reports.
import { readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { ALL_KEYS, COMMAND, SEED } from "../helpers/cli.ts";
import { execute, PEAK_MEMORY, peakMbIn } from "../helpers/execute.ts";
import { REPORT_FILES, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";
import { serve } from "../helpers/servers.ts";

const DELTA = 'data: {"type":"text-delta","id":"a","delta":"x"}\n\n';
const FILLER = gzipSync(Buffer.alloc(2 ** 24, "a"));

/** Begins as the real stream does, and then writes the text for as long as it is read. */
const pour =
  (text, prefix = "") =>
  (response, { headers, opening }) => {
    const chunk = Buffer.from(text.repeat(Math.ceil(65_536 / text.length)));
    const more = () => {
      while (!response.destroyed && response.write(chunk));
    };
    response
      .writeHead(200, headers)
      .on("drain", more)
      .write(opening + prefix);
    more();
  };

function heartbeats(response, { headers, opening }) {
  const timer = setInterval(() => response.write(": ping\n\n"), 50);
  response
    .writeHead(200, headers)
    .on("close", () => clearInterval(timer))
    .write(opening);
}

function bomb(response, { headers, opening }) {
  const members = [gzipSync(`${opening}data: `), ...Array(64).fill(FILLER)];
  response.writeHead(200, { ...headers, "content-encoding": "gzip" }).end(Buffer.concat(members));
}

const reset = (response) => response.socket.resetAndDestroy();
const ending = (body) => (response, real) => response.writeHead(200, real.headers).end(body(real));

/** A flood must meet its limit before the timeout, on a busy machine too. */
const AMPLE = 30;

/** What a target does in place of each stream, the exit status that is due, what the report must name, and --timeout. */
const STREAMS = {
  // Plain requests get through meanwhile, so it is the server's doing.
  "a reset": [reset, 1, /connection was cut/],
  "a stall": [
    (response, real) => response.writeHead(200, real.headers).write(real.opening),
    3,
    /ran out after [\d.]+ s of silence/,
  ],
  "endless heartbeats": [heartbeats, 3, /ran out with the response still arriving/],
  "an endless stream": [pour(DELTA), 3, /limit of 200000 frames/, AMPLE],
  "an endless line": [pour("a", "data: "), 3, /size limit of 16 MiB/, AMPLE],
  "a gzip bomb": [bomb, 3, /16 MiB, after decompression/, AMPLE],
  "deep JSON": [
    ending(({ opening }) => `${opening}data: ${"[".repeat(100_000)}\n\n`),
    3,
    /depth limit of 100/,
  ],
  "frames without end after the last": [
    (response, real) => pour(DELTA)(response, { ...real, opening: real.text }),
    1,
    /text-delta frame comes after/,
    AMPLE,
  ],
};

/** The same for what a target may do to every request. */
const REQUESTS = {
  "no headers": [() => {}, 3, /no response headers came within the --timeout of 3 s/],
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

// The relay below has each answer whole before it passes any on, so its threads are never busy.
const SKIP = ["--skip", "v3.threads.busy"];

async function survive(context, url, timeout = 3) {
  const { folder, path, read } = scratch(context);
  const args = [
    "--import",
    PEAK_MEMORY,
    COMMAND,
    "--base-url",
    url,
    "--timeout",
    String(timeout),
    "--out",
    "out",
    ...SKIP,
    ...SEED,
  ];
  const run = execute(process.execPath, args, { env: ALL_KEYS, cwd: folder });
  context.onTestFinished(() => run.child.kill("SIGKILL"));
  const outcome = await run;
  expect(readdirSync(path("out")).sort(), outcome.all).toEqual([...REPORT_FILES, "runs"]);
  const [peakMb, { durationMs }] = [peakMbIn(outcome.stderr), JSON.parse(read("out/report.json"))];
  await context.annotate(`status ${outcome.status}, ${durationMs} ms, ${Math.round(peakMb)} MB`);
  expect(peakMb).toBeLessThan(400);
  return { ...outcome, report: read("out/report.json") };
}

// A run that does not end by itself fails on this limit, which leaves room for a busy machine.
const LIMIT = { timeout: 300_000 };

test.for(Object.entries({ ...STREAMS, ...REQUESTS }))(
  "%s in place of each stream",
  LIMIT,
  ([, [misbehave, status, named, timeout]], context) =>
    withMock([], async ({ baseUrl }) => {
      const url = await serve(context, async (incoming, response) => {
        const { method } = incoming;
        const body = method === "POST" ? Buffer.concat(await incoming.toArray()) : undefined;
        const key = incoming.headers["x-api-key"];
        const real = await fetch(baseUrl + incoming.url, {
          method,
          body,
          headers: key === undefined ? {} : { "x-api-key": key },
        });
        const [headers, text] = [Object.fromEntries(real.headers), await real.text()];
        if (text.startsWith("data:"))
          misbehave(response, { headers, text, opening: /^.*\n\n/.exec(text)[0] });
        else response.writeHead(real.status, headers).end(text);
      });
      const outcome = await survive(context, url, timeout);
      expect(outcome.status, outcome.all).toBe(status);
      expect(outcome.report).toMatch(named);
    }),
);

test.for(Object.entries({ ...REQUESTS, "a reset": [reset, 3, /Nothing got through to v3/] }))(
  "%s for every request",
  LIMIT,
  async ([, [misbehave, status, named]], context) => {
    const outcome = await survive(
      context,
      await serve(context, (incoming, response) => incoming.resume().on("end", () => misbehave(response))),
    );
    expect(outcome.status, outcome.all).toBe(status);
    expect(outcome.report).toMatch(named);
  },
);
