import { messagesOf } from "../../lib/mock/content/compose.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { changeStatus, setHeaders } from "../../lib/mock/edits/replies.ts";
import { failWith, replyWith, withoutGate, withSettings } from "../../lib/mock/edits/requests.ts";
import { all, JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { rateLimited } from "../../lib/mock/render/errors.ts";
import { textReply } from "../../lib/mock/render/reply.ts";
import { type Faults, setErrorCode, whenSent } from "../shared/fault-kit.ts";

const quota = (windowMs: number): Edit => withSettings({ quota: { requests: 5, windowMs } });
const limit = (v2: number): Edit => withSettings({ questionLimit: { v3: 100_000, v2 } });

export const both: Faults["both"] = {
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

export const v3: Faults["v3"] = {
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
  "v3.limits.thread": {
    "full-thread-with-other-code": when({ code: "conversation_too_long" }, setErrorCode("question_too_long")),
    "json-lane-ignores-a-full-thread": {
      ...when(JSON_LANE, withoutGate("full")),
      options: { maxTurns: undefined },
    },
    "threads-never-fill": { ...withoutGate("full"), options: { maxTurns: 8 } },
    "thread-full-by-size-with-other-code": {
      ...all(
        withoutGate("full"),
        when(
          (_, { turns }) => turns.flatMap(messagesOf).join("").length > 200_000,
          failWith("question_too_long"),
        ),
      ),
      options: { maxTurns: undefined },
    },
  },
};

export const v2: Faults["v2"] = {
  "v2.errors.rate-limit-headers": {
    "no-ratelimit-reset": setHeaders({ "ratelimit-reset": undefined }),
    "fractional-retry-after": when({ status: 429 }, setHeaders({ "retry-after": "1.5" })),
  },
  "v2.limits.too-long": {
    "limit-one-too-high": limit(200_001),
    "no-limit-on-streams": when(STREAMED, withoutGate("length")),
    "long-question-gets-400": when(JSON_LANE, changeStatus(413, 400)),
  },
  "v2.limits.oversize": {
    "gateway-caps-bodies-at-a-mebibyte": when(
      ({ rawBody }) => rawBody.length > 2 ** 20,
      replyWith(textReply(413, "<h1>Too large</h1>", "text/html")),
    ),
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
};
