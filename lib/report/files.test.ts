// A model of one --out folder. Commands overlap, fail and are killed between any two changes to the disk.

import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { join } from "node:path";
import fc from "fast-check";
import { expect, test } from "vitest";
import { filesIn, scratch } from "../../test/helpers/scratch.ts";
import { parseHar } from "../recording/har.ts";
import { splitHar } from "../recording/split-har.ts";
import { OutFolder } from "./files.ts";
import { FILE_NAMES } from "./folder/names.ts";

const disk = { beforeChange: () => {} };

/** `vi.mock` would not reach a module that an earlier test file has loaded, so Node's own functions are replaced. */
function watchDisk({ onTestFinished }) {
  const changes = "mkdirSync renameSync rmSync rmdirSync copyFileSync writeFileSync writeSync".split(" ");
  const real = Object.fromEntries(changes.map((name) => [name, fs[name]]));
  let depth = 0;
  const watched =
    (name) =>
    (...args) => {
      // Some of these call each other, depending on Node's version.
      if (depth === 0) disk.beforeChange();
      depth++;
      try {
        return real[name](...args);
      } finally {
        depth--;
      }
    };
  const use = (functions) => {
    Object.assign(fs, functions);
    syncBuiltinESMExports();
  };
  use(Object.fromEntries(changes.map((name) => [name, watched(name)])));
  onTestFinished(() => use(real));
}

const KINDS = {
  paid: { command: "run", pays: true },
  onboard: { command: "onboard", pays: true },
  proxy: { command: "proxy", pays: false },
  mock: { command: "run", pays: false },
  refused: { command: "run", pays: true },
};

const answer = (id) => ({
  id,
  api: "v3",
  intent: { purpose: "ask", label: "a question", key: "main" },
  operation: "chat",
  request: { method: "POST", url: "http://127.0.0.1:1/api/chat/v3", headers: {}, body: "{}" },
  sentAt: 0,
  response: { status: 200, headers: {}, at: 1, body: Buffer.from("{}"), chunks: [{ at: 1, end: 2 }] },
  ending: { kind: "complete", at: 1 },
});

/** One command, a step at a time. `run.stored` counts the answers that it has put on disk. */
function* command(out, run, keep) {
  const { kind, number } = run;
  const name = { ...KINDS[kind], runId: run.id, startedAt: new Date(1.8e12 + number * 1000).toISOString() };
  const scope = { profile: "standard", apis: ["v3"], only: [], skip: [], seed: 1, idleTimeout: 60 };
  const lists = { targetArguments: [], headerNames: [], tried: [], blockers: [] };
  const { pays: _, ...facts } = { ...name, ...lists, durationMs: 0, target: "t", scope, skipped: {} };
  const folder = new OutFolder(out, { ...name, keep });
  yield "started";
  folder.begin(facts);
  if (kind === "refused") return folder.discard();
  for (const id of [1, 2]) {
    yield;
    folder.append(answer(id));
    yield "stored";
  }
  folder.record({ ...facts, exchanges: [answer(1), answer(2)] });
  const reports = FILE_NAMES.slice(1).filter((it) => kind === "onboard" || !it.startsWith("checklist"));
  folder.write(Object.fromEntries(reports.map((it) => [it, () => `${it} of ${run.id}`])));
  yield;
  folder.finish();
  yield folder.failures.size === 0 ? "finished" : "failed";
}

const step = fc.record({
  who: fc.nat(2),
  kind: fc.constantFrom(...Object.keys(KINDS), "mock", "mock"),
  steps: fc.constantFrom(1, 3, 9, 9),
  // At that change to the disk, the command is killed, its disk is full, or the next command takes a step.
  mishap: fc.constantFrom("none", "none", "killed", "full", "overlap", "overlap"),
  at: fc.noBias(fc.nat(30)),
});

