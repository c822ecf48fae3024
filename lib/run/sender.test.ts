import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { madeUp, madeUpProbe } from "../../test/helpers/made-up.ts";
import { Pacer } from "../wire/pacer.ts";
import { Budget } from "./budget.ts";
import { Control } from "./control.ts";
import { Sender } from "./sender.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const probe = madeUpProbe("v3.a", 1, 0);

/** Sends one request to a target that gives these responses in turn, and then the last again. */
async function sent(responses, { requests = 9, hardCap = false } = {}) {
  const [times, control] = [[], new Control()];
  const record = async (_probe, _outgoing, watcher, retryOf) => {
    const exchange = madeUp({ ...(responses[times.length] ?? responses.at(-1)), retryOf });
    times.push(control.now());
    if (exchange.response) watcher.onHead(exchange.response);
    return exchange;
  };
  const [budget, pacer] = [new Budget({ requests, answers: 9 }, [probe]), new Pacer(undefined, 10_000)];
  const sender = new Sender({ recorder: { record }, budget, pacer, control, tell() {}, hardCap });
  const pending = sender.send(probe, {}, false).catch((error) => error);
  await vi.runAllTimersAsync();
  return { last: await pending, times, blockers: control.end().blockers };
}

const throttled = (seconds) => ({ status: 429, headers: { "retry-after": String(seconds) } });

test("a 429 is waited out as told, and its repeat counts only against a named cap", async () => {
  const responses = [throttled(3), { status: 404 }];
  expect(await sent(responses, { requests: 1 })).toMatchObject({ times: [0, 3000], blockers: [] });
  expect((await sent(responses, { requests: 1, hardCap: true })).blockers.join()).toMatch(
    /budget of requests/,
  );
});

test("a wait past the run's allowance is not begun", async () => {
  expect(await sent([throttled(11)])).toMatchObject({
    times: [0],
    blockers: [expect.stringMatching(/429s/)],
  });
});

test("a 500 is tried three times, with growing pauses", async () => {
  expect((await sent([{ status: 500 }])).times).toEqual([0, 250, 750]);
});

test("a key that was never accepted is a set-up error", async () => {
  expect((await sent([{ status: 401 }])).last).toMatchObject({ blame: "key" });
});
