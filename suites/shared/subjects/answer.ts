// Reads an exchange as an answer, in the same form for both APIs and both lanes.

import { dig, isObject, type Json, type JsonObject } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import { API, hasEnding } from "../../../lib/model/api/apis.ts";
import type { Lane } from "../../../lib/model/api/terms.ts";
import { type Subject, Subjects } from "../../../lib/model/checks/check.ts";
import { markAt, RAW_TEXT, STATUS } from "../../../lib/model/checks/mark.ts";
import type { Outcome } from "../../../lib/model/checks/outcome.ts";
import { type Breach, inFrame } from "../../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../../lib/model/checks/quote.ts";
import { type Exchange, type Frame, isPaid } from "../../../lib/model/runs/exchange.ts";
import {
  answerText,
  deltasIn,
  laneOf,
  responseJson,
  standingFrames,
  stopCode,
  stopFrameOf,
  streamOf,
} from "../../../lib/wire/read.ts";
import type { Stream } from "../../../lib/wire/sse.ts";
import { troubleOf } from "../../../lib/wire/trouble.ts";
import { type Reply, replyOf, statusOf, turnedAway } from "./reply.ts";

/** An answer of either API, read the same way in both lanes. */
export interface Answer extends Reply {
  /** The lane that it came in. */
  lane: Lane;
  stream?: Stream;
  /** Empty in the JSON lane. */
  frames: Frame[];
  /** The frames that no `reset-step` took back. The answer's text, calls and references are read from these. */
  standing: Frame[];
  /** The body in the JSON lane. */
  json?: JsonObject;
  text: string;
  /** It can be read to its end, so what it lacks was really left out. */
  whole: boolean;
  /** The frame that declines the question. */
  stop?: Frame;
}

/** One value in an answer, and where it is. */
export interface Part extends Subject {
  answer: Answer;
  value: Json | undefined;
  /** A JSON Pointer into the frame or the body, which is the same from run to run. */
  path: string;
  /** The exact pointer, where `path` leaves out a position or an id. */
  pointer?: string;
}

export function partOf(answer: Answer, value: Json | undefined, path: string, frame?: Frame): Part {
  return { exchange: answer.exchange, lane: answer.lane, frame: frame?.number, answer, value, path };
}

export function memberOf(part: Part, name: string): Part {
  const { value, path, pointer = path } = part;
  return { ...part, value: dig(value, name), path: `${path}/${name}`, pointer: `${pointer}/${name}` };
}

/**
 * The first thing in a stream that cannot be read as a frame. A frame cut off by the end of the body is left to the
 * check on endings. A stream that was `saved` as a file may have been through an editor.
 */
export function framingFault(
  { frames, stray, joined, unfinished }: Stream,
  saved = false,
): Breach | undefined {
  const doubt = (text: string): string =>
    saved && /\s$/.test(text) ? " (unless an editor added the white space)" : "";
  const shown = (text: string): string => quoted(text) + doubt(text);
  const bad = frames.find(({ type }) => type === undefined);
  if (joined && joined.frame <= Math.min(bad?.number ?? Infinity, stray?.frame ?? Infinity)) {
    const message = `no blank line follows the frame, so a client reads it and the next frame as one${doubt(joined.text)}`;
    return { mistake: "missing", path: "blank line", frame: joined.frame, message };
  }
  const loose =
    stray ?? (unfinished && !"data:".startsWith(unfinished.text.slice(0, 5)) ? unfinished : undefined);
  if (loose && (!bad || loose.frame < bad.number))
    return inFrame(loose.frame, "unexpected", `the stream has a line that is not SSE: ${shown(loose.text)}`, {
      in: "stray",
    });
  if (!bad) return undefined;
  return bad.json
    ? inFrame(
        bad.number,
        "missing",
        `the frame has no "type" that is a string: ${shown(bad.data)}`,
        markAt("/type", { required: true }),
      )
    : inFrame(
        bad.number,
        "malformed",
        `the frame's data is not one JSON object: ${shown(bad.data)}`,
        RAW_TEXT,
      );
}

export function answerOf(exchange: Exchange): Answer | undefined {
  return isPaid(exchange) ? readAnswer(exchange) : undefined;
}

/** What a reconnect gave, read as an answer. */
export function replayOf(exchange: Exchange): Answer | undefined {
  return exchange.operation === "resume" && streamOf(exchange) ? readAnswer(exchange) : undefined;
}

const textOf = (deltas: (Json | undefined)[]): string =>
  deltas.filter((delta) => typeof delta === "string").join("");

