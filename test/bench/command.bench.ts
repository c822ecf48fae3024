// Times the installed command. docs/performance.md has the method.
import { cpSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { ALL_KEYS } from "../helpers/cli.ts";
import { execute, PEAK_MEMORY, peakMbIn } from "../helpers/execute.ts";
import { install, pack } from "../helpers/install.ts";
import { withMock } from "../helpers/run.ts";

const [ROUNDS, ANSWER_MS, CONCURRENCY] = [15, 2000, 4];
const folder = mkdtempSync(join(tmpdir(), "vera-"));
const cwd = install(folder, pack(folder));
cpSync("test/bench/replay.js", join(cwd, "replay.js"));

async function timed(...args) {
  const start = performance.now();
  const { status, stderr, all } = await execute(process.execPath, ["--import", PEAK_MEMORY, ...args], {
    cwd,
    env: ALL_KEYS,
  });
  if (status !== 0) throw new Error(all);
  return { seconds: (performance.now() - start) / 1000, mb: peakMbIn(stderr) };
}

const standard = (url) => timed("node_modules/.bin/vera-conform", "--base-url", url, "--seed", "1");
const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
console.log(`Node ${process.version}, ${cpus().length} cores (${cpus()[0].model})`);

const paced = await withMock(
  [],
  async ({ baseUrl }, { calls }) => ({
    ...(await standard(baseUrl)),
    answers: calls.filter(({ route, reply }) => route === "chat" && reply.durationMs > 0).length,
  }),
  ANSWER_MS,
);
const floor = (paced.answers * ANSWER_MS) / 1000 / CONCURRENCY;
console.log(
  `Answers of 2 s: ${paced.seconds.toFixed(1)} s, floor ${floor} s, ratio ${(paced.seconds / floor).toFixed(2)} (at most 1.25)`,
);

const rounds = [];
while (rounds.length < ROUNDS) {
  await withMock([], async ({ baseUrl }, { calls }) => {
    const suite = await standard(baseUrl);
    const requests = calls.map(({ path, method, headers, rawBody }) => ({
      url: baseUrl + path,
      method,
      headers,
      body: rawBody || undefined,
    }));
    writeFileSync(join(cwd, "requests.json"), JSON.stringify(requests));
    rounds.push({ suite, bare: await timed("replay.js", "requests.json") });
  });
}
const [suite, bare] = ["suite", "bare"].map((name) => median(rounds.map((round) => round[name].seconds)));
const peak = Math.max(...rounds.map((round) => round.suite.mb));
console.log(
  `Instant answers: ${suite.toFixed(2)} s, bare ${bare.toFixed(2)} s, ratio ${(suite / bare).toFixed(1)} (at most 3); peak ${Math.round(peak)} MB (under 200)`,
);
rmSync(folder, { recursive: true });
