import { ACCOUNTS } from "../../../lib/mock/route/accounts.ts";
import type { Api } from "../../../lib/model/terms.ts";
import {
  all,
  cutAfter,
  dropFrames,
  editAnswer,
  editPieces,
  editText,
  type FaultTable,
  gzip,
  insertAfter,
  insertBefore,
  isStream,
  JSON_LANE,
  joinPieces,
  mapFrames,
  STREAMED,
  setJson,
  when,
  withSettings,
} from "../fault-kit.ts";

const ANSWER = { route: "chat", status: 200 } as const;
const slow = withSettings({ answerMs: 1200 });
const inStreams = (change: (text: string, index: number) => string | Buffer) =>
  when(isStream, editText(change));

export const pauseMidAnswer = (ms: number) =>
  when(
    isStream,
    editPieces((pieces) => pieces.map((piece, at) => (at === 5 ? { ...piece, delayMs: ms } : piece))),
  );

/** Faults of streams, answers and reconnecting that either API can have. */
export const streamFaults = (api: Api): FaultTable => ({
  [`${api}.stream.framing`]: {
    "no-blank-line": inStreams((text, at) => (at === 4 ? text.slice(0, -1) : text)),
    "error-inside-a-frame": insertBefore("text-end", 'data: {"type":"text-de{"error":"upstream failed"}\n\n'),
    "html-after-200": insertAfter("text-end", "<html><body>Bad gateway</body></html>\n\n"),
    "frame-without-type": insertAfter("text-start", { delta: "x" }),
    "frame-without-prefix": when({ refused: true }, insertBefore("finish", '{"type":"data-note"}\n\n')),
  },
  [`${api}.stream.spelling`]: {
    "crlf-line-ends": inStreams((text) => text.replaceAll("\n", "\r\n")),
    "no-space-after-data": inStreams((text) => text.replace("data: ", "data:")),
    "event-names": inStreams((text) => `event: message\n${text}`),
    "byte-order-mark": inStreams((text, at) => (at === 0 ? `\uFEFF${text}` : text)),
  },
  [`${api}.stream.frame-fields`]: {
    "delta-renamed": mapFrames("text-delta", ({ delta, ...frame }) => ({ ...frame, textDelta: delta })),
  },
  [`${api}.stream.text-blocks`]: {
    "no-text-start": dropFrames("text-start"),
  },
  [`${api}.stream.live`]: {
    buffered: all(slow, when({ route: "chat" }, joinPieces())),
    "buffered-by-gzip": all(slow, gzip("buffered")),
  },
  [`${api}.stream.no-long-silence`]: {
    "silent-for-a-second": { ...pauseMidAnswer(1000), options: { idleTimeout: 1 } },
  },
  [`${api}.json.schema`]: {
    "answer-is-null": when({ ...ANSWER, ...JSON_LANE }, setJson(["answer"], null)),
    "answer-missing": when({ ...ANSWER, ...JSON_LANE }, setJson(["answer"], undefined)),
  },
  [`${api}.json.extra-fields`]: {
    "debug-field-in-answer": when({ ...ANSWER, ...JSON_LANE }, setJson(["debug"], { model: "internal" })),
  },
  [`${api}.answer.utf8`]: {
    "stream-in-latin1": inStreams((text) => Buffer.from(text.replace(/[^\0-\xff]/gu, "?"), "latin1")),
  },
  [`${api}.answer.text-intact`]: {
    "characters-split": editAnswer(({ text }) => ({ text: text.replace("è", "\uFFFD\uFFFD") })),
    "encoded-twice": when(
      JSON_LANE,
      editAnswer(({ text }) => ({ text: text.replace("è", "Ã¨") })),
    ),
  },
  [`${api}.answer.not-empty`]: {
    "streams-have-no-text": when({ ...STREAMED, refused: false }, dropFrames("text-delta")),
  },
  [`${api}.resume.stream`]: {
    "resume-not-found": when(
      { route: "resume", role: "main" },
      { intercept: () => ({ status: 404, headers: {} }) },
    ),
    "resume-ends-early": all(withSettings({ answerMs: 300 }), when({ route: "resume" }, cutAfter(-2, "end"))),
  },
  [`${api}.resume.private`]: {
    "resume-without-key": all(
      withSettings({ answerMs: 300 }),
      when({ route: "resume" }, { account: (account) => account ?? ACCOUNTS.main }),
    ),
    "resume-by-other-partner": all(
      withSettings({ answerMs: 300 }),
      when({ route: "resume" }, withSettings({ isolateThreads: false })),
    ),
  },
});
