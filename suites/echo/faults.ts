import { dig, isObject, type JsonObject } from "../../lib/basics/json.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { editJson, setJson } from "../../lib/mock/edits/replies.ts";
import { when } from "../../lib/mock/edits/when.ts";
import { editText } from "../../lib/mock/edits/wire.ts";
import { absent, type Faults, METADATA } from "../shared/fault-kit.ts";

const editEcho = (change: (metadata: JsonObject) => JsonObject): Edit =>
  editJson((json) => (isObject(json.metadata) ? { ...json, metadata: change(json.metadata) } : json));

/** Edits the echo's own text, which leaves the rest of it as it was sent. */
const inEcho = (from: string | RegExp, to: string): Edit => editText((text) => text.replace(from, to));

export const v2: Faults["v2"] = {
  "v2.echo.values": {
    "extra-metadata-dropped": when(
      { status: 200 },
      editEcho(({ tenantId: _, ...rest }) => rest),
    ),
    "timestamp-normalised": inEcho("09:30:00Z", "09:30:00.000Z"),
    "source-trimmed-in-errors": when({ status: 400 }, inEcho(" Partner  App ", "Partner  App")),
    "long-values-cut": inEcho(/(long ){100}/, ""),
    "body-decoded-chunk-by-chunk": inEcho(/(?<=^.{16384})[高🩺]/su, "\ufffd"),
    "null-members-dropped": inEcho('"zeta":null,', ""),
    "422-echoes-null": when({ status: 422 }, setJson(["metadata"], null)),
    "event-with-other-metadata": mapFrames("finish", (frame) => ({ ...frame, metadata: METADATA })),
  },
  "v2.echo.key-order": {
    "keys-reordered": inEcho('"alpha":0,"tenantId":"007"', '"tenantId":"007","alpha":0'),
    "nested-keys-sorted": when({ status: 200 }, inEcho('{"b":false,"a":""}', '{"a":"","b":false}')),
  },
  "v2.echo.big-integers": {
    "413-rounds-integers": when({ status: 413 }, inEcho("9007199254740993", "9007199254740992")),
    "echo-parsed-and-rewritten": editEcho((metadata) => ({ ...metadata })),
  },
  "v2.echo.spelling": {
    "number-respelt": inEcho('"ratio":1.0', '"ratio":1'),
    "html-escaped-in-echo": inEcho(/</g, "\\u003c"),
  },
  "v2.echo.null-when-absent": {
    "empty-object-for-no-metadata": editJson((json, call) =>
      json.metadata === null && absent(dig(call.body, "metadata")) ? { ...json, metadata: {} } : json,
    ),
  },
};
