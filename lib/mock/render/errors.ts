import { dig } from "../../basics/json.ts";
import { API } from "../../model/api/apis.ts";
import type { Call } from "../call.ts";
import { jsonReply, type MockReply, textReply } from "./reply.ts";

const ERRORS = {
  invalid_request_body: [400, "The body does not fit this endpoint's schema."],
  access_not_enabled: [403, "This key has no access to v3."],
  tool_not_enabled: [403, "This key lacks one of the tools that were asked for."],
  thread_not_found: [404, "This partner has no such thread."],
  answer_in_progress: [409, "The thread is busy. Ask again once its answer has ended."],
  question_too_long: [413, "The question is over the length limit."],
  conversation_too_long: [413, "The thread is full. Carry on in a new one."],
  content_policy_stop: [422, "The question was declined under the content policy."],
  internal_error: [500, "Something went wrong on the server."],
} as const;

export type ErrorCode = keyof typeof ERRORS;

export function isErrorCode(code: string): code is ErrorCode {
  return Object.hasOwn(ERRORS, code);
}

export function errorMessage(code: ErrorCode): string {
  return ERRORS[code][1];
}

/** An error in the envelope of the call's API. */
export function errorReply(code: ErrorCode, call: Pick<Call, "api" | "body">): MockReply {
  const [status, message] = ERRORS[code];
  if (call.api && API[call.api].echoes)
    return jsonReply(status, { error: { code, message }, metadata: dig(call.body, "metadata") ?? null });
  if (status === 400)
    return jsonReply(400, { error: "Invalid", message: "Invalid", code: "VALIDATION_ERROR" });
  return jsonReply(status, { error: { code, message } });
}

export function unauthorized(call: Call): MockReply {
  return call.api === "v3" && call.key === undefined
    ? jsonReply(401, { error: "unauthorized" })
    : textReply(401, "Unauthorized");
}

export function rateLimited(seconds: number, limit = 60): MockReply {
  return jsonReply(
    429,
    { error: { code: "rate_limited", message: `This key's quota is spent for the next ${seconds} s.` } },
    {
      "retry-after": String(seconds),
      "ratelimit-limit": String(limit),
      "ratelimit-remaining": "0",
      "ratelimit-reset": String(seconds),
    },
  );
}

/** An error about how the mock is used, with a code that Vera does not have. */
export function mockError(status: number, message: string): MockReply {
  return jsonReply(status, { error: { code: "mock_error", message } });
}

/** For a route or a v2 run that does not exist. The documents give neither a code. */
export function notFound(message: string): MockReply {
  return jsonReply(404, { error: { code: "not_found", message } });
}
