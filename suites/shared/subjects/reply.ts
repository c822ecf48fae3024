// Reads exchanges as replies, and judges their statuses.

import type { Json } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import type { Contract } from "../../../lib/contract/contract.ts";
import type { CheckId, Glob } from "../../../lib/model/api/ids.ts";
import type { Purpose } from "../../../lib/model/api/purposes.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import { type Evidence, type Subject, Subjects } from "../../../lib/model/checks/check.ts";
import { markAt, STATUS } from "../../../lib/model/checks/mark.ts";
import { type Breach, isBreach, isSoft, type Outcome, unseen } from "../../../lib/model/checks/outcome.ts";
import { named } from "../../../lib/model/checks/quote.ts";
import {
  type Exchange,
  type Intent,
  isSuccess,
  type KeyChoice,
  mediaType,
} from "../../../lib/model/runs/exchange.ts";
import { errorCode, laneOf, responseJson, sentJson } from "../../../lib/wire/read.ts";
import { courseOf, repeatsIn, troubleOf } from "../../../lib/wire/trouble.ts";
import { breachIn } from "./fields.ts";

/** An exchange that got a response, with the parts that checks read. */
export interface Reply extends Subject {
  intent: Intent;
  /** The request's body. */
  sent: Json | undefined;
  status: number;
  ok: boolean;
  headers: Record<string, string>;
  mediaType: string;
}

export const replyOf = memoize((exchange: Exchange): Reply | undefined => {
  const { response, intent } = exchange;
  if (!response) return undefined;
  const { status, headers } = response;
  const ok = isSuccess(exchange);
  return { exchange, intent, sent: sentJson(exchange), status, ok, headers, mediaType: mediaType(headers) };
});

/** Every request, whether or not it got a response. */
export const sentRequests = new Subjects("request", "no request was sent", (evidence) =>
  evidence.map((exchange) => ({ exchange })),
);

/** Every response that the API itself gave, as opposed to a gateway. */
export const replies = new Subjects("response", "no response came from the API", (evidence) =>
  evidence.flatMap((exchange) =>
    exchange.bodyOnly || troubleOf(exchange) === "gateway" ? [] : (replyOf(exchange) ?? []),
  ),
);

export const posts = replies.where(
  ({ exchange, intent }) => exchange.operation === "chat" && intent.purpose !== "aside",
);

/** The 2xx responses to POSTs, whether or not their bodies were read. */
export const successes = posts.each("response", "no answer was given", (reply) =>
  reply.ok ? [{ ...reply, lane: laneOf(reply.exchange) }] : [],
);

/** Replies with a variant each, so that the same fault under another variant is another finding. */
export function withVariant(some: Subjects<Reply>, variantOf: (reply: Reply) => string): Subjects<Reply> {
  return some.each(some.noun, some.none, (reply) => [{ ...reply, variant: variantOf(reply) }]);
}

export const postsByStatus = withVariant(posts, ({ status }) => String(status));

/** The error responses to POSTs whose bodies arrived whole. */
export const errors = postsByStatus.where(
  ({ status, exchange }) => status >= 400 && exchange.ending.kind === "complete",
  "no error was returned",
);

/** The checks that know which status a request must get. A general check leaves a wrong status for these to report. */
export function statusChecks(api: Api): Glob<CheckId>[] {
  return [
    `${api}.auth.*`,
    `${api}.body.*`,
    `${api}.limits.*`,
    `${api}.refusal.json`,
    `${api}.refusal.streamed`,
    "v3.threads.unknown",
    "v3.threads.isolated",
    "v3.threads.busy",
    "v3.threads.follow-up",
    "v3.tools.unknown-id",
    "v3.tools.not-enabled",
  ];
}

/** The reply to each request with one of these purposes: its last attempt, unless that was throttled. */
export function repliesTo(...purposes: Purpose[]): Subjects<Reply> {
  return replies.each(
    "request",
    "no request for this check got a response from the API",
    (reply, evidence) => {
      const { intent, status, exchange, ok } = reply;
      if (!purposes.includes(intent.purpose) || status === 429) return [];
      if (status === 500 && courseOf(exchange, evidence) !== "lasting") return [];
      return ok || !repeatsIn(evidence).has(exchange.id) ? [reply] : [];
    },
  );
}

