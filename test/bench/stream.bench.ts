// Times reading and judging one long stream. docs/performance.md has the method.

import { createParser } from "eventsource-parser";
import { resolveOptions } from "../../commands/job/options.ts";
import { loadContract } from "../../lib/contract/load.ts";
import { makeReport } from "../../lib/judge/make-report.ts";
import { Privacy } from "../../lib/privacy/privacy.ts";
import { readSavedAnswer } from "../../lib/traffic/saved-answer.ts";
import { catalogue } from "../../suites/catalogue.ts";
import { withIntent } from "../../suites/shared/intent.ts";

const [contract, scope] = [await loadContract(), resolveOptions({}).scope];
const { checks } = catalogue({ contract, scope });

function stream(count) {
  const deltas = Array.from({ length: count }, (_, at) => ({
    type: "text-delta",
    id: "a",
    delta: at === 0 ? "The opening of this answer is not said again. " : `mot n° ${at}. `,
  }));
  const text = [{ type: "text-start", id: "a" }, ...deltas, { type: "text-end", id: "a" }];
  const frames = [{ type: "start" }, ...text, { type: "finish" }];
  return Buffer.from(
    `${frames.map((frame) => `data: ${JSON.stringify(frame)}\n\n`).join("")}data: [DONE]\n\n`,
  );
}

function judge(bytes) {
  const exchange = withIntent(readSavedAnswer(bytes, contract, scope.apis), { contract, scope }, "file");
  const facts = { startedAt: new Date().toISOString(), scope, targetArguments: [], headerNames: [] };
  const recording = { ...facts, tried: [], skipped: {}, blockers: [], exchanges: [exchange] };
  const { verdict, results } = makeReport("judge", recording, checks, contract, {
    strict: true,
    require: [],
    today: "2027-01-01",
    privacy: new Privacy(contract, "traffic"),
  });
  const failures = results.filter(({ status }) => status === "fail").map(({ message }) => message);
  if (verdict !== "conformant") throw new Error(`The stream is ${verdict}. ${failures.join(" ")}`);
}

function parse(bytes) {
  createParser({ onEvent: ({ data }) => data === "[DONE]" || JSON.parse(data) }).feed(bytes.toString());
}

function time(job, bytes) {
  const start = performance.now();
  job(bytes);
  return performance.now() - start;
}

// The three take turns, so that a busy spell of the machine falls on all of them.
const [short, long] = [stream(10_000), stream(100_000)];
const rounds = Array.from({ length: 15 }, () => [time(judge, long), time(judge, short), time(parse, long)]);
const [slow, fast, bare] = [0, 1, 2].map((job) => rounds.map((round) => round[job]).sort((a, b) => a - b)[7]);
console.log(
  `10,000 frames: ${fast.toFixed(0)} ms, 100,000: ${slow.toFixed(0)} ms, ratio ${(slow / fast).toFixed(1)} (at most 15)`,
);
console.log(`Bare parser on 100,000: ${bare.toFixed(0)} ms, ratio ${(slow / bare).toFixed(1)}`);
