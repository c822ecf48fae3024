// Uses up the low-quota key, and checks its 429s: their form, whether their waits are true, and that other keys still
// work.

import { setAt } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import type { Purpose } from "../../../lib/model/api/purposes.ts";
import { APIS, type Api, KEY_VARIABLES, type KeyRole, type Profile } from "../../../lib/model/api/terms.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import {
  type Breach,
  breachAt,
  notApplicable,
  type Outcome,
  unseen,
} from "../../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Session } from "../../../lib/run/probe.ts";
import { Slots } from "../../../lib/run/slots.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { retryAfterMs } from "../../../lib/wire/trouble.ts";
import { isJson, mismatch, posts, type Reply } from "../../subjects/reply.ts";
import { isSameCaller } from "../../subjects/threads.ts";
import { reference, type TopicItems, withUsual } from "../../topic.ts";
import { expectBareEnvelope, notJson, throttles } from "./errors.ts";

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
const MOST_FALL = 60;
/** A value this large is a Unix time (2001 or later), and not a wait in seconds. */
const UNIX_TIME = 1e9;
/** A wait of at least this many seconds may really be in milliseconds. */
const SUSPECT = 200;
const WAITS = ["retry-after", "ratelimit-reset"];

/** Both APIs may count against one quota, so their probes take turns with the key. */
const turnsWithKey = memoize((_: Context) => new Slots(1));
const isThrottled = (exchange: Exchange | undefined): exchange is Exchange =>
  exchange?.response?.status === 429;

