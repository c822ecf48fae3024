// The checks on a client that need only its requests, from a trial or from its traffic. No message quotes a body.

import { isDeepStrictEqual } from "node:util";
import { dig, type Json, type Path, pointer, setAt } from "../../lib/basics/json.ts";
import { duration } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { type Reason, reasonLine } from "../../lib/contract/explain/explain.ts";
import { isSafeName } from "../../lib/contract/explain/names.ts";
import { TIMER_SLACK_MS } from "../../lib/mock/scenarios/trouble.ts";
import { API, hasEnding } from "../../lib/model/api/apis.ts";
import { type Evidence, type Subject, Subjects } from "../../lib/model/checks/check.ts";
import type { FaultMark } from "../../lib/model/checks/mark.ts";
import { type MistakeKind, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import { assuming } from "../../lib/model/checks/premises.ts";
import { type Exchange, isSuccess, mediaType } from "../../lib/model/runs/exchange.ts";
import { errorCode, sentJson, stopCode, stopFrameOf, streamOf } from "../../lib/wire/read.ts";
import { routeOf } from "../../lib/wire/route.ts";
import { isFailureFrame, retryAfterMs } from "../../lib/wire/trouble.ts";
import { mistakesInRequest } from "../shared/intent.ts";
import { sentRequests } from "../shared/subjects/reply.ts";
import { type CallRule, type Complaint, complaint } from "./client-check.ts";

/** A question that comes again later than this may be a person's, and not a retry. */
const RETRY_MS = 60_000;
/** A request that leaves this soon after a 429 came may have been on its way already. */
const IN_FLIGHT_MS = 100;
/** A longer Retry-After is the server's mistake. */
const LONGEST_WAIT_MS = 86_400_000;

/** A request, and the earlier one of the same caller that it must take into account. */
interface Sequel extends Subject {
  earlier: Exchange;
}

const requests = sentRequests.where(
  ({ exchange }) => exchange.operation !== "preflight" && !exchange.bodyOnly,
  "no request was seen",
);

const isPost = ({ operation }: Exchange): boolean => operation === "chat";

/** The same user's same question. */
function sameQuestion(a: Exchange, b: Exchange): boolean {
  const same = (...path: Path): boolean =>
    isDeepStrictEqual(dig(sentJson(a), ...path), dig(sentJson(b), ...path));
  return isPost(a) && isPost(b) && same("question") && same("metadata", "user_id");
}

/** The same body, apart from the message id and timestamp, which a client makes anew for each try. */
function sameBody(a: Exchange, b: Exchange): boolean {
  const lasting = (it: Exchange): Json | undefined =>
    ["message_id", "timestamp"].reduce(
      (json, name) =>
        typeof dig(json, "metadata", name) === "string" ? setAt(json, ["metadata", name], "") : json,
      sentJson(it),
    );
  return (
    sameQuestion(a, b) &&
    (sentJson(a) === undefined
      ? a.request.body === b.request.body
      : isDeepStrictEqual(lasting(a), lasting(b)))
  );
}

/** When a caller could know how its request had gone. */
function knownAt(exchange: Exchange): number {
  const stop = stopFrameOf(exchange);
  return stop?.at ?? (isSuccess(exchange) ? exchange.ending.at : (exchange.response?.at ?? 0));
}

/**
 * Pairs each request with an earlier one of the same caller. `matters` picks the earlier ones, and returns for how many
 * milliseconds each counts. One that the request `repeats` is preferred.
 */
function after(matters: (earlier: Exchange) => number | false, repeats = sameQuestion): Subjects<Sequel> {
  return new Subjects("request", "no request followed a response that this check is about", (evidence) => {
    const notable = evidence.flatMap((it) => {
      const within = it.response && !it.bodyOnly && matters(it);
      return within ? [{ it, within }] : [];
    });
    return requests.in(evidence).flatMap(({ exchange }) => {
      const before = notable.flatMap(({ it, within }) => {
        const since = exchange.sentAt - knownAt(it);
        const isEarlier = it.intent.caller === exchange.intent.caller && it.id < exchange.id;
        return isEarlier && since >= -1 && since < within ? it : [];
      });
      const earlier = before.findLast((it) => repeats(it, exchange)) ?? before.at(-1);
      return earlier ? { exchange, earlier } : [];
    });
  });
}

function waitOf({ response }: Exchange): number | undefined {
  if (response?.status !== 429) return undefined;
  const wait = retryAfterMs(response.headers["retry-after"], Date.parse(response.headers.date ?? ""));
  return wait !== undefined && wait <= LONGEST_WAIT_MS ? wait : undefined;
}

/** How a request was turned down for good, if it was. */
function rejectionOf(exchange: Exchange): string | undefined {
  if ([errorCode(exchange), stopCode(exchange)].includes("question_too_long")) return TOO_LONG;
  const status = exchange.response?.status ?? 0;
  if (stopFrameOf(exchange) || status === 422) return "a refusal";
  return [400, 401, 403].includes(status) ? `a ${status}` : undefined;
}
const TOO_LONG = "question_too_long";

/** A stream that stopped short, and could have been resumed. */
function isDropped(exchange: Exchange): boolean {
  const { api, response, ending } = exchange;
  const frames = streamOf(exchange)?.frames;
  const isOver = frames && (hasEnding(api, frames) || frames.some(isFailureFrame));
  const isUnknown = exchange.unread || (exchange.untimed && ending.kind === "hung-up");
  return (
    isPost(exchange) &&
    frames !== undefined &&
    !isOver &&
    !isUnknown &&
    Boolean(response?.headers[API[api].resume.header])
  );
}

const isResumeOf = (dropped: Exchange, { operation, request }: Exchange): boolean =>
  operation === "resume" &&
  routeOf(request.url)?.id === dropped.response?.headers[API[dropped.api].resume.header];

/** Only the last step of a path to an unknown field can be a name that the caller chose. */
function placeOf({ rule, path }: Reason): string {
  const [parents, name] = [path.slice(0, -1), String(path.at(-1))];
  return pointer(rule !== "unknown-field" || isSafeName(name, parents, []) ? path : [...parents, "*"]);
}

function markOf(reason: Reason): FaultMark | undefined {
  if (reason.rule === "syntax" || reason.path.length === 0) return undefined;
  return { in: "request", pointer: placeOf(reason), required: reason.rule === "required" };
}

const MISTAKES: Record<Reason["rule"], MistakeKind> = {
  syntax: "malformed",
  required: "missing",
  type: "wrong-type",
  value: "wrong-value",
  "unknown-field": "undocumented",
};

function expectValid({ exchange }: Subject, contract: Contract): Complaint[] {
  const { request, response, intent } = exchange;
  const status = response?.status ?? 0;
  const faults = mistakesInRequest(exchange, contract).map(
    (reason): Complaint => ({
      ...complaint(MISTAKES[reason.rule], "a valid body", reason.message),
      path: placeOf(reason) || reason.rule,
      mark: markOf(reason),
      message: reasonLine(request.body ?? "", reason),
    }),
  );
  if (intent.key === "none")
    faults.push({
      ...complaint("missing", "a key in x-api-key", "none"),
      path: "x-api-key",
      assumes: "known-key",
    });
  // The server may be wrong to refuse it, so this only warns.
  else if (intent.key === "wrong" || intent.key === "empty")
    faults.push({
      ...complaint("suspected", "a key that the server accepts", "one that got 401"),
      impact: "major",
      path: "x-api-key",
    });
  // The documents' samples all send it, but only a server that insists shows that it is needed.
  if (mediaType(request.headers) !== "application/json" && Object.keys(request.headers).length > 0) {
    const got = request.headers["content-type"] ? "another type" : "none";
    faults.push({
      ...complaint(status === 415 ? "wrong-type" : "suspected", "Content-Type application/json", got),
      path: "content-type",
    });
  }
  return faults;
}

function expectWait({ exchange, earlier }: Sequel): Outcome {
  const [wait, gap] = [waitOf(earlier) ?? 0, Math.max(0, exchange.sentAt - (earlier.response?.at ?? 0))];
  if (gap >= wait - TIMER_SLACK_MS) return undefined;
  const due = `a wait of ${duration(wait)}, as Retry-After said`;
  if (sameQuestion(earlier, exchange))
    return assuming("known-key", complaint("early", due, `a retry after ${duration(gap)}`));
  if (gap < IN_FLIGHT_MS) return unseen("the request may have been on its way already");
  // Another process may share the key, and not know of the 429.
  return complaint("suspected", due, `another request with that key after ${duration(gap)}`);
}

/** After a rejection that `isFinal` picks, no request `repeats` the rejected one. */
function noRepeat(isFinal: (rejection: string | undefined) => boolean, repeats: typeof sameBody): CallRule {
  return rule(
    after((it) => isFinal(rejectionOf(it)) && RETRY_MS, repeats),
    ({ exchange, earlier }) =>
      repeats(earlier, exchange)
        ? assuming(
            "known-key",
            complaint("twice", `no repeat after ${rejectionOf(earlier)}`, "the same request again"),
          )
        : undefined,
  );
}

function expectReconnect({ exchange, earlier }: Sequel, evidence: Evidence): Outcome {
  if (isResumeOf(earlier, exchange)) return undefined;
  if (!sameQuestion(earlier, exchange)) return unseen("no request resumed or repeated a dropped stream");
  const tries = evidence.filter((it) => it.id < exchange.id && isResumeOf(earlier, it));
  if (tries.length > 0 && !tries.some((it) => it.response?.status === 200 && it.ending.kind === "complete"))
    return undefined;
  const { path, header } = API[exchange.api].resume;
  // A caller that hung up itself may have been told to by its user.
  const again = complaint(
    earlier.ending.kind === "hung-up" ? "suspected" : "twice",
    `GET ${path(`{${header}}`)}`,
    "the question posted again, for a second paid answer",
  );
  return assuming(tries.length > 0 ? "known-key" : "nothing-missing", again);
}

function rule<T extends Subject>(
  over: Subjects<T>,
  test: (subject: T, evidence: Evidence) => Outcome,
): CallRule {
  return { over, test };
}

export const sendsValidBodies = (contract: Contract): CallRule =>
  rule(
    requests.where(({ exchange }) => isPost(exchange)),
    (subject) => expectValid(subject, contract),
  );

export const waitsAsTold = rule(
  after((it) => waitOf(it) !== undefined && (waitOf(it) ?? 0) + RETRY_MS),
  expectWait,
);

export const dropsRejected = noRepeat((it) => it !== undefined && it !== TOO_LONG, sameBody);
export const dropsTooLong = noRepeat((it) => it === TOO_LONG, sameQuestion);

export const reconnects = rule(
  after(
    (it) => isDropped(it) && RETRY_MS,
    (a, b) => sameQuestion(a, b) || isResumeOf(a, b),
  ),
  expectReconnect,
);
