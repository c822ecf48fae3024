// Times the installed command. docs/performance.md has the method.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { ALL_KEYS } from "../helpers/cli.ts";
import { execute, PEAK_MEMORY, peakMbIn } from "../helpers/execute.ts";
import { install, pack } from "../helpers/install.ts";
import { withMock } from "../helpers/run.ts";

const ROUNDS = 9;
const folder = mkdtempSync(join(tmpdir(), "vera-"));
const cwd = install(folder, pack(folder));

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

const rounds = [];
while (rounds.length < ROUNDS) rounds.push(await withMock([], ({ baseUrl }) => standard(baseUrl)));
const [seconds, peak] = [median(rounds.map((it) => it.seconds)), Math.max(...rounds.map((it) => it.mb))];
console.log(`Instant answers: ${seconds.toFixed(2)} s; peak ${Math.round(peak)} MB (under 200)`);
rmSync(folder, { recursive: true });
