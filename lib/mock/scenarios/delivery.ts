// Legal ways to put the same answers on the wire.

import { editFrames, insertAfter, insertBefore } from "../edits/frames.ts";
import { setHeaders } from "../edits/replies.ts";
import { withSettings } from "../edits/requests.ts";
import { when } from "../edits/when.ts";
import {
  editPieces,
  editText,
  endWith,
  gzip,
  inStreams,
  joinPieces,
  pauseMidAnswer,
  renameHeaders,
  splitPieces,
} from "../edits/wire.ts";
import { DONE_FRAME } from "../render/reply.ts";
import { legal, type Scenario } from "./behaviour.ts";

const SPELLING: Partial<Scenario> = { warns: ["v3.stream.spelling", "v2.stream.spelling"] };

/** Inside the field name, inside the first wide character, and between the closing line ends. */
function awkwardCuts(bytes: Buffer): number[] {
  return [3, bytes.findIndex((byte) => byte > 0x7f) + 1, bytes.length - 1];
}

export const deliveryScenarios: Scenario[] = [
  legal("instant", "Answers take no time", [withSettings({ answerMs: 0 })]),
  legal("split-frames", "Frames are cut at awkward places, with real pauses", [
    inStreams(splitPieces(awkwardCuts, 4)),
  ]),
  legal("tiny-chunks", "Streams come seven bytes at a time", [
    inStreams(splitPieces((bytes) => Array.from({ length: bytes.length / 7 }, (_, at) => 7 * (at + 1)), 0)),
  ]),
  legal("joined-frames", "Several frames come in one write", [joinPieces(4)]),
  legal("heartbeats", "Comments come before and between frames", [
    editFrames((frames) => [":\n\n", ...frames.flatMap((frame) => [": keep-alive\n\n", frame])]),
  ]),
  legal("ids-and-retry", "Frames have id: lines, after a retry: line", [
    inStreams(editText((text, at) => `${at === 0 ? "retry: 3000\n\n" : ""}id: ${at}\n${text}`)),
  ]),
  legal("spare-blank-lines", "Frames have an extra blank line between them", [
    inStreams(editText((text) => `${text}\n`)),
  ]),
  legal("crlf", "Lines end in CRLF", inStreams(editText((text) => text.replaceAll("\n", "\r\n"))), SPELLING),
  legal(
    "other-spellings",
    "A byte order mark, event names, no space after data:, and data over two lines",
    inStreams(
      editText((text, at) => {
        const respelt = text.replace("data: {", "data:{\ndata:");
        return at === 0 ? `\uFEFF${respelt}` : `event: message\n${respelt}`;
      }),
    ),
    SPELLING,
  ),
  legal(
    "no-charset",
    "Streams name no charset, and carry unescaped UTF-8",
    inStreams(setHeaders({ "content-type": "text/event-stream" })),
    { warns: ["v2.stream.charset"] },
  ),
  legal(
    "escaped-json",
    "JSON escapes every slash and every character outside ASCII",
    [
      when(
        ({ reply }) => reply?.text === undefined,
        editText((text) =>
          text.replace(/[^\0-~]|(?<!\\)\//g, (it) => `\\u${it.charCodeAt(0).toString(16).padStart(4, "0")}`),
        ),
      ),
    ],
    { warns: ["v2.echo.spelling"] },
  ),
  legal("gzip", "Bodies are compressed when that is offered, and flushed", [gzip("flushed")]),
  legal("header-case", "Header names are in upper case, and media types have parameters", [
    when(
      ({ reply }) => reply?.json !== undefined,
      setHeaders({ "content-type": "Application/JSON; charset=UTF-8" }),
    ),
    renameHeaders((name) => name.toUpperCase()),
  ]),
  legal("gateway-headers", "Every response has a gateway's headers too", [
    setHeaders({ via: "1.1 edge", "x-request-id": "edge-1", vary: "Origin", "set-cookie": "lb=1" }),
  ]),
  legal("early-headers", "Headers come before the first frame or the JSON body", [
    editPieces((pieces) => (pieces.length > 0 ? [{ bytes: Buffer.of(), delayMs: 0 }, ...pieces] : pieces)),
  ]),
  legal("long-pause", "An answer pauses for a second and a half, then ends well", [pauseMidAnswer(1500)]),
  legal("socket-left-open", "The connection stays open after a stream's end", [inStreams(endWith("open"))]),
  legal("done-after-v2-finish", "v2 streams end in [DONE] too", [
    when({ api: "v2" }, insertAfter("finish", DONE_FRAME)),
  ]),
  legal(
    "new-frame-types",
    "Streams have frames of types that the documents do not list",
    [
      insertBefore("text-end", { type: "data-progress", data: { step: "writing" }, transient: true }),
      insertAfter("text-start", { type: "status-update", delta: "This is no answer text." }),
    ],
    { warns: ["v3.stream.known-types"] },
  ),
];
