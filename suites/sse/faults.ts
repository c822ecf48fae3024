import type { JsonObject } from "../../lib/basics/json.ts";
import { editAnswer, setAnswer } from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import {
  dropFrames,
  editFrames,
  insertAfter,
  insertBefore,
  isDelta,
  mapFrames,
  moveBefore,
} from "../../lib/mock/edits/frames.ts";
import { setHeaders } from "../../lib/mock/edits/replies.ts";
import { all, when } from "../../lib/mock/edits/when.ts";
import {
  cutAfter,
  editPieces,
  editText,
  gzip,
  inStreams,
  joinPieces,
  pauseMidAnswer,
} from "../../lib/mock/edits/wire.ts";
import { DONE_FRAME } from "../../lib/mock/render/reply.ts";
import { totalDelay } from "../../lib/mock/render/wire.ts";
import { type Faults, ONE_ID, respell, STREAMED_ANSWER, setInFrames } from "../shared/fault-kit.ts";

/** One stream shows buffering only if its answer takes over a second. */
const slow: Edit = { settings: (it) => ({ ...it, answerMs: Math.max(it.answerMs, 1200) }) };

const PROTOCOL = "x-vercel-ai-ui-message-stream";

export const both: Faults["both"] = {
  "stream.framing": {
    "no-blank-line": respell((text, at) => (at === 4 ? text.slice(0, -1) : text)),
    "error-inside-a-frame": insertBefore("text-end", 'data: {"type":"text-de{"error":"upstream failed"}\n\n'),
    "html-after-200": insertAfter("text-end", "<html><body>Bad gateway</body></html>\n\n"),
    "frame-without-type": insertAfter("text-start", { delta: "x" }),
    "frame-without-prefix": when({ refused: true }, insertBefore("finish", '{"type":"data-note"}\n\n')),
    "no-line-ends": respell((text) => text.trimEnd()),
    "one-line-end-between-frames": respell((text) => text.slice(0, -1)),
  },
  "stream.spelling": {
    "crlf-line-ends": respell((text) => text.replaceAll("\n", "\r\n")),
    "no-space-after-data": respell((text) => text.replace("data: ", "data:")),
    "event-names": respell((text) => `event: message\n${text}`),
    "byte-order-mark": respell((text, at) => (at === 0 ? `\uFEFF${text}` : text)),
  },
  "stream.frame-fields": {
    "delta-renamed": mapFrames("text-delta", ({ delta, ...frame }) => ({ ...frame, textDelta: delta })),
  },
  "stream.text-blocks": {
    "no-text-start": dropFrames("text-start"),
  },
  "stream.live": {
    buffered: all(slow, when({ route: "chat" }, joinPieces())),
    "buffered-by-gzip": all(slow, gzip("buffered")),
    "quick-answer-held-to-its-end": inStreams(
      editPieces((pieces) => [
        ...pieces.slice(0, 1),
        {
          bytes: Buffer.concat(pieces.slice(1).map(({ bytes }) => bytes)),
          delayMs: totalDelay(pieces.slice(1)),
        },
      ]),
    ),
  },
  "stream.no-long-silence": {
    "silent-for-a-second": { ...pauseMidAnswer(1000), options: { idleTimeout: 1 } },
  },
  "stream.deltas": {
    "deltas-accumulate": editFrames((frames) => {
      let text = "";
      const grown = (frame: JsonObject): JsonObject => {
        text += frame.delta;
        return { ...frame, delta: text };
      };
      return frames.map((frame) => (isDelta(frame) ? grown(frame) : frame));
    }),
    "deltas-sent-twice": mapFrames("text-delta", (frame) => [frame, frame]),
    "character-split-between-deltas": mapFrames("text-delta", (frame) =>
      String(frame.delta)
        .split(/(?<=\ud83e)/)
        .map((delta) => ({ ...frame, delta, sequence: undefined })),
    ),
  },
};

