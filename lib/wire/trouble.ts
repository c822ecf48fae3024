// Classifies transient errors, and works out from a recording whether each one lasted.

import { memoize } from "../basics/memoize.ts";
import { THRESHOLDS } from "../model/api/thresholds.ts";
import type { Evidence } from "../model/checks/check.ts";
import { type Exchange, type Frame, isPaid, mediaType } from "../model/runs/exchange.ts";
import { isQuestion } from "./charge.ts";
import { hostReplyOf } from "./hosts.ts";
import { errorCode, laneOf, streamOf } from "./read.ts";

/** A transient error: one that any request may meet, and that is retried. */
export type Trouble = "throttled" | "gateway" | "server-error" | "error-frame" | "cut" | "unreachable";

/** How often a request is tried after a transient error, while the target is up. A 429 has its own limit. */
export const TRIES = 3;

/** A frame by which a stream says that it failed, though its status was 200. */
export function isFailureFrame({ type, json }: Frame): boolean {
  return type === "error" || type === "abort" || (type === "finish" && json?.finishReason === "error");
}

export const troubleOf = memoize((exchange: Exchange): Trouble | undefined => {
  const status = exchange.response?.status ?? 0;
  if (exchange.blocked || hostReplyOf(exchange)) return "gateway";
  if (status === 429) return "throttled";
  if (status === 500) return "server-error";
  // 520 to 530 are a CDN's own.
  if ((status >= 502 && status <= 504) || (status >= 520 && status <= 530)) return "gateway";
  const { kind } = exchange.ending;
  if (kind === "cut" || kind === "unreachable") return kind;
  return streamOf(exchange)?.frames.some(isFailureFrame) ? "error-frame" : undefined;
});

/** Whether the error comes from the server itself. Such an error fails a check if it repeats. */
export function isServerTrouble(trouble: Trouble | undefined): boolean {
  return trouble === "server-error" || trouble === "error-frame" || trouble === "cut";
}

/** Whether a reply may come from something in front of the API: a page, or a refusal without the API's error code. */
export function mayBeBlock(exchange: Exchange): boolean {
  const { response, intent } = exchange;
  if (!response || troubleOf(exchange) || exchange.operation === "preflight") return false;
  if (mediaType(response.headers) === "text/html") return true;
  if (response.status === 401) return intent.key === "main";
  return response.status >= 300 && response.status !== 400 && errorCode(exchange) === undefined;
}

/** Whether a plain request got such a reply, though the same request got another status earlier in the run. */
export function isBlock(plain: Exchange, exchanges: Evidence): boolean {
  if (plain.intent.purpose !== "witness" || !mayBeBlock(plain)) return false;
  const isSame = ({ api, request, intent }: Exchange): boolean =>
    api === plain.api && request.body === plain.request.body && intent.key === plain.intent.key;
  return exchanges.find((it) => isSame(it) && !troubleOf(it))?.response?.status !== plain.response?.status;
}

/**
 * Marks each reply that looks like one that blocked a plain request, as from a firewall or for a revoked key. Such
 * replies say nothing about the API.
 */
export function withBlocksMarked(exchanges: Exchange[]): Exchange[] {
  const look = ({ response }: Exchange): string =>
    `${response?.status} ${mediaType(response?.headers ?? {})}`;
  const blocks = new Set(exchanges.filter((it) => hostReplyOf(it) || isBlock(it, exchanges)).map(look));
  return exchanges.map((it) => (blocks.has(look(it)) && mayBeBlock(it) ? { ...it, blocked: true } : it));
}

/** The exchange that repeats each one, by the id of the one repeated. */
export const repeatsIn = memoize(
  (evidence: Evidence) =>
    new Map(evidence.flatMap((it) => (it.retryOf === undefined ? [] : [[it.retryOf, it]]))),
);

