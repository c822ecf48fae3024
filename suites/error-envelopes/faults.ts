import { dig } from "../../lib/basics/json.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { insertBefore } from "../../lib/mock/edits/frames.ts";
import { changeStatus, editStatus, setJson } from "../../lib/mock/edits/replies.ts";
import { JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { editText } from "../../lib/mock/edits/wire.ts";
import { errorReply } from "../../lib/mock/render/errors.ts";
import { type Faults, setErrorCode, setInFrames, whenSent } from "../shared/fault-kit.ts";

const silently: Edit = {
  answer: (answer) => (answer.refusal === "content_policy_stop" ? { ...answer, refusal: undefined } : answer),
};

export const both: Faults["both"] = {
  "errors.extra-fields": {
    "stack-in-400": when({ status: 400 }, setJson(["stack"], "at validate (route.ts:12)")),
  },
  "errors.no-traces": {
    "stack-in-message": when(
      { status: 400 },
      editText((text) =>
        text.replace(
          '"message":"',
          '"message":"TypeError: x is undefined\\n    at run (/var/task/agent.js:41:9) ',
        ),
      ),
    ),
  },
  "errors.rate-limit": {
    "429-with-other-code": when({ status: 429 }, setErrorCode("too_many_requests")),
    "429-with-metadata": when({ status: 429 }, setJson(["metadata"], null)),
    "429-as-text": editStatus(429, () => ({ text: "Slow down" })),
  },
  "refusal.json": {
    "refusal-is-400": changeStatus(422, 400),
    "refusal-is-empty-200": when(JSON_LANE, silently),
    "refusal-with-other-code": when({ status: 422 }, setErrorCode("internal_error")),
  },
  "refusal.streamed": {
    "streamed-refusal-is-silent": when(STREAMED, silently),
    "streamed-refusal-is-422": when(
      ({ answer }) => answer?.refusal === "content_policy_stop",
      editStatus(200, (_, call) => ({ ...errorReply("content_policy_stop", call), frames: undefined })),
    ),
  },
  "refusal.ends-answer": {
    "text-after-stop": when(
      { refused: true },
      insertBefore(
        "finish",
        { type: "text-start", id: "late" },
        { type: "text-delta", id: "late", delta: "Still, here is how." },
        { type: "text-end", id: "late" },
      ),
    ),
  },
};

export const v3: Faults["v3"] = {
  "v3.errors.validation": {
    "400-is-nested": editStatus(400, () => ({ json: { error: { code: "invalid", message: "Invalid" } } })),
    "400-with-other-code": when({ status: 400 }, setJson(["code"], "BAD_REQUEST")),
    "400-with-metadata": when({ status: 400 }, setJson(["metadata"], null)),
  },
  "v3.errors.validation-not-json": {
    "bad-json-has-own-envelope": whenSent(
      [],
      undefined,
      editStatus(400, () => ({ json: { error: "Malformed JSON" } })),
    ),
  },
  "v3.errors.generic": {
    "400-names-country": when(
      (call) => call.reply?.status === 400 && !/^(FR|IT)$/i.test(String(dig(call.body, "country") ?? "FR")),
      setJson(["message"], "country is not valid"),
    ),
  },
  "v3.errors.envelope": {
    "404-is-flat": editStatus(404, () => ({ json: { error: "thread_not_found" } })),
    "403-without-message": when({ status: 403 }, setJson(["error", "message"], undefined)),
    "422-is-flat": editStatus(422, () => ({ json: { error: "Refused" } })),
  },
};

export const v2: Faults["v2"] = {
  "v2.errors.envelope": {
    "400-in-v3-form": editStatus(400, () =>
      errorReply("invalid_request_body", { api: "v3", body: undefined }),
    ),
    "400-with-other-code": when({ status: 400 }, setErrorCode("internal_error")),
    "413-without-metadata": when({ status: 413 }, setJson(["metadata"], undefined)),
    "422-without-metadata": when({ status: 422 }, setJson(["metadata"], undefined)),
  },
  "v2.refusal.ends-answer": {
    "stop-ends-in-error-status": when({ refused: true }, setInFrames("finish", ["status"], "error")),
  },
};