export const v3: Faults["v3"] = {
  "v3.stream.protocol-header": {
    "no-protocol-header": setHeaders({ [PROTOCOL]: undefined }),
    "protocol-v2-on-refusal": when({ ...STREAMED_ANSWER, refused: true }, setHeaders({ [PROTOCOL]: "v2" })),
  },
  "v3.stream.frame-fields": {
    "call-without-id": mapFrames("tool-input-available", (frame) =>
      frame.toolName === "priorAuth" ? { ...frame, toolCallId: undefined } : frame,
    ),
    "sources-not-wrapped": setInFrames("data-sources", ["data"], []),
  },
  "v3.stream.done-last": {
    "no-done": dropFrames("[DONE]"),
    "no-done-after-refusal": when({ refused: true }, dropFrames("[DONE]")),
    "no-done-after-handout": when({ uses: "patientHandout" }, dropFrames("[DONE]")),
    "no-done-on-follow-up": when({ followUp: true }, dropFrames("[DONE]")),
    "no-done-on-reconnect": when({ route: "resume" }, dropFrames("[DONE]")),
    "done-twice": insertAfter("[DONE]", DONE_FRAME),
    "done-not-closed": respell((text) => (text === DONE_FRAME ? text.slice(0, -1) : text)),
    "suggestions-after-done": moveBefore("[DONE]", "data-suggestions"),
    "frame-after-done": insertAfter("[DONE]", { type: "data-usage", data: {} }),
    "ends-mid-answer": when({ ...STREAMED_ANSWER, refused: false }, cutAfter(6, "end")),
    "reset-mid-answer": when({ ...STREAMED_ANSWER, refused: false }, cutAfter(6, "reset")),
    "cut-after-silence": when(
      { ...STREAMED_ANSWER, uses: "medcalc" },
      pauseMidAnswer(1100),
      editText((text, at) => (at < 5 ? text : "")),
      cutAfter(6, "reset"),
    ),
  },
  "v3.stream.one-message": {
    "no-finish": dropFrames("finish"),
    "finish-after-each-step": when({ uses: "medcalc" }, insertBefore("text-start", { type: "finish" })),
    "finish-twice": insertAfter("finish", { type: "finish" }),
  },
  "v3.stream.text-blocks": {
    "no-text-end": dropFrames("text-end"),
    "text-part-spans-two-steps": insertAfter("text-start", { type: "finish-step" }, { type: "start-step" }),
  },
  "v3.stream.start-first": {
    "no-start": dropFrames("start"),
  },
  "v3.stream.tool-order": {
    "output-for-unknown-call": mapFrames("tool-output-available", (frame) => [
      frame,
      { ...frame, toolCallId: "call-other" },
    ]),
    "output-before-its-call": moveBefore("tool-output-available", "tool-input-available"),
  },
  "v3.stream.no-v2-events": {
    "thread-info-event": insertAfter("start", { type: "thread-info", threadId: "t", messageId: "m" }),
    "data-stop-on-refusal": when(
      { refused: true },
      insertBefore("finish", { type: "data-stop", data: { code: "content_policy_stop", message: "No." } }),
    ),
  },
  "v3.stream.known-types": {
    "debug-frame": insertAfter("start", { type: "debug" }),
  },
  "v3.stream.extra-fields": {
    "prompt-on-step-frame": setInFrames("start-step", ["prompt"], "You are an agent."),
  },
  "v3.stream.sdk-readable": {
    "input-delta-without-start": mapFrames("tool-input-available", (frame) => [
      { type: "tool-input-delta", toolCallId: frame.toolCallId, inputTextDelta: "" },
      frame,
    ]),
    "finish-reason-of-the-provider": setInFrames("finish", ["finishReason"], "end_turn"),
  },
};

export const v2: Faults["v2"] = {
  "v2.stream.frame-fields": {
    "thread-info-without-message-id": setInFrames("thread-info", ["messageId"], undefined),
    "stop-without-message": setInFrames("data-stop", ["data", "message"], undefined),
  },
  "v2.stream.text-blocks": {
    "no-text-end": dropFrames("text-end"),
  },
  "v2.stream.thread-info-first": {
    "run-id-first": moveBefore("workflow-run-id", "thread-info"),
    "no-thread-info-on-refusal": when({ refused: true }, dropFrames("thread-info")),
  },
  "v2.stream.run-id": {
    "no-run-id-event": dropFrames("workflow-run-id"),
  },
  "v2.stream.finish-last": {
    "no-finish": dropFrames("finish"),
    "no-finish-after-stop": when({ refused: true }, dropFrames("finish")),
    "event-after-finish": insertAfter("finish", { type: "data-progress", data: {} }),
    "reset-mid-answer": when({ ...STREAMED_ANSWER, refused: false }, cutAfter(6, "reset")),
  },
  "v2.stream.doi-map-final": {
    "doi-map-never-final": setInFrames("data-doi-reference-map", ["data", "isFinal"], false),
  },
  "v2.stream.headers": {
    "no-run-id-header": setHeaders({ "x-workflow-run-id": undefined }),
    "finish-has-other-message": setInFrames("finish", ["messageId"], ONE_ID),
    "message-header-differs": setInFrames("thread-info", ["messageId"], ONE_ID),
    "thread-id-not-uuid": editAnswer(({ threadId }) => ({ threadId: `thr_${threadId}` })),
  },
  "v2.stream.fresh-ids": {
    "constant-message-id": setAnswer({ messageId: ONE_ID }),
  },
  "v2.stream.charset": {
    "no-charset": when(STREAMED_ANSWER, setHeaders({ "content-type": "text/event-stream" })),
  },
};
