// Times the built proxy beside a bare pipe, and watches its memory. docs/performance.md has the method.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { Agent, createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { setTimeout } from "node:timers/promises";
import { cli } from "../helpers/cli.ts";
import { execute } from "../helpers/execute.ts";

const [ROUNDS, STREAMS, DELTAS, ANSWERS] = [9, 100, 100, 10_000];
/** As long as a real answer, from this many callers at once. */
const LONG = { deltas: 5500, callers: 20 };
const frame = (json) => `data: ${JSON.stringify(json)}\n\n`;
const OPENING = frame({ type: "start" }) + frame({ type: "text-start", id: "a" });
const ENDING = `${frame({ type: "text-end", id: "a" })}${frame({ type: "finish" })}data: [DONE]\n\n`;

/** Answers at once. The question gives the milliseconds between deltas, and how many there are. */
const target = createServer({ keepAliveTimeout: 75_000 }, async (incoming, outgoing) => {
  const [pauseMs, deltas] = JSON.parse(await text(incoming))
    .question.split(" ")
    .map(Number);
  const ids = { "x-thread-id": randomUUID(), "x-vera-request-id": randomUUID() };
  outgoing.writeHead(200, {
    "content-type": "text/event-stream",
    "x-vercel-ai-ui-message-stream": "v1",
    ...ids,
  });
  outgoing.write(OPENING);
  for (let at = 0; at < deltas; at++) {
    if (pauseMs > 0) await setTimeout(pauseMs);
    outgoing.write(frame({ type: "text-delta", id: "a", delta: `mot n° ${at} ` }));
  }
  outgoing.end(ENDING);
});
await once(target.listen(0, "127.0.0.1"), "listening");
const targetUrl = `http://127.0.0.1:${target.address().port}`;

async function started(running) {
  process.on("exit", () => running.child.kill());
  while (!/listening on /.test(running.output.stdout)) await setTimeout(50);
  return {
    running,
    url: /listening on (\S+),/.exec(running.output.stdout)[1],
    agent: new Agent({ keepAlive: true }),
  };
}

const out = mkdtempSync(join(tmpdir(), "vera-"));
const proxy = await started(cli(["proxy", "--base-url", targetUrl, "--out", out]));
const pipe = await started(execute(process.execPath, ["test/bench/pipe.js", targetUrl]));

/** Resolves, once the answer has ended, with the time to its first frame. */
async function ask({ url, agent }, pauseMs, deltas = DELTAS) {
  const start = performance.now();
  const headers = { "x-api-key": "a-key-for-the-benchmark", "content-type": "application/json" };
  const call = request(`${url}/api/chat/v3`, { method: "POST", headers, agent }).end(
    `{"question":"${pauseMs} ${deltas}"}`,
  );
  const [response] = await once(call, "response");
  const ended = once(response, "end");
  await once(response, "data");
  const firstMs = performance.now() - start;
  await ended;
  return firstMs;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

async function burst(via, pauseMs) {
  const start = performance.now();
  const firsts = await Promise.all(Array.from({ length: STREAMS }, () => ask(via, pauseMs)));
  const totalMs = performance.now() - start;
  // The proxy judges meanwhile, which must not be charged to the pipe.
  await setTimeout(1000);
  return { firstMs: median(firsts), totalMs };
}

let sent = 0;
for (const pauseMs of [10, 0]) {
  const rounds = [];
  while (rounds.length < ROUNDS) rounds.push([await burst(proxy, pauseMs), await burst(pipe, pauseMs)]);
  sent += ROUNDS * STREAMS;
  for (const [name, measure] of [
    ["first frame", "firstMs"],
    ["all ended", "totalMs"],
  ]) {
    const [ours, bare] = [0, 1].map((at) => median(rounds.map((round) => round[at][measure])));
    console.log(
      `${STREAMS} streams, deltas ${pauseMs} ms apart, ${name}: ${ours.toFixed(0)} ms, bare pipe ${bare.toFixed(0)} ms, ratio ${(ours / bare).toFixed(2)} (at most 1.5)`,
    );
  }
}

const memory = (field) =>
  Math.round(
    Number(
      new RegExp(`${field}:\\s+(\\d+)`).exec(
        readFileSync(`/proc/${proxy.running.child.pid}/status`, "utf8"),
      )[1],
    ) / 1000,
  );

/** Instant answers come faster than they are judged. The proxy has caught up once it uses no more processor time. */
async function caughtUp() {
  const ticks = () => readFileSync(`/proc/${proxy.running.child.pid}/stat`, "utf8").split(" ")[13];
  for (let before = ""; before !== ticks(); await setTimeout(500)) before = ticks();
}

const sizes = [];
for (let fifth = 0; fifth < 5; fifth++) {
  const caller = async () => {
    for (let at = 0; at < ANSWERS / 5 / 20; at++) await ask(proxy, 0);
  };
  await Promise.all(Array.from({ length: 20 }, caller));
  sizes.push(memory("VmRSS"));
  await caughtUp();
}
const peak = memory("VmHWM");
for (const { running } of [proxy, pipe]) running.child.kill();
const { status, all } = await proxy.running;
const { usage } = JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
if (status !== 0 || usage.answers !== sent + ANSWERS)
  throw new Error(`Not every answer was judged and found good.\n${all}`);
console.log(
  `${ANSWERS} more answers, all judged: ${sizes.join(", ")} MB after each fifth; peak ${peak} MB (under 300)`,
);

/** Sends long answers through a new proxy, stops it at once, and says how many it judged. */
async function longAnswers(count, pauseMs, target) {
  const fresh = await started(cli(["proxy", "--base-url", targetUrl, "--out", out]));
  const start = performance.now();
  const caller = async () => {
    for (let at = 0; at < count / LONG.callers; at++) await ask(fresh, pauseMs, LONG.deltas);
  };
  await Promise.all(Array.from({ length: LONG.callers }, caller));
  const stop = performance.now();
  fresh.running.child.kill();
  await fresh.running;
  const seconds = (from, to) => ((to - from) / 1000).toFixed(1);
  const stopped = seconds(stop, performance.now());
  const { usage, blockers } = JSON.parse(readFileSync(join(out, "report.json"), "utf8"));
  const unjudged = Number(/(\d+) exchanges? went through without/.exec(blockers.join())?.[1] ?? 0);
  if (usage.answers + unjudged !== count) throw new Error(`${usage.answers} + ${unjudged} is not ${count}.`);
  console.log(
    `${count} answers of ${LONG.deltas} deltas ${pauseMs} ms apart, in ${seconds(start, stop)} s: ${usage.answers} judged (${target}); stopped in ${stopped} s (at most 5)`,
  );
}
await longAnswers(200, 1, "all");
await longAnswers(200, 0, "the rest counted");
rmSync(out, { recursive: true });
target.close();
target.closeAllConnections();
