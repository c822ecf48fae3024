import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { insertBefore } from "../../../lib/mock/edits/frames.ts";
import { changeStatus, editStatus, setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { editBody, failWith, replyWith, withSettings } from "../../../lib/mock/edits/requests.ts";
import { all, JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { cutAfter } from "../../../lib/mock/edits/wire.ts";
import { errorReply, rateLimited } from "../../../lib/mock/render/errors.ts";
import { textReply } from "../../../lib/mock/render/reply.ts";
import { ACCOUNTS, MOCK_KEYS } from "../../../lib/mock/route/accounts.ts";
import {
  JSON_ANSWER,
  type SharedFaultTable,
  setErrorCode,
  setInFrames,
  tolerate,
  whenSent,
} from "../fault-kit.ts";

const asMain = { account: () => ACCOUNTS.main };
const quota = (windowMs: number): Edit => withSettings({ quota: { requests: 5, windowMs } });
const crash = editStatus(200, (_, call) => ({ ...errorReply("internal_error", call), frames: undefined }));
const isText = (value: unknown): boolean => typeof value === "string";

/** Faults of auth, HTTP, bodies and errors that either API can have. */
export const httpFaults: SharedFaultTable = {
  "auth.wrong-key": {
    "any-key-accepted": when(({ key }) => Boolean(key), { account: (account) => account ?? ACCOUNTS.main }),
    "key-prefix-accepted": when(({ key }) => key === `${MOCK_KEYS.main}x`, asMain),
    "key-case-ignored": when(({ key }) => key?.toLowerCase() === MOCK_KEYS.main, asMain),
    "wrong-key-gets-403": when(({ key }) => key !== undefined, changeStatus(401, 403)),
    "wrong-key-gets-json": when(
      ({ key }) => key !== undefined,
      editStatus(401, () => ({ text: '{"error":"no"}', headers: { "content-type": "application/json" } })),
    ),
  },
  "auth.missing-key": {
    "no-key-accepted": when(({ key, route }) => key === undefined && route === "chat", asMain),
    "no-key-gets-other-body": when(
      ({ key }) => key === undefined,
      editStatus(401, () => ({ text: "Key required" })),
    ),
  },
  "http.status": {
    "json-answer-is-201": when(JSON_LANE, changeStatus(200, 201)),
  },
  "http.media-type": {
    "stream-as-plain-text": when({ ...STREAMED, status: 200 }, setHeaders({ "content-type": "text/plain" })),
    "json-answer-as-html": when(JSON_ANSWER, setHeaders({ "content-type": "text/html" })),
    "400-as-plain-text": when({ status: 400 }, setHeaders({ "content-type": "text/plain" })),
  },
  "http.no-server-error": {
    "json-answer-crashes": when(JSON_LANE, crash),
    "json-answer-reset": when(JSON_ANSWER, cutAfter(0, "reset")),
    "nul-breaks-storage": when((call) => call.rawBody.includes("\\u0000"), crash),
    "failure-dressed-as-finish": setInFrames("finish", ["finishReason"], "error"),
    "error-frame-every-time": insertBefore("finish", { type: "error", errorText: "The model failed." }),
  },
  "http.available": {
    "every-eighth-gets-502": when(
      ({ index }) => index % 8 === 7,
      replyWith(textReply(502, "<h1>Bad gateway</h1>", "text/html")),
    ),
  },
  "http.lane": {
    "stream-false-ignored": tolerate(["stream"], (value) => value === false),
    "accept-picks-the-lane": editBody((body, { headers }) =>
      headers.accept === "text/event-stream" && body.stream === false ? { ...body, stream: true } : body,
    ),
    "json-by-default": tolerate(["stream"], (value) => value === undefined, false),
  },
  "body.accepted": {
    "charset-rejected": when(
      ({ headers, role }) => role === "main" && /charset/.test(headers["content-type"] ?? ""),
      failWith("invalid_request_body"),
    ),
  },
  "body.not-object": {
    "null-body-crashes": whenSent([], null, failWith("internal_error")),
    "body-in-a-list-unwrapped": { body: (body) => (Array.isArray(body) ? body[0] : body) },
  },
  "body.question": {
    "empty-question-accepted": tolerate(["question"], (value) => value === "", "?"),
    "absent-question-accepted": tolerate(["question"], (value) => value === undefined, "?"),
    "number-question-coerced": tolerate(["question"], (value) => typeof value === "number", "1"),
  },
  "body.field-types": {
    "stream-text-coerced": tolerate(["stream"], isText, true),
    "stream-null-accepted": tolerate(["stream"], (value) => value === null),
    "stream-number-coerced": editBody((body) => (body.stream === 0 ? { ...body, stream: false } : body)),
  },
  "body.not-json": {
    "bad-json-crashes": whenSent([], undefined, failWith("internal_error")),
    "no-body-gets-415": when(
      ({ rawBody, route }) => route === "chat" && rawBody === "",
      replyWith(textReply(415, "No body")),
    ),
  },
  "errors.extra-fields": {
    "stack-in-400": when({ status: 400 }, setJson(["stack"], "at validate (route.ts:12)")),
  },
  "errors.rate-limit": {
    "429-with-other-code": when({ status: 429 }, setErrorCode("too_many_requests")),
    "429-with-metadata": when({ status: 429 }, setJson(["metadata"], null)),
    "429-as-text": editStatus(429, () => ({ text: "Slow down" })),
  },
  "errors.rate-limit-true": {
    "retry-after-is-unix-time": when({ status: 429 }, setHeaders({ "retry-after": "1798275600" })),
    "retry-after-in-milliseconds": all(
      quota(1000),
      when({ status: 429 }, setHeaders({ "retry-after": "1000" })),
    ),
    "retry-after-too-short": all(quota(2500), when({ status: 429 }, setHeaders({ "retry-after": "0" }))),
  },
  "errors.rate-limit-own": {
    "one-quota-for-all": when(
      ({ role, time }, { calls }) =>
        role === "otherPartner" && calls.some((it) => it.reply?.status === 429 && time < it.time + 5000),
      replyWith(rateLimited(1)),
    ),
  },
};