/** Whether any request with this purpose, and this key if one is given, got the status. */
export function anyGot(evidence: Evidence, purpose: Purpose, status: number, key?: KeyChoice): boolean {
  return evidence.some(
    ({ intent, response }) =>
      intent.purpose === purpose && response?.status === status && (!key || intent.key === key),
  );
}

/** The same, without the 400s of a target that rejects ordinary questions too. `body.accepted` reports that. */
export function validRepliesTo(purpose: Purpose): Subjects<Reply> {
  return repliesTo(purpose).each(
    "request",
    "no request for this check got past validation",
    (reply, evidence) => (reply.status === 400 && anyGot(evidence, "question", 400) ? [] : [reply]),
  );
}

/** "404 thread_not_found", for messages. */
export function statusOf({ status, exchange }: Reply): string {
  const code = errorCode(exchange);
  return typeof code === "string" ? `${status} ${named(code)}` : String(status);
}

/** The breach of a reply whose status is not the one expected. */
export function mismatch(reply: Reply, expected: string, detail = ""): Breach {
  const got = statusOf(reply);
  const mistake = reply.ok ? "accepted" : reply.status === 500 ? "failed" : "wrong-status";
  const did = reply.ok ? "accepted the request with" : "answered";
  const message = `the server ${did} ${got}, where ${expected} was due${detail}`;
  return { mistake, expected, got, mark: STATUS, message };
}

/** The same, for a request that had to get through. */
export function turnedAway(reply: Reply, expected: string, detail?: string): Breach {
  return { ...mismatch(reply, expected, detail), mistake: "rejected" };
}

/** Whether a request passed validation and every gate. Only the route, which is behind them all, looks for a thread. */
export function gotThrough({ ok, status, intent, exchange }: Reply): boolean {
  return (
    ok || (status === 404 && (intent.noSuchThread === true || errorCode(exchange) === "thread_not_found"))
  );
}

/** The breach of a request that got through. Its 404 would read as a bug in threads, so the message explains that. */
export function letThrough(reply: Reply, breach: Breach): Breach {
  const { status, intent, exchange } = reply;
  const isMadeUp = intent.noSuchThread || (exchange.probe && !intent.walk);
  const why = isMadeUp
    ? "the suite sends a made-up thread_id, so that no answer is paid for"
    : "its thread was not found";
  const message = `the server accepted the request, where ${breach.expected} was due. It got ${breach.got} only because ${why}`;
  return { ...breach, mistake: "accepted", ...(status === 404 && breach.expected && { message }) };
}

/**
 * Sets the impact for a check on access. A request that was refused with the wrong error is milder than one that was
 * let through.
 */
export function atGate(reply: Reply, outcome: Outcome): Outcome {
  if (!isBreach(outcome)) return outcome;
  return gotThrough(reply)
    ? letThrough(reply, outcome)
    : { ...outcome, impact: isSoft(outcome) ? "minor" : "major" };
}

/**
 * Holds when the reply is this error, or has a code that a newer spec gives its status. One with no code at all is left
 * to the check on envelopes.
 */
export function expectError(reply: Reply, status: number, code: string, contract: Contract): Outcome {
  const found = errorCode(reply.exchange);
  if (reply.status === status && typeof found !== "string")
    return unseen(`the ${status} had no error code to read`);
  const { newCodes = [] } = contract[reply.exchange.api].responses.get(status) ?? {};
  if (reply.status === status && [code, ...newCodes].includes(String(found))) return undefined;
  const breach = { ...mismatch(reply, `${status} ${code}`), lane: laneOf(reply.exchange) };
  return reply.status === status ? { ...breach, mistake: "wrong-code", mark: markAt("/error/code") } : breach;
}

export function isJson({ exchange }: Reply): boolean {
  return responseJson(exchange) !== undefined;
}

/** A breach if an earlier answer had the same id. It is in the header that `path` names, unless `read` finds it. */
export function reusedId(
  reply: Reply,
  evidence: Evidence,
  path: string,
  read = ({ headers }: Reply): Json | undefined => headers[path],
): Breach[] {
  const earlier = successes.in(evidence).filter(({ exchange }) => exchange.id < reply.exchange.id);
  if (!read(reply) || !earlier.some((other) => read(other) === read(reply))) return [];
  return [
    { ...breachIn("", path, "has the same id as in an earlier answer", { unsure: true }), mistake: "twice" },
  ];
}

export const throttles = errors.where(({ status }) => status === 429, "no request was answered with 429");
