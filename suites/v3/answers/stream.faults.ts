import { setAnswer } from "../../../lib/mock/edits/answers.ts";
import {
  dropFrames,
  insertAfter,
  insertBefore,
  mapFrames,
  moveBefore,
} from "../../../lib/mock/edits/frames.ts";
import { setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { when } from "../../../lib/mock/edits/when.ts";
import { cutAfter, editText, inStreams, pauseMidAnswer } from "../../../lib/mock/edits/wire.ts";
import { DONE_FRAME } from "../../../lib/mock/render/reply.ts";
import { type FaultTable, JSON_ANSWER, STREAMED_ANSWER, setInFrames } from "../../common/fault-kit.ts";

const PROTOCOL = "x-vercel-ai-ui-message-stream";

export const streamFaults: FaultTable = {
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
    "done-twice": insertAfter("[DONE]", DONE_FRAME),
    "done-not-closed": inStreams(editText((text) => (text === DONE_FRAME ? text.slice(0, -1) : text))),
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
    "text-part-spans-two-steps": insertAfter("text-start", { type: "finish-step" }, { type: "start-step" }),
    "finish-reason-of-the-provider": setInFrames("finish", ["finishReason"], "end_turn"),
  },
  "v3.answer.not-empty": {
    "calculator-without-text": when({ uses: "medcalc" }, setAnswer({ text: "" })),
  },
  "v3.json.schema": {
    "references-missing": when(JSON_ANSWER, setJson(["references"], undefined)),
    "message-id-not-uuid": when(JSON_ANSWER, setJson(["message_id"], "msg_1")),
  },
  "v3.json.expected-fields": {
    "no-message-id": when(JSON_ANSWER, setJson(["message_id"], undefined)),
  },
};
