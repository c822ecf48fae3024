import fc from "fast-check";
import { expect, test } from "vitest";
import { loadContract } from "../../../lib/contract/load.ts";
import { withoutGate, withSettings } from "../../../lib/mock/edits/requests.ts";
import { Control } from "../../../lib/run/control.ts";
import { recorderOf } from "../../../lib/run/recorder.ts";
import { madeUp, SCOPE } from "../../../test/helpers/made-up.ts";
import { withSimulation } from "../../../test/helpers/run.ts";
import { catalogue } from "../../catalogue.ts";
import { standingOf } from "./threads.ts";

// Random commands against the mock. The model sees only the recording.

const context = { contract: await loadContract(), scope: SCOPE };
const checks = catalogue(context).checks.filter(({ id }) =>
  /^v3\.threads\.(follow-up|isolated|busy|new)/.test(id),
);

function recorderFor({ baseUrl, keys, clock, transport }) {
  const control = new Control({ clock });
  const channel = {
    transport,
    clock,
    timeoutMs: 30_000,
    signal: control.signal,
    now: () => control.now(),
    room: { bytes: 1e9, frames: 1e9 },
  };
  const recorder = recorderOf({ baseUrl, credentials: keys, headers: {} }, context.contract, channel, "test");
  const exchanges = [];
  const record = async (...request) => {
    exchanges.push(await recorder(...request));
    return exchanges.at(-1);
  };
  return { record, exchanges };
}

/** Resolves at the response's head, with the status, the thread, and a promise of the whole exchange. */
const post = (recorder, key, body) =>
  new Promise((resolve, reject) => {
    const onHead = ({ status, headers }) => resolve({ status, thread: headers["x-thread-id"], done });
    const done = recorder.record(
      { id: "v3.ask.plain", api: "v3" },
      { purpose: "question", label: "a command", key, body: { question: "Why?", ...body } },
      { onHead },
    );
    done.catch(reject);
  });

const command = (name, run, check = ({ threads }) => threads.length > 0) => ({
  check,
  run,
  toString: () => name,
});
const key = fc.constantFrom("main", "otherPartner");
const pick = ({ threads }, at) => threads[at % threads.length];

const commands = [
  key.map((owner) =>
    command(
      `${owner} asks`,
      async (truth, recorder) => {
        const { thread, done } = await post(recorder, owner, {});
        truth.threads.push({ id: thread, owner, done });
      },
      () => true,
    ),
  ),
  fc.tuple(key, fc.nat()).map(([caller, at]) =>
    command(`${caller} follows up in ${at}`, async (truth, recorder) => {
      const thread = pick(truth, at);
      const { status, done } = await post(recorder, caller, { thread_id: thread.id });
      if (status === 200) thread.done = done;
      truth.followUps.push({ done, foreign: caller !== thread.owner });
    }),
  ),
  fc.nat().map((at) => command(`${at} is waited out`, async (truth) => void (await pick(truth, at).done))),
];

/** Plays the commands, and returns the recording with what the test knows of each follow-up. */
const play = (edits, list) =>
  withSimulation(
    edits,
    async (target) => {
      const [truth, recorder] = [{ threads: [], followUps: [] }, recorderFor(target)];
      await fc.asyncModelRun(() => ({ model: truth, real: recorder }), list);
      const followUps = await Promise.all(
        truth.followUps.map(async (it) => ({ ...it, exchange: await it.done })),
      );
      await Promise.all(truth.threads.map(({ done }) => done));
      const evidence = recorder.exchanges.toSorted((a, b) => a.id - b.id);
      const breached = checks.filter((it) => it.judge(evidence).some(({ breaches }) => breaches.length > 0));
      return { evidence, followUps, breached: breached.map(({ id }) => id) };
    },
    80,
  );

const runs = (holds) => fc.asyncProperty(fc.commands(commands, { maxCommands: 14, size: "max" }), holds);

test("on a correct server the model allows all that happens, and knows busy and foreign threads", async () => {
  const seen = new Set();
  const holds = async (list) => {
    const { evidence, followUps, breached } = await play([], list);
    expect(breached).toEqual([]);
    for (const { exchange, foreign } of followUps) {
      const standing = standingOf(exchange, evidence);
      seen.add(standing);
      expect(standing === "foreign").toBe(foreign);
      if (standing === "busy") expect(exchange.response.status).toBe(409);
    }
  };
  await fc.assert(runs(holds), { seed: 1, numRuns: 15 });
  expect([...seen]).toEqual(expect.arrayContaining(["busy", "foreign", "unsure"]));
});

test.for([
  ["v3.threads.busy", withoutGate("busy")],
  ["v3.threads.isolated", withSettings({ isolateThreads: false })],
])("the same commands find a server that breaks %s", async ([id, edit]) => {
  const holds = async (list) => !(await play(edit, list)).breached.includes(id);
  expect(await fc.check(runs(holds), { seed: 1, numRuns: 15, endOnFailure: true })).toMatchObject({
    failed: true,
    errorInstance: { message: "Property failed by returning false" },
  });
});

