// Infers the intent of a request that the suite did not send, from its bytes. Where that is unclear, the purpose is
// `traffic`, and only the checks that apply to every response judge it.

import { createHmac, randomBytes } from "node:crypto";
import { dig, isObject } from "../../lib/basics/json.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { explain, type Reason } from "../../lib/contract/explain/explain.ts";
import { isTooLong } from "../../lib/mock/route/fields.ts";
import { API, isTerminal } from "../../lib/model/api/apis.ts";
import type { Traffic } from "../../lib/model/reports/report.ts";
import {
  type Exchange,
  type Intent,
  isSuccess,
  mediaType,
  UNKNOWN_CALLER,
} from "../../lib/model/runs/exchange.ts";
import type { Context } from "../../lib/run/probe.ts";
import { errorCode, sentJson, stopCode, stopFrameOf, streamOf } from "../../lib/wire/read.ts";
import { type Overheard, operationOf } from "../../lib/wire/route.ts";
import { toolsOf, turnOf } from "../../lib/wire/turn.ts";
import { answerOf } from "./subjects/answer.ts";
import { shows } from "./subjects/v3-answer.ts";

/** Labels for keys must not be guessable from a recording. */
const SALT = randomBytes(16);

const labelOf = (key = ""): string => createHmac("sha256", SALT).update(key).digest("hex").slice(0, 12);