function play(out, steps, check) {
  const [runs, active] = [[], new Map()];
  function advance({ who, kind, mishap, at }) {
    if (!active.has(who)) {
      const run = { kind, number: runs.length, id: `f${String(runs.length).padStart(5, "0")}`, stored: 0 };
      runs.push(run);
      active.set(who, { run, steps: command(out, run) });
    }
    const { run, steps } = active.get(who);
    let left = at.left;
    const watch = () => {
      at.left = --left;
      if (left >= 0 || mishap === "none") return;
      if (mishap === "killed" || (mishap === "full" && left === -1)) throw new Error(mishap);
      if (mishap !== "overlap" || left !== -1) return;
      for (let done = false; !done; ) done = advance({ who: who + 3, kind, mishap: "none", at: {} });
      disk.beforeChange = watch;
    };
    disk.beforeChange = watch;
    let taken = { done: true, value: undefined };
    try {
      taken = steps.next();
    } catch (error) {
      expect(error.message).toMatch(/killed|full|did not write/);
    }
    disk.beforeChange = () => {};
    const isHit = at.left < 0 && mishap !== "none";
    if (taken.value === "stored" && !(isHit && mishap !== "overlap")) run.stored++;
    if (isHit && mishap === "full") run.lostWrite = true;
    if (who < 3) check(runs, run, isHit ? undefined : taken.value);
    const isOver = taken.done || (isHit && mishap === "killed");
    if (isOver) active.delete(who);
    return isOver;
  }
  for (const it of steps) {
    const at = { left: it.at };
    for (let count = 0; count < it.steps && !advance({ ...it, at }); count++);
  }
  return runs;
}

test("no sequence of commands loses a paid or real recording, changes a stranger's file or mixes the top", (context) => {
  const strangers = fc.subarray([
    "checklist.md",
    "notes.txt",
    "last-paid/junit.xml",
    "runs/mine/report.json",
  ]);
  let [precious, hit] = [0, 0];
  watchDisk(context);
  fc.assert(
    fc.property(fc.array(step, { minLength: 30, maxLength: 30 }), strangers, (steps, planted) => {
      const { folder: out, path, read, write } = scratch(context);
      for (const name of planted) {
        fs.mkdirSync(join(path(name), ".."), { recursive: true });
        write(name, "a stranger's");
      }
      const runs = play(out, steps, (_, run, event) => {
        const there = FILE_NAMES.filter((name) => fs.existsSync(path(name)) && !planted.includes(name));
        // A checklist stays until the next onboarding.
        const isOwn = run.kind === "onboard" && event !== undefined;
        const top = there.filter((name) => isOwn || !name.startsWith("checklist"));
        const owners = [...new Set(top.map((name) => /f\d{5}/.exec(read(name))[0]))];
        if (event === "started") expect(top).toEqual([]);
        if (event === "finished") expect([owners, top.length >= 5]).toEqual([[run.id], true]);
        if (event !== undefined || owners.length < 2) return;
        expect(owners, "the top holds two runs' files").toHaveLength(1);
      });
      expect(planted.map(read)).toEqual(planted.map(() => "a stranger's"));
      hit += runs.filter(({ lostWrite }) => lostWrite).length;
      const files = Object.keys(filesIn(out));
      for (const run of runs.filter((it) => it.kind !== "mock" && it.stored > 0 && !it.lostWrite)) {
        const har = files.find((name) => name.endsWith(join(run.id, "exchanges.har")));
        expect(parseHar(splitHar(fs.readFileSync(path(har)))).exchanges.length).toBeGreaterThanOrEqual(
          run.stored,
        );
        precious++;
      }
    }),
    { seed: 1, numRuns: 6, endOnFailure: true },
  );
  expect(precious).toBeGreaterThan(30);
  expect(hit, "runs that met a full disk").toBeGreaterThan(5);
});

function runAll(out, kinds, keep) {
  const first = fs.existsSync(join(out, "runs")) ? 100 : 0;
  for (const [at, kind] of kinds.entries())
    Array.from(
      command(out, { kind, number: first + at, id: `f${String(first + at).padStart(5, "0")}` }, keep),
    );
  return fs.readdirSync(join(out, "runs")).map((name) => Number(name.slice(-5)));
}

test("of the runs that cost nothing, the last ten stay", (context) => {
  const kinds = ["paid", "mock", "proxy", "mock", ...Array(10).fill("mock"), "refused"];
  expect(runAll(scratch(context).folder, kinds)).toEqual([0, 2, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]);
});

test("--keep removes paid runs too, but not one under way, nor for a run that could not start", (context) => {
  const { folder } = scratch(context);
  runAll(folder, ["paid", "proxy", "paid"]);
  expect(runAll(folder, ["refused"], 1)).toEqual([0, 1, 2]);
  const underWay = command(folder, { kind: "proxy", number: 3, id: "f00003" });
  for (const _ of [1, 2, 3]) underWay.next();
  expect(runAll(folder, ["paid", "mock"], 2)).toEqual([3, 100, 101]);
});
