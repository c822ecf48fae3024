import { findNodeAtLocation, parseTree } from "jsonc-parser";
import { dig, isObject, items, type Json, parseJson, setAt } from "../../lib/basics/json.ts";
import { messagesOf } from "../../lib/mock/content/compose.ts";
import { editPrompt } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { editBody, failWith, replyWith } from "../../lib/mock/edits/requests.ts";
import { all, when } from "../../lib/mock/edits/when.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { isChunked } from "../../lib/model/runs/exchange.ts";
import {
  absent,
  type Faults,
  inKnownThread,
  isText,
  METADATA,
  reject,
  tolerate,
  whenSent,
} from "../shared/fault-kit.ts";

const FIELDS = ["question", "thread_id", "tools", "country", "stream", "suggestions"];
const NO_THREAD = "0b9f6c1e-52d7-4c43-8a55-6f1d2e7b9c30";

const dropFields = (dropped: (name: string, value: Json | undefined) => boolean): Edit =>
  editBody((body) => Object.fromEntries(Object.entries(body).filter((field) => !dropped(...field))));

const dropUnknownFields = dropFields((name) => !FIELDS.includes(name));

/** Reads a key that is given twice as a parser does that keeps the first value. */
function firstValue(name: string, rawBody: string): Json | undefined {
  const tree = parseTree(rawBody);
  const node = tree && findNodeAtLocation(tree, [name]);
  return node && JSON.parse(rawBody.slice(node.offset, node.offset + node.length));
}

const takesFirst = (name: string): Edit => ({
  body: (body, { rawBody }) => (isObject(body) ? setAt(body, [name], firstValue(name, rawBody)) : body),
});

const takesValid = (name: string, isInvalid: (value: Json | undefined) => boolean): Edit =>
  whenSent([name], isInvalid, takesFirst(name));

export const both: Faults["both"] = {
  "body.accepted": {
    "chunked-body-rejected": when(
      (call) => isChunked(call) && call.role === "main",
      failWith("invalid_request_body"),
    ),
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
    "bytes-after-the-end-ignored": {
      body: (body, { rawBody }) => body ?? parseJson(rawBody.replace(/\n}$/, "")),
    },
    "bad-json-crashes": whenSent([], undefined, failWith("internal_error")),
    "no-body-gets-415": when(
      ({ rawBody, route }) => route === "chat" && rawBody === "",
      replyWith(textReply(415, "No body")),
    ),
  },
};

export const v3: Faults["v3"] = {
  "v3.body.accepted": {
    "lower-case-country-rejected": reject(["country"], (it) => isText(it) && it !== it.toUpperCase()),
    "italy-rejected": reject(["country"], (it) => isText(it) && it.toUpperCase() === "IT"),
    "empty-tools-rejected": reject(["tools"], (it) => Array.isArray(it) && it.length === 0),
    "duplicate-tools-rejected": reject(["tools"], (it) => new Set(items(it)).size < items(it).length),
    "one-character-rejected": reject(["question"], (it) => isText(it) && it.length === 1),
    "emoji-rejected": reject(["question"], (it) => isText(it) && /\p{Emoji_Presentation}/u.test(it)),
    "suggestions-false-rejected": reject(["suggestions"], (it) => it === false),
    "question-limit-counts-history": {
      settings(settings, _, { turns }) {
        const used = turns.flatMap(messagesOf).join("").length;
        return {
          ...settings,
          questionLimit: { ...settings.questionLimit, v3: settings.questionLimit.v3 - used },
        };
      },
    },
  },
  "v3.body.unknown-field": {
    "unknown-fields-dropped": dropUnknownFields,
    "unknown-fields-on-follow-up": when(inKnownThread, dropUnknownFields),
    "unknown-fields-when-chunked": when(isChunked, dropUnknownFields),
    "escaped-unknown-field-accepted": when(({ rawBody }) => rawBody.startsWith('{"\\u'), dropUnknownFields),
    "metadata-accepted": dropFields((name) => name === "metadata"),
    "camel-case-thread-id-accepted": dropFields((name) => name === "threadId"),
    "unknown-null-field-accepted": dropFields((name, value) => !FIELDS.includes(name) && value === null),
  },
  "v3.body.key-twice": {
    "checked-by-first-run-by-last": all(
      takesFirst("tools"),
      editPrompt((_, { body }) => ({ tools: items(dig(body, "tools")).map(String) })),
    ),
    "checked-by-last-run-by-first": editPrompt((_, { rawBody }) => ({
      tools: items(firstValue("tools", rawBody)).map(String),
    })),
    "either-valid-tools-value-taken": takesValid("tools", (it) => items(it).includes("noSuchTool")),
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
};

export const v2: Faults["v2"] = {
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
  "v2.body.key-twice": {
    "empty-question-replaced-by-its-double": takesValid("question", (it) => it === ""),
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
    "only-ten-turns-validated": editBody((body) =>
      items(body.context).length === 12 ? { ...body, context: items(body.context).slice(0, 10) } : body,
    ),
    "number-context-accepted": tolerate(["context"], (it) => typeof it === "number"),
  },
};