/** What people and tools leave in place of a key. */
const PLACEHOLDER = /^$|[*•…<[{$]|\.\.\.|xxx|redact|hidden|masked|removed|your/i;

const explained = new WeakMap<Exchange["request"], Reason[]>();

/** Remembered, since a request is asked about again with each later one of its conversation. */
export function mistakesInRequest(
  { api, request }: Pick<Exchange, "api" | "request">,
  contract: Contract,
): Reason[] {
  const reasons = explained.get(request) ?? explain(request.body ?? "", api, contract);
  explained.set(request, reasons);
  return reasons;
}

export function withIntent(
  { caller: stored, ...heard }: Overheard,
  { contract, scope }: Context,
  source: Traffic["source"],
): Exchange {
  const key = heard.request.headers["x-api-key"];
  const status = heard.response?.status;
  // People take keys out of files, so only the proxy knows that a request had none.
  const seesKeys = source === "proxy" && !scope.keyless;
  // A client test's mocks refuse a good key on purpose.
  const isRefused = status === 401 && source !== "client";
  const sampled = source !== "client" || undefined;
  const isHidden = sampled && !seesKeys && PLACEHOLDER.test(key ?? "");
  const caller = stored ?? (isHidden ? UNKNOWN_CALLER : labelOf(key));
  const isKeyless =
    caller === UNKNOWN_CALLER ? status === 401 : key === undefined && (seesKeys || status === 401);
  const exchange: Exchange = {
    ...heard,
    sampled,
    operation: operationOf(heard.request),
    intent: {
      purpose: "traffic",
      label: "a request",
      key: isKeyless ? "none" : isRefused ? (key ? "wrong" : "empty") : "main",
      caller,
    },
  };
  // Once its last frame is in, an answer is complete however the connection ends.
  if (streamOf(exchange)?.frames.some((frame) => isTerminal(exchange.api, frame)))
    exchange.ending = { kind: "complete", at: exchange.ending.at };
  Object.assign(exchange.intent, caseOf(exchange, contract));
  // Any 400 says that a body was rejected. Whether another error was the right one shows only in its whole body.
  if (status && status > 400 && exchange.ending.kind !== "complete") exchange.intent.purpose = "traffic";
  return exchange;
}

type Case = Partial<Intent> & Pick<Intent, "label">;

function caseOf(exchange: Exchange, contract: Contract): Case {
  const { operation, intent, response, bodyOnly } = exchange;
  if (operation === "preflight") return { purpose: "preflight", label: "a preflight" };
  if (operation === "resume") {
    if (intent.key === "none") return { purpose: "resume-as-stranger", label: "a reconnection with no key" };
    // A stream that its caller left, or that a file lacks, cannot show how it would have ended.
    return { purpose: exchange.ending.kind === "hung-up" ? "traffic" : "resume", label: "a reconnection" };
  }
  if (operation !== "chat") return { label: "a request with another method" };
  if (bodyOnly) return { purpose: isSuccess(exchange) ? "question" : "traffic", label: "a saved answer" };

  const [reason] = mistakesInRequest(exchange, contract);
  // A server may validate a body before it looks at the key.
  if (intent.key === "none" && (!reason || response?.status === 401))
    return { purpose: response?.status === 400 ? "traffic" : "missing-key", label: "a request with no key" };
  if (response?.status === 401)
    return { purpose: intent.key === "wrong" ? "wrong-key" : "empty-key", label: "a key that is refused" };
  return reason ? invalidCase(exchange, reason) : validCase(exchange, contract);
}

function invalidCase(exchange: Exchange, { rule, path }: Reason): Case {
  const status = exchange.response?.status ?? 0;
  // The documents do not say which of two errors wins, except that v3 validates a body before it looks for the thread.
  const isDecided =
    status === 400 || isSuccess(exchange) || (API[exchange.api].threads && [404, 409, 422].includes(status));
  const label = rule === "syntax" ? "a body that is not JSON" : "an invalid body";
  // Some non-ASCII letters become FR or IT in upper case, such as "ıt". The documents do not say whether those are
  // valid.
  const folds =
    /^(FR|IT)$/.test(String(dig(sentJson(exchange), "country")).toUpperCase()) &&
    path[0] === "country" &&
    rule === "value";
  if (!isDecided || folds) return { label };
  return rule === "syntax"
    ? { purpose: "unparsable", label }
    : { purpose: "invalid", label, mistake: { rule, path } };
}

function validCase(exchange: Exchange, contract: Contract): Case {
  const { api, response, request } = exchange;
  const label = turnOf(exchange) === "follow-up" ? "a follow-up" : "a question";
  const limit = contract[api].request.properties?.question?.["x-length-limit"];
  if (limit !== undefined && isTooLong(String(dig(sentJson(exchange), "question")), limit))
    return { purpose: response?.status === 403 ? "traffic" : "too-long", label: "an over-long question" };
  if (response?.status === 422 || (stopFrameOf(exchange) && stopCode(exchange) !== "question_too_long"))
    return { purpose: "refused", label: "a declined question" };
  // Which APIs and tools a key has is not known here.
  if (errorCode(exchange) === "access_not_enabled") return { label };
  const isJson = mediaType(request.headers) === "application/json";
  if (!isSuccess(exchange) && (!isJson || isDoubtful(exchange, contract))) return { label };
  return { purpose: "question", label, tool: toolShown(exchange, contract) };
}

/** Whether a valid body has something that the documents are silent on, so that a server may reject it. */
function isDoubtful(exchange: Exchange, contract: Contract): boolean {
  const sent = sentJson(exchange);
  const { properties = {} } = contract[exchange.api].request;
  const [thread, metadata] = [dig(sent, "thread_id"), dig(sent, "metadata")];
  return (
    String(dig(sent, "question")).trim() === "" ||
    Object.keys(sent ?? {}).some((name) => !Object.hasOwn(properties, name)) ||
    (thread !== undefined &&
      !/^[\da-f]{8}-[\da-f]{4}-[1-8][\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(String(thread))) ||
    (isObject(metadata) &&
      (Object.values(metadata).includes("") ||
        !/^\d{4}-\d\d-\d\dT[\d:.]+Z$/.test(String(metadata.timestamp))))
  );
}

/** The tool that an answer is about. One that it only could have used says nothing. */
function toolShown(exchange: Exchange, contract: Contract): string | undefined {
  const answer = API[exchange.api].entitlements ? answerOf(exchange) : undefined;
  const enabled = contract.v3.tools.filter(({ id }) => toolsOf(exchange).includes(id));
  const shown = enabled.filter((tool) => answer && shows(tool, answer));
  return (
    shown.find(({ carrier }) => carrier === "input") ??
    shown.find(({ reported }) => reported) ??
    shown[0]
  )?.id;
}
