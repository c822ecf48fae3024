// Times the inner loop, and the commands that send nothing, each on a small and a large input.
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { withSettings } from "../../lib/mock/edits/requests.ts";
import { TOPIC_IDS } from "../../lib/model/checks/topics.ts";
import { ALL_KEYS } from "../helpers/cli.ts";
import { execute } from "../helpers/execute.ts";
import { withMockHandler } from "../helpers/handler.ts";
import { install, pack } from "../helpers/install.ts";
import { CREDENTIALS, runAgainst, withMock } from "../helpers/run.ts";

const folder = mkdtempSync(join(tmpdir(), "vera-"));
const cwd = install(folder, pack(folder));
const installed = join(cwd, "node_modules/vera-conformance");

async function medianMs(act, rounds = 5) {
  const times = [];
  while (times.length < rounds) {
    const start = performance.now();
    await act();
    times.push(performance.now() - start);
  }
  return Math.round(times.sort((a, b) => a - b)[rounds >> 1]);
}

async function command(...args) {
  const { status, all } = await execute(process.execPath, ["node_modules/.bin/vera-conform", ...args], {
    cwd,
    env: ALL_KEYS,
  });
  if (status === 2) throw new Error(all);
}

const whole = await withMock([], ({ baseUrl }) => medianMs(() => command("--base-url", baseUrl)));
console.log(`A whole run from the command line: ${whole} ms`);
const { runConformance } = await import(pathToFileURL(join(installed, "dist/commands/index.js")).href);
for (const topic of TOPIC_IDS.slice(0, 5)) {
  const run = () =>
    withMockHandler([], (fetch) => runConformance({ ...CREDENTIALS, fetch, topics: [topic] }));
  const [first, usual] = [await medianMs(run, 1), await medianMs(run)];
  console.log(
    `${topic} through fetch: ${usual} ms, ${(usual / whole).toFixed(2)} of that (under 0.2); first ${first} ms`,
  );
}

const write = (name, value) => {
  writeFileSync(join(cwd, name), JSON.stringify(value));
  return name;
};
await runAgainst([], { out: join(cwd, "small"), only: ["v3.stream.framing"] });
const wordy = { answer: (it) => ({ ...it, text: it.text.repeat(100) }) };
await runAgainst([wordy, withSettings({ deltas: 5500 })], { out: join(cwd, "large"), profile: "full" });
await withMock([], ({ baseUrl }) => command("onboard", "--base-url", baseUrl, "--out", "partner"));
const checklist = JSON.parse(readFileSync(join(cwd, "partner/checklist.json"), "utf8"));
const partners = Array.from({ length: 200 }, (_, at) =>
  write(`${at}.json`, { ...checklist, partner: `Partner ${at}` }),
);
const fields = Object.fromEntries(Array.from({ length: 5000 }, (_, at) => [`field${at}`, at]));
const client = ["--", "python3", resolve("docs/examples/client.py")];
const PAIRS = {
  "--dry-run": [
    ["--mock", "--dry-run", "--only", "v3.auth"],
    ["--mock", "--dry-run", "--profile", "full"],
  ],
  judge: [
    ["judge", "small", "--out", "judged"],
    ["judge", "large", "--out", "judged"],
  ],
  explain: [
    ["explain", write("small.json", { question: 1 })],
    ["explain", write("large.json", { question: "é".repeat(1e6), ...fields })],
  ],
  client: [
    ["client", "--only", "v3.client.any-chunking", ...client],
    ["client", ...client],
  ],
  review: [
    ["review", partners[0]],
    ["review", ...partners],
  ],
};
for (const [name, [small, large]] of Object.entries(PAIRS))
  console.log(
    `${name}: ${await medianMs(() => command(...small))} ms small, ${await medianMs(() => command(...large), 3)} ms large`,
  );
rmSync(folder, { recursive: true });