const readAnswer = memoize((exchange: Exchange): Answer | undefined => {
  const reply = replyOf(exchange);
  if (!reply) return undefined;
  const arrived = exchange.ending.kind === "complete" && !troubleOf(exchange);
  const stream = streamOf(exchange);
  if (!stream) {
    const body = responseJson(exchange);
    const json = isObject(body) ? body : undefined;
    const whole = arrived && typeof json?.answer === "string";
    return { ...reply, lane: "json", frames: [], standing: [], json, text: answerText(exchange), whole };
  }

  const { frames } = stream;
  const standing = standingFrames(exchange);
  const deltas = deltasIn(standing);
  const ended = hasEnding(exchange.api, frames);
  return {
    ...reply,
    lane: "streamed",
    stream,
    frames,
    standing,
    text: textOf(deltas),
    whole: arrived && ended && !framingFault(stream) && deltas.every((delta) => typeof delta === "string"),
    stop: stopFrameOf(exchange),
  };
});

/** The answer with all that was taken back, since a leak that was sent is still a leak. */
export const asSent = memoize((answer: Answer): Answer => {
  const { frames, standing } = answer;
  return standing.length === frames.length
    ? answer
    : { ...answer, standing: frames, text: textOf(deltasIn(frames)) };
});

/** The breach of a valid question that got an error, or in a stream a stop frame for its length. */
export function notAccepted(reply: Reply): Breach {
  const got = reply.ok ? "data-stop question_too_long" : statusOf(reply);
  const mark = reply.ok ? undefined : STATUS;
  return {
    mistake: "rejected",
    lane: laneOf(reply.exchange),
    mark,
    got,
    message: `the server rejected a valid request with ${got}`,
  };
}

export function ofType(frames: Frame[], type: string): Frame[] {
  return frames.filter((frame) => frame.type === type);
}

/** Every answer of which some of the body was read. */
export const answers = new Subjects("answer", "no answer was read", (evidence) =>
  evidence.flatMap((exchange) => {
    const unread = exchange.ending.kind === "hung-up" && exchange.response?.body.length === 0;
    return unread ? [] : (answerOf(exchange) ?? []);
  }),
);

/** Answers and the streams that reconnects gave, as they were sent. Checks for leaks need both. */
export const answersAndReplays = new Subjects(answers.noun, answers.none, (evidence) =>
  [...answers.in(evidence), ...evidence.flatMap((exchange) => replayOf(exchange) ?? [])].map(asSent),
);

/** The answers that came whole and were not declined. */
export const realAnswers = answers.where(({ whole, stop }) => whole && !stop, "no complete answer came");

export const jsonAnswers = answers.where(
  ({ lane, exchange }) => lane === "json" && exchange.ending.kind === "complete",
  "no answer came as JSON",
);

export type Streamed = Answer & { stream: Stream };

export const streams = answers.each("stream", "no answer was streamed", (answer): Streamed[] =>
  answer.stream ? [{ ...answer, stream: answer.stream }] : [],
);

/** The streams that came with their request, headers and times. */
export const sentStreams = streams.where(
  ({ exchange }) => !exchange.bodyOnly,
  "no stream came with its headers",
);

export const framedStreams = streams.where(
  ({ frames, stream }) => frames.length > 0 && !framingFault(stream),
  "no stream could be split into frames",
);

export const wholeStreams = streams.where(({ whole }) => whole, "no complete stream came");

/** How a stream stopped short, naming the last frame seen. */
export function describeShortEnd(
  { ending, response, api, bodyOnly }: Exchange,
  { frames, unfinished }: Stream,
): string {
  const last = frames.at(-1);
  const after = last
    ? `after frame ${last.number} (${last.type ? named(last.type) : "no type"})`
    : "before any frame";
  const silence = (ending.at - (response?.chunks.at(-1)?.at ?? response?.at ?? 0)) / 1000;
  const cut = `the connection was cut${silence >= 1 ? ` after ${silence.toFixed(1)} s of silence,` : ""}`;
  const how = { cut, garbled: "the body stopped decompressing" }[ending.kind as string] ?? "the stream ended";
  const doubt = bodyOnly ? " (unless an editor trimmed the file)" : "";
  const open = unfinished
    ? `; the last frame, ${quoted(unfinished.text)}, has no closing blank line${doubt}`
    : "";
  return `${how} ${after}, with no ${API[api].terminal}${open}`;
}

/** Holds when a stream's stop frame has the code. v3's has none. */
export function expectStop(
  reply: Reply,
  code: string,
  otherwise: (answer: Answer | undefined) => Outcome,
): Outcome {
  if (!reply.ok) return turnedAway(reply, "a 200 with a stop frame");
  const answer = answerOf(reply.exchange);
  if (!answer?.stop) return otherwise(answer);
  if (!API[reply.exchange.api].stop.hasCode || stopCode(reply.exchange) === code) return undefined;
  return inFrame(
    answer.stop.number,
    "wrong-code",
    `the stop frame's data.code is not ${code}`,
    markAt("/data/code", { required: true }),
  );
}
