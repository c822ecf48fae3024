import { dig, items, type Json } from "../../../lib/basics/json.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { changeStatus, editStatus, setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { editBody, failWith, withoutGate, withTools } from "../../../lib/mock/edits/requests.ts";
import { type Condition, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { errorReply } from "../../../lib/mock/render/errors.ts";
import { textReply } from "../../../lib/mock/render/reply.ts";
import { TOOL_IDS } from "../../../lib/mock/route/accounts.ts";
import {
  type FaultTable,
  JSON_ANSWER,
  reject,
  setErrorCode,
  tolerate,
  whenSent,
} from "../../common/fault-kit.ts";

const FIELDS = ["question", "thread_id", "tools", "country", "stream", "suggestions"];
const NO_THREAD = "0b9f6c1e-52d7-4c43-8a55-6f1d2e7b9c30";
const CORS = setHeaders({ "access-control-allow-origin": "*" });

const inKnownThread: Condition = (_, { turns }) => turns.length > 0;
const isText = (value: Json | undefined): value is string => typeof value === "string";
const isTool = (id: Json): boolean => isText(id) && TOOL_IDS.includes(id);
const dropFields = (dropped: (name: string, value: Json | undefined) => boolean): Edit =>
  editBody((body) => Object.fromEntries(Object.entries(body).filter((field) => !dropped(...field))));
const dropUnknownFields = dropFields((name) => !FIELDS.includes(name));
const editTools = (change: (tools: Json[]) => Json[]): Edit =>
  editBody((body) => (Array.isArray(body.tools) ? { ...body, tools: change(body.tools) } : body));

/** Faults in what v3 accepts, and in its errors and headers. */
export const requestFaults: FaultTable = {
  "v3.auth.access": {
    "access-not-checked": withoutGate("access"),
    "no-access-gets-401": when(
      { code: "access_not_enabled" },
      editStatus(403, () => textReply(401, "Unauthorized")),
    ),
    "no-access-with-tool-code": when({ code: "access_not_enabled" }, setErrorCode("tool_not_enabled")),
  },
  "v3.http.request-id": {
    "no-request-id-on-streams": when(STREAMED, setHeaders({ "x-vera-request-id": undefined })),
    "empty-request-id-in-json": when(JSON_ANSWER, setHeaders({ "x-vera-request-id": "" })),
  },
  "v3.http.no-request-id-on-errors": {
    "request-id-on-400": when({ status: 400 }, setHeaders({ "x-vera-request-id": "req_1" })),
    "request-id-on-429": when({ status: 429 }, setHeaders({ "x-vera-request-id": "req_1" })),
  },
  "v3.http.fresh-ids": {
    "constant-request-id": when({ status: 200 }, setHeaders({ "x-vera-request-id": "req_1" })),
  },
  "v3.http.no-cors": {
    "cors-on-preflight": when({ route: "other" }, CORS),
    "cors-on-streams": when({ ...STREAMED, status: 200 }, CORS),
    "cors-on-401": when({ status: 401 }, CORS),
  },
  "v3.body.accepted": {
    "lower-case-country-rejected": reject(["country"], (it) => isText(it) && it !== it.toUpperCase()),
    "italy-rejected": reject(["country"], (it) => isText(it) && it.toUpperCase() === "IT"),
    "empty-tools-rejected": reject(["tools"], (it) => Array.isArray(it) && it.length === 0),
    "duplicate-tools-rejected": reject(["tools"], (it) => new Set(items(it)).size < items(it).length),
    "one-character-rejected": reject(["question"], (it) => isText(it) && it.length === 1),
    "emoji-rejected": reject(["question"], (it) => isText(it) && /\p{Emoji_Presentation}/u.test(it)),
    "suggestions-false-rejected": reject(["suggestions"], (it) => it === false),
  },
  "v3.body.unknown-field": {
    "unknown-fields-dropped": dropUnknownFields,
    "unknown-fields-on-follow-up": when(inKnownThread, dropUnknownFields),
    "metadata-accepted": dropFields((name) => name === "metadata"),
    "camel-case-thread-id-accepted": dropFields((name) => name === "threadId"),
    "unknown-null-field-accepted": dropFields((name, value) => !FIELDS.includes(name) && value === null),
  },
  "v3.body.thread-id": {
    "thread-id-not-validated": tolerate(["thread_id"], (it) => isText(it) && it.length !== 36, NO_THREAD),
    "thread-id-not-anchored": tolerate(
      ["thread_id"],
      (it) => isText(it) && it.length === 37 && it[0] === "x",
      NO_THREAD,
    ),
    "empty-thread-id-ignored": tolerate(["thread_id"], (it) => it === ""),
  },
  "v3.body.country": {
    "any-country-code-accepted": tolerate(["country"], (it) => isText(it) && it.length === 2),
    "country-prefix-accepted": tolerate(["country"], (it) => isText(it) && /^fr./i.test(it)),
  },
  "v3.body.field-types": {
    "tools-as-text-accepted": tolerate(["tools"], (it) => it === "drug", ["drug"]),
    "null-country-accepted": tolerate(["country"], (it) => it === null),
    "suggestions-number-coerced": tolerate(["suggestions"], (it) => it === 1, true),
  },
  "v3.tools.unknown-id": {
    "unknown-tools-dropped": editTools((tools) => tools.filter(isTool)),
    "tool-ids-trimmed": editTools((tools) => tools.map((id) => (isText(id) ? id.trim() : id))),
    "inherited-name-accepted": editTools((tools) => tools.filter((id) => !(isText(id) && id in {}))),
    "retrieve-accepted": editTools((tools) => tools.filter((id) => id !== "retrieve")),
    "only-first-tool-validated": editTools((tools) => tools.filter((id, at) => at === 0 || isTool(id))),
    "tool-case-ignored": editTools((tools) =>
      tools.map((id) => TOOL_IDS.find((it) => isText(id) && it.toLowerCase() === id.toLowerCase()) ?? id),
    ),
    "unknown-tool-is-403-for-limited-key": when(
      ({ role, body }) => role === "noTools" && !items(dig(body, "tools")).every(isTool),
      failWith("tool_not_enabled"),
    ),
  },
  "v3.tools.not-enabled": {
    "entitlements-not-checked": withoutGate("tools"),
    "one-tool-not-gated": when({ role: "noTools" }, withTools("drug", "priorAuth")),
    "only-first-tool-entitled": whenSent(["tools", 0], "drug", withoutGate("tools")),
    "lacking-tool-gets-400": when(
      { code: "tool_not_enabled" },
      editStatus(403, (_, call) => errorReply("invalid_request_body", call)),
    ),
    "entitlements-skipped-on-follow-up": when(inKnownThread, withoutGate("tools")),
  },
  "v3.tools.consistent": {
    "two-tools-refused": when(
      (call) => call.role === "main" && new Set(items(dig(call.body, "tools"))).size > 1,
      withTools(),
    ),
  },
  "v3.tools.provisioned": {
    "key-lacks-a-listed-tool": {
      ...when({ role: "main" }, withTools(...TOOL_IDS.slice(0, -1))),
      options: { tools: [...TOOL_IDS] },
    },
  },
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
      (call) => call.reply?.status === 400 && dig(call.body, "country") !== undefined,
      setJson(["message"], "country is not valid"),
    ),
  },
  "v3.errors.envelope": {
    "404-is-flat": editStatus(404, () => ({ json: { error: "thread_not_found" } })),
    "403-without-message": when({ status: 403 }, setJson(["error", "message"], undefined)),
    "422-is-flat": editStatus(422, () => ({ json: { error: "Refused" } })),
  },
  "v3.errors.retry-after": {
    "retry-after-renamed": when(
      { status: 429 },
      setHeaders({ "retry-after": undefined, "x-retry-after": "1" }),
    ),
    "retry-after-with-unit": when({ status: 429 }, setHeaders({ "retry-after": "10s" })),
  },
  "v3.limits.question": {
    "long-question-gets-400": when({ code: "question_too_long" }, changeStatus(413, 400)),
    "long-question-streamed-anyway": when(STREAMED, withoutGate("length")),
  },
};
