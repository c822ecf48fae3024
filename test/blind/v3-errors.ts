// The v3 error bodies.
import { randomUUID } from "node:crypto";
import { send, sendJson } from "./http.ts";

const ERRORS = {
  access_not_enabled: [403, "This API key is not enabled for the agentic endpoint."],
  tool_not_enabled: [403, "A requested tool is not enabled for this API key"],
  thread_not_found: [404, "No thread with this id."],
  answer_in_progress: [409, "An answer is still being generated in this thread."],
  question_too_long: [413, "The request exceeds the maximum supported context length."],
  conversation_too_long: [413, "This conversation has reached its maximum length."],
  content_policy_stop: [422, "This request violates our Terms of Service."],
  internal_error: [500, "Internal server error"],
};

export function fail(bug, res, code, message = ERRORS[code][1]) {
  const [status] = ERRORS[code];
  let body = { error: { code, message } };
  if (code === "tool_not_enabled" && bug("tool-error-flattened")) body = { error: message, code };
  if (status === 409 && bug("conflict-error-without-message")) body = { error: { code } };
  if (status === 413 && bug("both-413s-share-a-code")) body.error.code = "question_too_long";
  if (status === 404 && bug("not-found-sent-as-text")) {
    return send(res, status, "text/plain;charset=UTF-8", JSON.stringify(body));
  }
  const tagged = status === 422 && bug("refusal-carries-request-id");
  sendJson(res, status, body, tagged ? { "x-vera-request-id": randomUUID() } : {});
}

export function failValidation(bug, res, field, input) {
  if (input === undefined && bug("malformed-json-is-500")) return fail(bug, res, "internal_error");
  const generic = "The payload is not valid";
  if (field === "country" && bug("country-error-in-route-envelope")) {
    return sendJson(res, 400, { error: { code: "VALIDATION_ERROR", message: generic } });
  }
  const message = bug("validation-message-names-field") ? `${generic}: ${field}` : generic;
  sendJson(res, 400, { error: generic, message, code: "VALIDATION_ERROR" });
}
