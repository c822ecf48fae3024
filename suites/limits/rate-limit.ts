import type { Purpose } from "../../lib/model/api/purposes.ts";
import { LANE_NAMES } from "../../lib/model/api/terms.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import {
  type Breach,
  badHeader,
  breachAt,
  notApplicable,
  type Outcome,
  unseen,
} from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { retryAfterMs } from "../../lib/wire/trouble.ts";
import { posts, type Reply, throttles, turnedAway } from "../shared/subjects/reply.ts";
import { isSameCaller } from "../shared/subjects/threads.ts";
import { must, reference, type Section, withUsual } from "../shared/topic.ts";
import { isThrottled, MOST_FALL, WAITS } from "./use-up-quota.ts";

/** A value this large is a Unix time (2001 or later), and not a wait in seconds. */
const UNIX_TIME = 1e9;

function untrueNumbers(reply: Reply, evidence: Evidence): Breach[] {
  const { exchange, headers } = reply;
  const before = throttles
    .in(evidence)
    .findLast((it) => it.exchange.id < exchange.id && isSameCaller(it.exchange, exchange));
  const seconds = (exchange.ending.at - (before?.exchange.sentAt ?? 0)) / 1000;
  const waits = WAITS.flatMap((name) => {
    if (Number(headers[name]) >= UNIX_TIME)
      return breachAt(
        name,
        `is ${quoted(headers[name])}, a Unix time and not seconds from now`,
        "wrong-type",
      );
    const fall = Number(before?.headers[name]) - Number(headers[name]);
    const tooFast = seconds < 2 && fall > MOST_FALL + 20 * seconds && fall < 2000 * seconds;
    if (!tooFast || reply.intent.purpose !== "exhaust") return [];
    const what = `fell by ${fall} in ${seconds.toFixed(1)} s, so it counts milliseconds and not seconds`;
    return breachAt(name, what, "wrong-value");
  });
  const left = headers["ratelimit-remaining"];
  if (!Number(left)) return waits;
  return [
    ...waits,
    { ...breachAt("ratelimit-remaining", `is ${quoted(left)} on a 429, where 0 was due`), soft: true },
  ];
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
    ? {
        mistake: "accepted",
        soft: true,
        message: `the server accepts ${LANE_NAMES[laneOf(exchange)]} requests while the key is over its limit, and throttles only the others`,
      }
    : notApplicable("the quota may have refilled");
}

export const rateLimit: Section = (_, api) => {
  const id = `${api}.errors.rate-limit` as const;
  const { must } = withUsual({ source: reference(api, "response 429"), probes: [id] });
  const refusedTwice = (purpose: Purpose, evidence: Evidence): boolean =>
    throttles.in(evidence).filter((it) => it.intent.purpose === purpose && !isShared(it, evidence)).length >
    1;
  return [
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
                "wrong-value",
              )
            : undefined;
        if (intent.purpose === "after-wait" && refusedTwice("after-wait", evidence))
          return breachAt(
            "retry-after",
            "is too short: twice, a request that waited as told got 429",
            "early",
          );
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
        const exhausting = evidence.find(({ intent }) => intent.key === "rateLimited")?.id ?? 0;
        // A limit on the address, or on all keys, would have shown on the main key's free requests too. A 429 for a
        // question alone is more likely a cap on concurrent answers.
        const others = throttles
          .in(evidence)
          .filter(({ intent }) => !["question", "refused"].includes(intent.purpose))
          .some(({ exchange }) => exchange.id < exhausting);
        return refusedTwice("bystander", evidence) && !others
          ? turnedAway(
              reply,
              "the usual reply",
              ", since only a different partner's key had used up its quota",
            )
          : unseen("the other key may have met a limit of its own");
      },
    }),
  ];
};

export const v3RetryAfter: Section = () => [
  must("v3.errors.retry-after", {
    statement: "A 429 has a usable Retry-After",
    source: reference("v3", "response 429"),
    probes: ["v3.errors.rate-limit"],
    over: throttles,
    test: ({ headers: { "retry-after": value } }) =>
      retryAfterMs(value, 0) === undefined
        ? badHeader("retry-after", value, "neither whole seconds nor a date")
        : undefined,
  }),
];

export const v2RetryAfter: Section = ({ contract }) => [
  must("v2.errors.rate-limit-headers", {
    statement: "A 429 has Retry-After, RateLimit-Limit, RateLimit-Remaining and RateLimit-Reset, as integers",
    source: reference("v2", "response 429"),
    probes: ["v2.errors.rate-limit"],
    over: throttles,
    test: ({ headers }) =>
      Object.entries(contract.v2.responses.get(429)?.headers ?? {}).flatMap(([name, { type }]) => {
        const value = headers[name];
        if (value !== undefined && (type !== "integer" || /^\d+$/.test(value))) return [];
        return badHeader(name, value, "not a whole number");
      }),
  }),
];
