// The one rule for what a request cost. The budget and the report both count by it.

import { PURPOSES } from "../model/api/purposes.ts";
import { THRESHOLDS } from "../model/api/thresholds.ts";
import { type Exchange, type Intent, isPaidRoute, isSuccess, mediaType } from "../model/runs/exchange.ts";
import { errorCode, stopCode } from "./read.ts";

/** Whether a correct server passes the request to its model. It is the model that declines a question. */
export function isQuestion({
  purpose,
  mistake,
  step,
}: Pick<Intent, "purpose" | "mistake" | "step">): boolean {
  return (PURPOSES[purpose].owed === "answer" && !mistake) || purpose === "refused" || step === "ask";
}

/** Whether the response shows that the model was called. */
export function wasAnswered(exchange: Exchange): boolean {
  const { operation, response, intent } = exchange;
  if (operation !== "chat" || !response) return false;
  if (response.status === 422) return isQuestion(intent) || errorCode(exchange) === "content_policy_stop";
  // A login page may come with a 200, and v2 turns an over-long question away in a stream.
  const isPage = mediaType(response.headers) === "text/html" && !isQuestion(intent);
  return isSuccess(exchange) && !isPage && stopCode(exchange) !== "question_too_long";
}

/**
 * Whether a request may have reached the model. A 5xx or a lost connection does not say, so a question then counts. A
 * request that should be rejected counts if it failed only after longer than a rejection takes.
 */
export function isCharged(exchange: Exchange): boolean {
  const { operation, response, ending, intent, sentAt } = exchange;
  if (ending.kind === "unreachable") return false;
  if (operation !== "chat") return isPaidRoute(exchange) && response?.status !== 429;
  if (response && response.status < 500) return wasAnswered(exchange);
  const isSlow = (response ?? ending).at - sentAt >= THRESHOLDS.rejectionMs;
  return isQuestion(intent) || (isSlow && intent.purpose !== "witness");
}
