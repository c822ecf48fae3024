// Each of these runs in a heap of 512 MB. Times are printed, and docs/performance.md has them.

import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { matches } from "../../lib/basics/glob.ts";
import { harStart, parseHar, renderHar } from "../../lib/recording/har.ts";
import { splitHar } from "../../lib/recording/split-har.ts";
import { ALL_KEYS, COMMAND } from "../helpers/cli.ts";
import { execute, PEAK_MEMORY, peakMbIn } from "../helpers/execute.ts";
import { madeUp } from "../helpers/made-up.ts";
import { TIMED, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const CPU_TIME = `data:text/javascript,
  process.on("exit", () => console.error("CPU " + (process.cpuUsage().user + process.cpuUsage().system)))`;

async function inSmallHeap(context, cwd, ...args) {
  const node = ["--max-old-space-size=512", "--import", PEAK_MEMORY, "--import", CPU_TIME, COMMAND];
  const run = execute(process.execPath, [...node, ...args], { env: ALL_KEYS, cwd });
  context.onTestFinished(() => run.child.kill("SIGKILL"));
  const outcome = await run;
  expect(outcome.status, outcome.all).not.toBeNull();
  const seconds = (Number(/CPU (\d+)/.exec(outcome.stderr)[1]) / 1e6).toFixed(1);
  await context.annotate(`${seconds} s of CPU, ${Math.round(peakMbIn(outcome.stderr))} MB`);
  return outcome;
}

/** Lengthens each streamed answer to about this many deltas, which go out in one write. */
const lengthened = (deltas) => ({
  wire(wire) {
    const at = wire.pieces.findLastIndex(({ bytes }) => bytes.includes('"type":"text-delta"'));
    if (at < 0) return wire;
    const last = JSON.parse(wire.pieces[at].bytes.toString().slice("data:".length));
    const words = [" fièvre", " and", " then", " rest."].map(
      (delta) => `data: ${JSON.stringify({ ...last, delta })}\n\n`,
    );
    const more = { bytes: Buffer.from(words.join("").repeat(deltas / words.length)), delayMs: 0 };
    return { ...wire, pieces: wire.pieces.toSpliced(at + 1, 0, more) };
  },
});

async function runWith(context, deltas, ...args) {
  const { folder, read } = scratch(context);
  // Thousands of frames in one write are what a buffering proxy sends.
  const flags = ["--seed", "1", "--skip", "*.stream.live", ...args];
  const { status, all } = await withMock(
    lengthened(deltas),
    ({ baseUrl }) => inSmallHeap(context, folder, "--base-url", baseUrl, ...flags),
    300,
  );
  const { results } = JSON.parse(read("reports/report.json"));
  // A timed check may warn on a busy machine. If one fails, the status shows it.
  const breached = results.filter((it) => it.breaches > 0 && !matches(it.id, TIMED)).map(({ id }) => id);
  return { folder, status, all, breached };
}

test("standard gives the same verdict at ten times the usual size, and again from its recording", async (context) => {
  const [usual, large] = [await runWith(context, 5500), await runWith(context, 55_000)];
  expect([usual.status, large.status], large.all).toEqual([0, 0]);
  expect(large.breached).toEqual(usual.breached);
  expect((await inSmallHeap(context, large.folder, "judge", "reports/exchanges.har")).status).toBe(0);
});

function doubling() {
  const spec = parse(readFileSync("spec/openapi.yaml", "utf8"));
  const { schemas } = spec.components;
  const to = (level) => ({ $ref: `#/components/schemas/Level${level}` });
  schemas.Level0 = { type: "string" };
  for (let level = 1; level <= 25; level++)
    schemas[`Level${level}`] = { type: "object", properties: { a: to(level - 1), b: to(level - 1) } };
  schemas.AgentChatResponse.properties.tree = to(25);
  return JSON.stringify(spec);
}

/** Matching this pattern takes twice as long for each character of a text that it rejects. */
function endlessPattern() {
  const spec = parse(readFileSync("spec/openapi.yaml", "utf8"));
  const note = { type: "string", pattern: "^(a+)+$", example: `${"a".repeat(60)}!` };
  spec.components.schemas.AgentChatRequest.properties.note = note;
  return JSON.stringify(spec);
}

const MIB = 2 ** 20;
const nested = (open, close) => open.repeat(1_000_000) + close.repeat(1_000_000);
const har = (entries) => `${harStart({ skipped: {} })}${entries}]}}`;
const emptyFrames = () => {
  const exchanges = Array.from({ length: 68 }, () =>
    madeUp({ status: 200, text: "data:\n\n".repeat(199_000) }),
  );
  const run = parseHar(splitHar(readFileSync("test/released/v1/exchanges.har")));
  return [...renderHar({ ...run, exchanges })].join("");
};
/** A browser's archive, with this many copies of one response to a question. */
function browsers(count, text) {
  const request = {
    method: "POST",
    url: "https://staging.example/api/chat/v3",
    headers: [],
    postData: { text: '{"question":"Why?"}' },
  };
  const response = {
    status: 200,
    headers: [{ name: "content-type", value: "text/event-stream" }],
    content: { text },
  };
  const entry = { startedDateTime: "2027-01-01T00:00:00Z", time: 1, request, response };
  return JSON.stringify({ log: { version: "1.2", entries: Array(count).fill(entry) } });
}
const [JUDGE, SPEC] = [["judge"], ["--mock", "--dry-run", "--spec"]];

test.for([
  [
    "two million empty frames",
    JUDGE,
    () => "data:\n\n".repeat(2_200_000),
    /limit of 200000 frames. Save one/,
  ],
  ["a JSON spec nested a million deep", SPEC, () => `{"a":${nested("[", "]")}}`, /100 levels deep/],
  ["a YAML spec nested a million deep", SPEC, () => `a: ${nested("[", "]")}`, /100 levels deep/],
  ["a YAML spec of a million nested lists", SPEC, () => `${"- ".repeat(1_000_000)}a`, /100 levels deep/],
  ["25 schemas that each refer twice to the one before", SPEC, doubling, /Level\d+.*written out/],
  ["a pattern that backtracks without end", SPEC, endlessPattern, /\/note.*takes more than 4 s/],
  [
    "a 115 MiB HAR of empty entries",
    JUDGE,
    () => har(`${"{},".repeat((115 * MIB) / 3)}{}`),
    /entries. Record a shorter/,
  ],
  [
    "a 115 MiB HAR of one entry",
    JUDGE,
    () => har(`{"a":[${"{},".repeat((115 * MIB) / 3)}{}]}`),
    /Remove that entry/,
  ],
  ["a 115 MiB HAR of empty frames", JUDGE, emptyFrames, /more than can be judged at once. Record a shorter/],
  [
    "a browser's 115 MiB HAR of empty frames",
    JUDGE,
    () => browsers(68, "data:\n\n".repeat(199_000)),
    /Record a shorter/,
  ],
])("%s is refused by name", async ([, args, content, message], context) => {
  const { folder, write } = scratch(context);
  const { status, stderr } = await inSmallHeap(context, folder, ...args, write("input", content()));
  expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
});
