import type { JsonObject } from "../../../lib/basics/json.ts";
import { editAnswer, editAnswerText, mapReferences } from "../../../lib/mock/edits/answers.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import {
  dropFrames,
  editFrames,
  insertAfter,
  insertBefore,
  isDelta,
  mapFrames,
} from "../../../lib/mock/edits/frames.ts";
import { setJson } from "../../../lib/mock/edits/replies.ts";
import { all, JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { editText, gzip, inStreams, joinPieces, pauseMidAnswer } from "../../../lib/mock/edits/wire.ts";
import { JSON_ANSWER, type SharedFaultTable } from "../fault-kit.ts";

/** Buffering can be seen only in an answer that takes over a second. */
const slow: Edit = { settings: (it) => ({ ...it, answerMs: Math.max(it.answerMs, 1200) }) };
const respell = (change: Parameters<typeof editText>[0]): Edit => inStreams(editText(change));
const inJsonText = (change: (text: string) => string): Edit => when(JSON_LANE, editAnswerText(change));

/** Faults of streams and answers that either API can have. */
export const streamFaults: SharedFaultTable = {
  "stream.framing": {
    "no-blank-line": respell((text, at) => (at === 4 ? text.slice(0, -1) : text)),
    "error-inside-a-frame": insertBefore("text-end", 'data: {"type":"text-de{"error":"upstream failed"}\n\n'),
    "html-after-200": insertAfter("text-end", "<html><body>Bad gateway</body></html>\n\n"),
    "frame-without-type": insertAfter("text-start", { delta: "x" }),
    "frame-without-prefix": when({ refused: true }, insertBefore("finish", '{"type":"data-note"}\n\n')),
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
  },
  "stream.no-long-silence": {
    "silent-for-a-second": { ...pauseMidAnswer(1000), options: { idleTimeout: 1 } },
  },
  "json.schema": {
    "answer-is-null": when(JSON_ANSWER, setJson(["answer"], null)),
    "answer-missing": when(JSON_ANSWER, setJson(["answer"], undefined)),
  },
  "json.extra-fields": {
    "debug-field-in-answer": when(JSON_ANSWER, setJson(["debug"], { model: "internal" })),
  },
  "answer.utf8": {
    "stream-in-latin1": respell((text) => Buffer.from(text.replace(/[^\0-\xff]/gu, "?"), "latin1")),
  },
  "answer.text-intact": {
    "characters-split": editAnswerText((text) => text.replace("è", "\uFFFD\uFFFD")),
    "encoded-twice": inJsonText((text) => text.replace("è", "Ã¨")),
  },
  "answer.whole": {
    "reasoning-in-the-text": editAnswerText((text) => text && `<think>First the dose.</think>${text}`),
    "answer-starts-again": editAnswerText((text) => text.slice(0, 90) + text),
    "json-answer-cut": inJsonText(
      (text) => text && `${text}\n\nIn a patient who weighs less, do not give more than 1`,
    ),
    "cut-at-the-token-limit": when(
      { refused: false },
      mapFrames("finish", (it) =>
        it.status ? { ...it, status: "truncated" } : { ...it, finishReason: "length" },
      ),
    ),
  },
  "answer.lanes-alike": {
    "json-text-escaped-twice": inJsonText((text) => JSON.stringify(text).slice(1, -1)),
    "line-breaks-lost-in-streams": mapFrames("text-delta", (it) => ({
      ...it,
      delta: String(it.delta).replaceAll("\n", " "),
    })),
  },
  "answer.not-empty": {
    "streams-have-no-text": when({ ...STREAMED, refused: false }, dropFrames("text-delta")),
  },
  "answer.sources": {
    "nothing-retrieved": editAnswer(({ text }) => ({ references: [], text: text && "Rest." })),
  },
  "answer.formats": {
    "doi-as-link": mapReferences((it) => (it.doi ? { ...it, doi: `doi:${it.doi}` } : it)),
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
