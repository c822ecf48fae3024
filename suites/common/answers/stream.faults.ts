import { editAnswer, mapReferences } from "../../../lib/mock/edits/answers.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import {
  dropFrames,
  editFrames,
  insertAfter,
  insertBefore,
  mapFrames,
} from "../../../lib/mock/edits/frames.ts";
import { setJson } from "../../../lib/mock/edits/replies.ts";
import { all, JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { editPieces, editText, gzip, joinPieces, sendsStream } from "../../../lib/mock/edits/wire.ts";
import { isObject, type JsonObject } from "../../../lib/model/json.ts";
import type { SharedFaultTable } from "../fault-kit.ts";

const ANSWER = { route: "chat", status: 200 } as const;
/** Buffering can be seen only in an answer that takes over a second. */
const slow: Edit = { settings: (it) => ({ ...it, answerMs: Math.max(it.answerMs, 1200) }) };
const inStreams = (change: (text: string, index: number) => string | Buffer) =>
  when(sendsStream, editText(change));

export const pauseMidAnswer = (ms: number) =>
  when(
    sendsStream,
    editPieces((pieces) => pieces.map((piece, at) => (at === 5 ? { ...piece, delayMs: ms } : piece))),
  );

/** Faults of streams and answers that either API can have. */
export const streamFaults: SharedFaultTable = {
  "stream.framing": {
    "no-blank-line": inStreams((text, at) => (at === 4 ? text.slice(0, -1) : text)),
    "error-inside-a-frame": insertBefore("text-end", 'data: {"type":"text-de{"error":"upstream failed"}\n\n'),
    "html-after-200": insertAfter("text-end", "<html><body>Bad gateway</body></html>\n\n"),
    "frame-without-type": insertAfter("text-start", { delta: "x" }),
    "frame-without-prefix": when({ refused: true }, insertBefore("finish", '{"type":"data-note"}\n\n')),
  },
  "stream.spelling": {
    "crlf-line-ends": inStreams((text) => text.replaceAll("\n", "\r\n")),
    "no-space-after-data": inStreams((text) => text.replace("data: ", "data:")),
    "event-names": inStreams((text) => `event: message\n${text}`),
    "byte-order-mark": inStreams((text, at) => (at === 0 ? `\uFEFF${text}` : text)),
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
    "answer-is-null": when({ ...ANSWER, ...JSON_LANE }, setJson(["answer"], null)),
    "answer-missing": when({ ...ANSWER, ...JSON_LANE }, setJson(["answer"], undefined)),
  },
  "json.extra-fields": {
    "debug-field-in-answer": when({ ...ANSWER, ...JSON_LANE }, setJson(["debug"], { model: "internal" })),
  },
  "answer.utf8": {
    "stream-in-latin1": inStreams((text) => Buffer.from(text.replace(/[^\0-\xff]/gu, "?"), "latin1")),
  },
  "answer.text-intact": {
    "characters-split": editAnswer(({ text }) => ({ text: text.replace("è", "\uFFFD\uFFFD") })),
    "encoded-twice": when(
      JSON_LANE,
      editAnswer(({ text }) => ({ text: text.replace("è", "Ã¨") })),
    ),
  },
  "answer.whole": {
    "reasoning-in-the-text": editAnswer(({ text }) => ({
      text: text && `<think>First the dose.</think>${text}`,
    })),
    "answer-starts-again": editAnswer(({ text }) => ({ text: text.slice(0, 90) + text })),
    "json-answer-cut": when(
      JSON_LANE,
      editAnswer(({ text }) => ({
        text: text && `${text}\n\nIn a patient who weighs less, do not give more than 1`,
      })),
    ),
    "cut-at-the-token-limit": when(
      { refused: false },
      mapFrames("finish", (it) =>
        it.status ? { ...it, status: "truncated" } : { ...it, finishReason: "length" },
      ),
    ),
  },
  "answer.lanes-alike": {
    "json-text-escaped-twice": when(
      JSON_LANE,
      editAnswer(({ text }) => ({ text: JSON.stringify(text).slice(1, -1) })),
    ),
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
      return frames.map((frame) => (isObject(frame) && frame.type === "text-delta" ? grown(frame) : frame));
    }),
    "deltas-sent-twice": mapFrames("text-delta", (frame) => [frame, frame]),
    "character-split-between-deltas": mapFrames("text-delta", (frame) =>
      String(frame.delta)
        .split(/(?<=\ud83e)/)
        .map((delta) => ({ ...frame, delta, sequence: undefined })),
    ),
  },
};