test("a 409 on an idle thread is put down to another thread, unless one with no answer running shows a late release", () =>
  withSimulation(withSettings({ lockLingerMs: 700 }), async (target) => {
    const recorder = recorderFor(target);
    const followUp = async ({ thread }) =>
      (await (await post(recorder, "main", { thread_id: thread })).done).response.status;
    const blamed = () =>
      checks
        .find(({ id }) => id === "v3.threads.follow-up")
        .judge(recorder.exchanges.toSorted((a, b) => a.id - b.id))
        .flatMap(({ breaches }) => breaches.map(({ path }) => path));
    const first = await post(recorder, "main", {});
    await first.done;
    const second = await post(recorder, "main", {});
    expect(await followUp(first)).toBe(409);
    await second.done;
    expect(blamed()).toEqual(["another thread"]);
    expect(await followUp(second)).toBe(409);
    expect(blamed()).toEqual([]);
  }));

test.for([
  ["a stream that began during the answer", { stream: true, head: 300, end: 1200, slowest: 10 }, "fails"],
  ["a stream that began after it", { stream: true, head: 1500, end: 2500, slowest: 10 }, "warns"],
  ["a late JSON answer, on a steady target", { head: 2500, end: 2500, slowest: 10 }, "fails"],
  ["a late JSON answer, on a target with long delays", { head: 2500, end: 2500, slowest: 900 }, "warns"],
  [
    "a JSON answer that came with the first, on that target",
    { head: 1200, end: 1200, slowest: 900 },
    "fails",
  ],
])(
  "a follow-up that is answered during a JSON answer: %s",
  ([, { stream = false, head, end, slowest }, due]) => {
    const thread_id = "5b0c7f0e-9a3d-4c61-8e27-d41f6a2b8c95";
    const json = JSON.stringify({ thread_id, answer: "Yes." });
    const timed = (sentAt, at, endAt, given) => {
      const it = madeUp({ status: 200, headers: { "x-thread-id": thread_id }, text: json, sentAt, ...given });
      return { ...it, response: { ...it.response, at }, ending: { kind: "complete", at: endAt } };
    };
    const streamed = { headers: { "content-type": "text/event-stream" }, text: "data: [DONE]\n\n" };
    const sighting = (at, delay = 10) => [
      timed(at, at + 1000, at + 1000, { sent: { thread_id, stream: false } }),
      timed(at + 200, at + head, at + end, { sent: { thread_id, stream }, ...(stream && streamed) }),
      timed(at + 230, at + 240, at + 240, { status: 404 }),
      timed(at + 250, at + 250 + delay, at + 250 + delay, { status: 404 }),
    ];
    const before = [
      timed(-9000, slowest - 9000, slowest - 9000, { status: 400 }),
      timed(-2000, -1000, -1000, { sent: { stream: false } }),
    ];
    const outcomes = (...sightings) =>
      checks
        .find(({ id }) => id === "v3.threads.busy")
        .judge([...before, ...sightings.flat()])
        .flatMap((it) => it.breaches.map(({ soft }) => (soft ? "warns" : "fails")));
    expect(outcomes(sighting(0), sighting(20_000))).toEqual([due, due]);
    // One sighting is not enough, nor are two while a free request took over a fifth of the overlap.
    expect(outcomes(sighting(0))).toEqual(["warns"]);
    expect(outcomes(sighting(0, 200), sighting(20_000, 200))).toEqual(["warns", "warns"]);
  },
);

test.for([
  ["text that trickles on", { head: 10, reads: { 20: 1, 500: 3, 900: 3 } }, "busy"],
  ["text that was held up, and comes in one burst", { head: 10, reads: { 20: 1, 890: 3, 900: 3 } }, "unsure"],
  ["a backlog and its rest", { head: 10, reads: { 20: 1, 900: 400, 950: 3 } }, "unsure"],
  ["text that trickles on after a backlog", { head: 10, reads: { 20: 400, 400: 3, 600: 3, 950: 3 } }, "busy"],
  ["an answer that began during the follow-up's text", { head: 150, reads: { 500: 3, 900: 3 } }, "busy"],
  ["an answer that began after the follow-up's text", { head: 300, reads: { 500: 3, 900: 3 } }, "unsure"],
])("a follow-up that is answered before %s", ([, { head, reads }, standing]) => {
  const thread_id = "5b0c7f0e-9a3d-4c61-8e27-d41f6a2b8c95";
  const headers = { "content-type": "text/event-stream", "x-thread-id": thread_id };
  const delta = 'data: {"type":"text-delta","id":"a","delta":"x"}\n\n';
  /** `reads` has the number of deltas that came at each time. */
  const stream = (sent, at, reads) => {
    let deltas = 0;
    const chunks = Object.entries(reads).map(([at, count]) => {
      deltas += count;
      return { at: Number(at), end: deltas * delta.length };
    });
    const it = madeUp({ status: 200, headers, text: delta.repeat(deltas), sent });
    return { ...it, response: { ...it.response, at, chunks }, ending: { kind: "cut", at: 1000 } };
  };
  const evidence = [stream({}, head, reads), stream({ thread_id }, 100, { 200: 1 })];
  expect(standingOf(evidence[1], evidence)).toBe(standing);
});