/** Whether the plain request sent right after this one failed too. */
function fellInOutage({ ending, probe }: Exchange, evidence: Evidence): boolean {
  const next = evidence.find(
    (it) =>
      it.probe === probe &&
      it.intent.purpose === "witness" &&
      it.sentAt >= ending.at &&
      troubleOf(it) !== "throttled",
  );
  return next !== undefined && troubleOf(next) !== undefined;
}

/** Every try at the same request that reached the server, in order. */
function triesAt(exchange: Exchange, evidence: Evidence): Exchange[] {
  const before =
    exchange.retryOf === undefined ? undefined : evidence.find(({ id }) => id === exchange.retryOf);
  if (before) return triesAt(before, evidence);
  const tries = [exchange];
  for (let next = repeatsIn(evidence).get(exchange.id); next; next = repeatsIn(evidence).get(next.id))
    tries.push(next);
  return tries.filter((it) => !troubleOf(it) || isServerTrouble(troubleOf(it)));
}

/** Whether a question got its answer, with no transient error. */
export function cameWhole(exchange: Exchange): boolean {
  return isPaid(exchange) && exchange.ending.kind === "complete" && !troubleOf(exchange);
}

/**
 * Whether `other` shows that all which a request needs was up. A question needs the model, which can be down for a moment
 * or a night, so its control is an answer that was asked for just before it.
 */
function isControl(other: Exchange, before: Exchange, retry: Exchange): boolean {
  if (other.id <= before.id || other.id >= retry.id || !other.response || troubleOf(other)) return false;
  if (isQuestion(retry.intent))
    return cameWhole(other) && retry.sentAt - other.sentAt <= THRESHOLDS.controlMs;
  // A valid body for a thread that does not exist needs the store of threads, which a 400 does not show to be up.
  const needsStore = retry.intent.noSuchThread && !retry.intent.mistake;
  return !needsStore || other.response.status === 404 || cameWhole(other);
}

/**
 * Whether every try got a server error while a control got through. The budget may allow a paid request only two
 * tries. That is enough if no answer in its lane came without an error.
 */
function repeats(exchange: Exchange, evidence: Evidence): boolean {
  const tries = triesAt(exchange, evidence);
  const counted = tries.filter((it) => !fellInOutage(it, evidence));
  if (!tries.every(troubleOf)) return false;
  if (counted.length < TRIES && evidence.some((it) => cameWhole(it) && laneOf(it) === laneOf(exchange)))
    return false;
  const [before, last] = counted.slice(-2);
  return Boolean(before && last && evidence.some((it) => isControl(it, before, last)));
}

/**
 * What became of a 500, a cut or a failure frame. It is `lasting` if it repeated on a target that was up. Retrying an
 * answer is paid for, so once one has repeated, others with the same error count as lasting without a retry.
 */
export function courseOf(
  exchange: Exchange,
  evidence: Evidence,
): "lasting" | "passed" | "outage" | "untried" {
  const tries = triesAt(exchange, evidence);
  if (!tries.every(troubleOf)) return "passed";
  if (repeats(exchange, evidence)) return "lasting";
  if (tries.some((it) => fellInOutage(it, evidence))) return "outage";
  const alike = (it: Exchange): boolean => isQuestion(it.intent) && troubleOf(it) === troubleOf(exchange);
  return isQuestion(exchange.intent) && evidence.some((it) => alike(it) && repeats(it, evidence))
    ? "lasting"
    : "untried";
}

export const COURSES: Record<ReturnType<typeof courseOf>, string> = {
  lasting: "it repeats while other requests get through",
  passed: "a retry succeeded",
  outage: "other requests failed too, as in an outage",
  untried: "the run could not tell it from an outage",
};

/** The wait that `Retry-After` asks for, in milliseconds: whole seconds, or an HTTP date. */
export function retryAfterMs(value: string | undefined, now: number): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  // Every HTTP date is in GMT, but the asctime form does not say so.
  const zoned = value.endsWith(" GMT") ? value : `${value} GMT`;
  const date = /^[A-Z][a-z]{2}.* \d\d:\d\d:\d\d/.test(value) ? Date.parse(zoned) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}
