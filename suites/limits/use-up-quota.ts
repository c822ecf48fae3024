// Uses up the low-quota key, and then waits as its 429s say.

import pLimit from "p-limit";
import { setAt } from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import type { Purpose } from "../../lib/model/api/purposes.ts";
import { APIS, type Api, KEY_VARIABLES, type KeyRole, type Profile } from "../../lib/model/api/terms.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe, Session } from "../../lib/run/probe.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { retryAfterMs } from "../../lib/wire/trouble.ts";
import { freeBody, plainBody } from "../shared/requests/bodies.ts";

/** Requests to use up the low-quota key: those that are planned, and the most if the budget has room. */
const PLANNED = 6;
const MOST: Record<Profile, number> = { free: 60, smoke: PLANNED, standard: 60, full: 200 };
/** Requests sent at once. One at a time, a slow network would let a quota of a second refill between them. */
const BURST = 4;
/** The longest Retry-After to wait for: a minute, or 3 s in a run that takes only seconds. */
const LONGEST_WAIT_MS = { patient: 60_000, hasty: 3000 };
/** The pause between two 429s, to see how fast their waits count down. */
const GAP_MS = 150;
/** A wait in seconds falls by no more than this between them, even if it is rounded to whole minutes. */
export const MOST_FALL = 60;
/** A wait of at least this many seconds may really be in milliseconds. */
const SUSPECT = 200;
export const WAITS = ["retry-after", "ratelimit-reset"];

/** Both APIs may count against one quota, so their probes take turns with the key. */
const turnsWithKey = memoize((_: Context) => pLimit(1));

export const isThrottled = (exchange: Exchange | undefined): exchange is Exchange =>
  exchange?.response?.status === 429;

async function tryLimit(
  { scope }: Context,
  session: Session,
  free: Outgoing,
  planned: number,
): Promise<void> {
  // At the run's own pace, a quota would refill as fast as it was used.
  const streamed: Outgoing = { ...free, key: "rateLimited", wantsThrottle: true, urgent: true };
  const inJson = { ...streamed, body: setAt(free.body, ["stream"], false) };
  let lane = streamed;
  const send = (
    purpose: Purpose,
    label: string,
    planned = false,
    key: KeyRole = "rateLimited",
  ): Promise<Exchange | undefined> => {
    const outgoing = { ...lane, purpose, label, key };
    return planned ? session.send(outgoing) : session.sendSpare({ ...outgoing, repeat: true });
  };
  /** Sends requests until one is throttled. With none `planned`, it is using up a quota that has refilled. */
  const exhaust = async (planned: number): Promise<Exchange | undefined> => {
    const sendNth = (nth: number): Promise<Exchange | undefined> => {
      const outgoing = { ...(nth % 2 ? inJson : streamed), repeat: planned === 0 };
      return nth < planned ? session.send(outgoing) : session.sendSpare(outgoing);
    };
    const ends = (exchange: Exchange | undefined): boolean => {
      const status = exchange?.response?.status;
      return !exchange || !status || status === 401 || status >= 429 || isPaid(exchange);
    };
    for (let sent = 0; sent < MOST[scope.profile]; ) {
      // The first request in each lane goes alone, to show that it costs no answer.
      const burst = Array.from({ length: sent < 2 ? 1 : BURST }, () => sendNth(sent++));
      const last = (await Promise.all(burst)).filter(ends);
      if (last.some((it) => it?.response?.status === 401))
        session.block(`The target refused ${KEY_VARIABLES.rateLimited} (401).`);
      if (last.length > 0) return last.findLast(isThrottled) ?? last[0];
    }
    return undefined;
  };
  const longest = scope.profile === "full" || session.paced ? LONGEST_WAIT_MS.patient : LONGEST_WAIT_MS.hasty;
  /** Sends one request after the wait that a 429 names, or after as many milliseconds if that is suspiciously long. */
  const afterWait = async (throttled: Exchange): Promise<Exchange | undefined> => {
    const told = retryAfterMs(throttled.response?.headers["retry-after"], session.now());
    const early = told !== undefined && told >= SUSPECT * 1000;
    const ms = early ? told / 1000 : told;
    if (ms === undefined || ms > Math.min(longest, session.timeoutMs)) return undefined;
    await session.sleep(ms);
    if (early) return send("too-soon", "after a thousandth of the wait");
    const exchange = await send("after-wait", "after waiting as told");
    if (isThrottled(exchange)) await send("witness", "the main key, meanwhile", false, "main");
    return exchange;
  };

  let throttled = await exhaust(planned);
  if (!isThrottled(throttled) || scope.profile === "smoke") return;
  lane = laneOf(throttled) === "json" ? inJson : streamed;
  const other = lane === inJson ? streamed : inJson;
  await session.send({ ...other, purpose: "other-lane", label: "a request while throttled" });
  if (session.credentials.otherPartner) {
    const bystander = (planned: boolean) =>
      send("bystander", "another partner's key, meanwhile", planned, "otherPartner");
    if (isThrottled(await bystander(true))) await bystander(false);
  }
  const waits = WAITS.map((name) => Number(throttled?.response?.headers[name]));
  if (waits.some((wait) => wait > MOST_FALL)) await session.sleep(GAP_MS);
  const second = await send("exhaust", "again, while throttled", true);
  throttled = isThrottled(second) ? second : await exhaust(0);

  // A 429 may come at any time, so one after the wait counts only if it happens again.
  let last = isThrottled(throttled) ? await afterWait(throttled) : undefined;
  if (!isThrottled(last) || last.intent.purpose !== "after-wait") return;
  last = await afterWait(last);
  if (!last || isThrottled(last)) return;
  last = await exhaust(0);
  if (isThrottled(last)) await afterWait(last);
}

/** A request that costs no answer, to repeat until the key is throttled. */
const FREE: Record<Api, (context: Context) => Partial<Outgoing>> = {
  v3: (context) => ({ body: freeBody(context), noSuchThread: true }),
  v2: (context) => ({ body: { ...plainBody(context, "v2"), question: "" } }),
};

export function useUpQuota(context: Context, api: Api): Probe[] {
  const free: Outgoing = { purpose: "exhaust", label: "using up the low quota", ...FREE[api](context) };
  // Smoke only looks at one 429 from each API, and counts on the first API to have used the quota up.
  const smoke = context.scope.profile === "smoke";
  const planned = smoke && api !== APIS.find((it) => context.scope.apis.includes(it)) ? 1 : PLANNED;
  return [
    {
      id: `${api}.errors.rate-limit`,
      round: smoke ? "last" : "first",
      needs: ["rateLimited"],
      profile: smoke ? "smoke" : "free",
      cost: { requests: planned + (smoke ? 0 : 3), answers: 0 },
      run: (session) => turnsWithKey(context)(() => tryLimit(context, session, free, planned)),
    },
  ];
}
