import { dig, isObject, items, type Json, type JsonObject } from "../../../lib/basics/json.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { mapFrames } from "../../../lib/mock/edits/frames.ts";
import { changeStatus, editJson, editStatus, setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { replyWith, withoutGate, withSettings } from "../../../lib/mock/edits/requests.ts";
import { JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { editText } from "../../../lib/mock/edits/wire.ts";
import { errorReply } from "../../../lib/mock/render/errors.ts";
import { textReply } from "../../../lib/mock/render/reply.ts";
import { DEFAULT_SETTINGS } from "../../../lib/mock/route/settings.ts";
import { type FaultTable, reject, setErrorCode, tolerate, whenSent } from "../../common/fault-kit.ts";

const METADATA = {
  source: "s",
  thread_id: "t",
  message_id: "m",
  user_id: "u",
  timestamp: "2026-01-01T00:00:00Z",
};

const absent = (value: Json | undefined): boolean => value === undefined;
const limit = (v2: number): Edit => withSettings({ questionLimit: { v3: 100_000, v2 } });
const editEcho = (change: (metadata: JsonObject) => JsonObject): Edit =>
  editJson((json) => (isObject(json.metadata) ? { ...json, metadata: change(json.metadata) } : json));
/** Edits the echo's own text, which leaves the rest of it as it was sent. */
const respell = (from: string | RegExp, to: string): Edit => editText((text) => text.replace(from, to));

/** Faults in what v2 accepts, in its errors, and in the echo. */
export const requestFaults: FaultTable = {
  "v2.body.accepted": {
    "text-context-rejected": reject(["context"], (it) => typeof it === "string"),
    "empty-context-rejected": reject(["context"], (it) => it === ""),
    "no-turns-rejected": reject(["context"], (it) => Array.isArray(it) && it.length === 0),
    "assistant-first-rejected": reject(["context", 0, "role"], (it) => it === "assistant"),
    "turns-rejected": reject(["context"], (it) => items(it).length > 0),
    "timestamp-with-offset-rejected": reject(["metadata", "timestamp"], (it) => String(it).includes("+")),
    "long-user-id-rejected": reject(["metadata", "user_id"], (it) => String(it).length > 255),
    "extra-metadata-rejected": reject(["metadata", "tenantId"], (it) => it !== undefined),
  },
  "v2.body.metadata": {
    "metadata-optional": tolerate(["metadata"], absent, METADATA),
    "null-metadata-accepted": tolerate(["metadata"], (it) => it === null, METADATA),
  },
  "v2.body.metadata-fields": {
    "user-id-optional": tolerate(["metadata", "user_id"], absent, "u"),
    "number-timestamp-accepted": tolerate(["metadata", "timestamp"], (it) => typeof it === "number", "now"),
    "any-metadata-type": tolerate(["metadata", "type"], (it) => typeof it === "string"),
  },
  "v2.body.context": {
    "system-role-accepted": tolerate(["context", 0, "role"], (it) => it === "system", "user"),
    "last-turn-not-validated": tolerate(["context", 2], (it) => it !== undefined),
    "number-context-accepted": tolerate(["context"], (it) => typeof it === "number"),
  },
  "v2.errors.envelope": {
    "400-in-v3-form": editStatus(400, () =>
      errorReply("invalid_request_body", { api: "v3", body: undefined }),
    ),
    "400-with-other-code": when({ status: 400 }, setErrorCode("internal_error")),
    "413-without-metadata": when({ status: 413 }, setJson(["metadata"], undefined)),
    "422-without-metadata": when({ status: 422 }, setJson(["metadata"], undefined)),
  },
  "v2.errors.rate-limit-headers": {
    "no-ratelimit-reset": setHeaders({ "ratelimit-reset": undefined }),
    "fractional-retry-after": when({ status: 429 }, setHeaders({ "retry-after": "1.5" })),
  },
  "v2.echo.values": {
    "extra-metadata-dropped": when(
      { status: 200 },
      editEcho(({ tenantId: _, ...rest }) => rest),
    ),
    "timestamp-normalised": respell("09:30:00Z", "09:30:00.000Z"),
    "source-trimmed-in-errors": when({ status: 400 }, respell(" Partner  App ", "Partner  App")),
    "long-values-cut": respell(/(long ){100}/, ""),
    "body-decoded-chunk-by-chunk": respell(/(?<=^.{16384})[高🩺]/su, "\ufffd"),
    "null-members-dropped": respell('"zeta":null,', ""),
    "422-echoes-null": when({ status: 422 }, setJson(["metadata"], null)),
    "event-with-other-metadata": mapFrames("finish", (frame) => ({ ...frame, metadata: METADATA })),
  },
  "v2.echo.key-order": {
    "keys-reordered": respell('"alpha":0,"tenantId":"007"', '"tenantId":"007","alpha":0'),
    "nested-keys-sorted": when({ status: 200 }, respell('{"b":false,"a":""}', '{"a":"","b":false}')),
  },
  "v2.echo.big-integers": {
    "413-rounds-integers": when({ status: 413 }, respell("9007199254740993", "9007199254740992")),
    "echo-parsed-and-rewritten": editEcho((metadata) => ({ ...metadata })),
  },
  "v2.echo.spelling": {
    "number-respelt": respell('"ratio":1.0', '"ratio":1'),
  },
  "v2.echo.null-when-absent": {
    "empty-object-for-no-metadata": editJson((json, call) =>
      json.metadata === null && absent(dig(call.body, "metadata")) ? { ...json, metadata: {} } : json,
    ),
  },
  "v2.limits.too-long": {
    "limit-one-too-high": limit(200_001),
    "no-limit-on-streams": when(STREAMED, withoutGate("length")),
    "long-question-gets-400": when(JSON_LANE, changeStatus(413, 400)),
  },
  "v2.limits.longest": {
    "gateway-caps-bodies": when(
      ({ rawBody }) => Buffer.byteLength(rawBody) > 2 ** 18,
      replyWith(textReply(413, "<h1>Too large</h1>", "text/html")),
    ),
    "limit-counts-bytes": when(
      { lane: "json" },
      whenSent(
        ["question"],
        (it) => typeof it === "string" && it.length <= 200_000 && Buffer.byteLength(it) > 200_000,
        limit(0),
      ),
    ),
    "limit-one-too-low": limit(199_999),
  },
  "v2.auth.wrong-key": {
    "body-checked-before-key": withSettings({ gates: ["body", ...DEFAULT_SETTINGS.gates] }),
  },
};