async function tryLimit(
  { scope }: Context,
  session: Session,
  free: Outgoing,
  planned: number,
): Promise<void> {
  const inJson = { ...free, body: setAt(free.body, ["stream"], false) };
  let lane = free;
  const send = (
    purpose: Purpose,
    label: string,
    planned = false,
    key: KeyRole = "rateLimited",
  ): Promise<Exchange | undefined> => {
    const outgoing = {
      ...(purpose === "other-lane" ? (lane === free ? inJson : free) : lane),
      purpose,
      label,
      key,
      wantsThrottle: true,
      urgent: true,
    };
    return planned ? session.send(outgoing) : session.sendSpare({ ...outgoing, repeat: true });
  };
  /** Sends requests until one is throttled. With none `planned`, it is using up a quota that has refilled. */
  const exhaust = async (planned: number): Promise<Exchange | undefined> => {
    const sendNth = (nth: number): Promise<Exchange | undefined> => {
      const outgoing: Outgoing = {
        ...(nth % 2 ? inJson : free),
        label: "using up the low quota",
        key: "rateLimited",
        wantsThrottle: true,
        // At the run's own pace, a quota would refill as fast as it was used.
        urgent: true,
        repeat: planned === 0,
      };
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
  lane = laneOf(throttled) === "json" ? inJson : free;
  await send("other-lane", "in the other lane, while throttled", true);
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

function untrueNumbers(reply: Reply, evidence: Evidence): Breach[] {
  const { exchange, headers } = reply;
  const before = throttles
    .in(evidence)
    .findLast((it) => it.exchange.id < exchange.id && isSameCaller(it.exchange, exchange));
  const seconds = (exchange.ending.at - (before?.exchange.sentAt ?? 0)) / 1000;
  const waits = WAITS.flatMap((name): Breach[] => {
    const fall = Number(before?.headers[name]) - Number(headers[name]);
    if (Number(headers[name]) >= UNIX_TIME)
      return [breachAt(name, `is ${headers[name]}, a Unix time and not seconds from now`)];
    const tooFast =
      reply.intent.purpose === "exhaust" &&
      seconds < 2 &&
      fall > MOST_FALL + 20 * seconds &&
      fall < 2000 * seconds;
    return tooFast
      ? [
          breachAt(
            name,
            `fell by ${fall} in ${seconds.toFixed(1)} s, so it counts milliseconds and not seconds`,
          ),
        ]
      : [];
  });
  const left = Number(headers["ratelimit-remaining"] ?? 0);
  return left === 0 || Number.isNaN(left)
    ? waits
    : [...waits, { ...breachAt("ratelimit-remaining", `is ${left} on a 429`), soft: true }];
}

/**
 * Whether the main key was throttled too, right after. If so, the limit is shared, and the rest of the run is using it
 * up.
 */
function isShared({ exchange }: Reply, evidence: Evidence): boolean {
  const next = evidence.find(({ id, probe }) => id > exchange.id && probe === exchange.probe);
  return next?.intent.purpose === "witness" && isThrottled(next);
}

/**
 * Whether one lane escapes the limit. A quota may refill at any moment, so the lane must never have been throttled,
 * while the other was both before and after.
 */
function exempt({ exchange }: Reply, evidence: Evidence): Outcome {
  const own = throttles.in(evidence).filter((it) => isSameCaller(it.exchange, exchange));
  const between =
    own.some((it) => it.exchange.id > exchange.id) && Number(own[0]?.headers["retry-after"]) > 1;
  return between && !own.some((it) => laneOf(it.exchange) === laneOf(exchange))
    ? { soft: true, message: "requests in this lane are accepted while the key is over its limit" }
    : notApplicable("the quota may have refilled");
}

/** `free` is a request that costs no answer, to repeat until the low-quota key is throttled. */
export function rateLimit(api: Api, context: Context, free: Outgoing): TopicItems {
  const id = `${api}.errors.rate-limit` as const;
  const { must } = withUsual({ source: reference(api, "response 429"), probes: [id] });
  const refusedTwice = (purpose: Purpose, evidence: Evidence): boolean =>
    throttles.in(evidence).filter((it) => it.intent.purpose === purpose && !isShared(it, evidence)).length >
    1;
  // Smoke only looks at one 429 from each API, and counts on the first API to have used the quota up.
  const smoke = context.scope.profile === "smoke";
  const planned = smoke && api !== APIS.find((it) => context.scope.apis.includes(it)) ? 1 : PLANNED;
  return [
    {
      id,
      round: smoke ? "last" : "first",
      needs: ["rateLimited"],
      profile: smoke ? "smoke" : "free",
      cost: { requests: planned + (smoke ? 0 : 3), answers: 0 },
      run: (session) => turnsWithKey(context).use(() => tryLimit(context, session, free, planned)),
    },
    must(id, {
      statement: "A 429 is a rate_limited error, with no metadata",
      over: throttles,
      test: (reply) =>
        isJson(reply)
          ? expectBareEnvelope(reply, context.contract[api].responses.get(429)?.body ?? {})
          : notJson(reply),
    }),

    must(`${id}-true`, {
      statement: "A 429 gives its wait in seconds from now, and a request that waits that long is accepted",
      over: posts.where(
        ({ status, intent }) =>
          status === 429 || ["after-wait", "too-soon", "other-lane"].includes(intent.purpose),
        throttles.none,
      ),
      test(reply, evidence) {
        const { status, intent } = reply;
        if (status !== 429 && intent.purpose === "other-lane") return exempt(reply, evidence);
        if (status !== 429)
          return intent.purpose === "too-soon"
            ? breachAt(
                "retry-after",
                "counts milliseconds: a request was accepted after that many milliseconds",
              )
            : undefined;
        if (intent.purpose === "after-wait" && refusedTwice("after-wait", evidence))
          return breachAt("retry-after", "is too short: twice, a request that waited as told got 429");
        const breaches = untrueNumbers(reply, evidence);
        if (breaches.length > 0) return breaches;
        return evidence.some(({ intent }) => intent.purpose === "after-wait")
          ? unseen("a request that waited as told may have met another limit")
          : notApplicable("the run did not wait out a Retry-After; --profile full waits for up to a minute");
      },
    }),

    must(`${id}-own`, {
      statement: "One key's limit does not stop another partner's key",
      needs: ["otherPartner"],
      over: posts.where(({ intent }) => intent.purpose === "bystander", "no key could be throttled"),
      test(reply, evidence) {
        if (reply.status !== 429) return undefined;
        // A limit on the address, or on all keys, would have shown on the main key's free requests too. A 429 for a
        // question alone is more likely a cap on concurrent answers.
        const others = throttles
          .in(evidence)
          .filter(({ intent }) => !["question", "refused"].includes(intent.purpose))
          .some(({ exchange }) => exchange.id < firstExhausting(evidence));
        return refusedTwice("bystander", evidence) && !others
          ? mismatch(reply, "its usual reply")
          : unseen("the other key may have met a limit of its own");
      },
    }),
  ];
}

function firstExhausting(evidence: Evidence): number {
  return evidence.find(({ intent }) => intent.key === "rateLimited")?.id ?? 0;
}
