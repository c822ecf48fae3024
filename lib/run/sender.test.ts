import { expect, test, vi } from "vitest";
import { madeUp, madeUpProbe } from "../../test/helpers/made-up.ts";
import { simulatedClock } from "../../test/simulation/clock.ts";
import { retryAfterMs } from "../wire/trouble.ts";
import { Availability } from "./availability.ts";
import { Budget } from "./budget.ts";
import { Control } from "./control.ts";
import { Pacer } from "./pacer.ts";
import { Sender } from "./sender.ts";

const probe = madeUpProbe("v3.a", 1, 0);

const WITNESS = { purpose: "witness" };

/** Sends one request to a target that gives these responses in turn, and then the last again. `plain` answers witnesses. */
async function sent(
  responses,
  { requests = 9, hardCap = false, plain = () => ({ status: 404 }), purposes = ["valid"] } = {},
) {
  const [times, control] = [[], new Control({ clock: simulatedClock() })];
  const record = async (_probe, { purpose }, watcher, retryOf) => {
    const own = () => responses[times.push(control.now()) - 1] ?? responses.at(-1);
    const exchange = madeUp({
      ...(purpose === "witness" ? plain(control.now()) : own()),
      intent: { purpose },
      retryOf,
    });
    if (exchange.response) watcher.onHead(exchange.response);
    return exchange;
  };
  const [budget, pacer] = [
    new Budget({ requests, answers: 9 }, [probe], hardCap),
    new Pacer(control, undefined),
  ];
  const availability = new Availability(control, 60_000, () => {});
  const sender = new Sender({
    record,
    budget,
    pacer,
    control,
    availability,
    tell() {},
    contacts: [{ api: "v3", witnesses: [WITNESS] }],
    patience: { throttled: 10_000, recovery: 30_000 },
  });
  const pending = purposes
    .reduce(
      (before, purpose) =>
        before.then(() => sender.send(probe, { purpose, paid: purpose === "question" }, false)),
      Promise.resolve(),
    )
    .catch((error) => error);
  return { last: await pending, times, closed: [...availability.closed], blockers: control.end().blockers };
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

test("a 500 is tried three times, with time to recover until that has failed once", async () => {
  expect((await sent([{ status: 500 }], { purposes: ["valid", "valid"] })).times).toEqual([
    0, 30_000, 60_000, 60_000, 60_250, 60_750,
  ]);
});

test("a key that was never accepted is a set-up error", async () => {
  expect((await sent([{ status: 401 }])).last).toMatchObject({ blame: "key" });
});

test("an outage is waited out, and the request is then sent again", async () => {
  const { last, times, blockers } = await sent([{}, { status: 404 }], {
    plain: (now) => (now < 1500 ? {} : { status: 404 }),
  });
  expect([last.response.status, times.length, blockers]).toEqual([404, 2, []]);
  expect(times[1]).toBeGreaterThanOrEqual(1500);
});

test("an API that stays down for a minute is given up, alone", async () => {
  const down = { status: 503 };
  expect(await sent([down], { plain: () => down })).toMatchObject({
    closed: ["v3"],
    blockers: [expect.stringMatching(/503.*60 s/)],
  });
});

test("Retry-After is read as seconds, or as a date in GMT in any of HTTP's three forms", () => {
  vi.stubEnv("TZ", "Asia/Tokyo");
  const forms = [
    "37",
    "Sun, 06 Nov 1994 08:49:37 GMT",
    "Sunday, 06-Nov-94 08:49:37 GMT",
    "Sun Nov  6 08:49:37 1994",
  ];
  expect(forms.map((it) => retryAfterMs(it, Date.UTC(1994, 10, 6, 8, 49)))).toEqual(forms.map(() => 37_000));
  vi.unstubAllEnvs();
});
