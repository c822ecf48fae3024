import { groupedBy } from "../../lib/basics/grouped.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import type { Operation } from "../../lib/contract/contract.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import type { Problem } from "../../lib/contract/validate.ts";
import { API, isTerminal } from "../../lib/model/api/apis.ts";
import type { Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import { FRAME_TYPE, RAW_TEXT } from "../../lib/model/checks/mark.ts";
import {
  type Breach,
  inFrame,
  type MistakeKind,
  type Outcome,
  unseen,
} from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";
import type { Exchange, Frame } from "../../lib/model/runs/exchange.ts";
import type { Stream } from "../../lib/wire/sse.ts";
import { COURSES, courseOf } from "../../lib/wire/trouble.ts";
import {
  describeShortEnd,
  framedStreams,
  framingFault,
  type Streamed,
  streams,
  wholeStreams,
} from "../shared/subjects/answer.ts";
import { breachesOf } from "../shared/subjects/reply.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { deltaCheck } from "./deltas.ts";

/** The streams that the server ended, cleanly or not. */
export const endedStreams = streams.where(
  ({ exchange }) => ["complete", "cut", "garbled"].includes(exchange.ending.kind),
  "no stream was read to its end",
);

export function frameSchema({ frames }: Operation, type: string): Schema | undefined {
  return frames.get(type) ?? (type.startsWith("data-") ? frames.get("data-*") : undefined);
}

const withType = memoize(
  (schema: Schema): Schema =>
    schema.properties ? { ...schema, properties: { type: {}, ...schema.properties } } : schema,
);

/** Problems of the known frames, the first at each path of each type. */
export function frameBreaches(operation: Operation, frames: Frame[], kinds: Problem["kind"][]): Breach[] {
  const found = frames.flatMap(({ type = "", json, number }) => {
    const schema = frameSchema(operation, type);
    return (schema ? breachesOf(withType(schema), json, kinds) : []).map((it) => ({
      ...it,
      frame: number,
      path: `${named(type)} ${it.path}`,
      message: `in ${named(type)}, ${it.message}`,
    }));
  });
  return [...groupedBy(found, ({ path }) => path).values()].flatMap(([first]) => first ?? []);
}

/** Why a stream lacks its terminal frame: that was never closed, the connection broke, or it was not sent. */
function shortEnd({ api, ending }: Exchange, { unfinished }: Stream): MistakeKind {
  if (ending.kind !== "complete") return "cut";
  return unfinished?.text.includes(API[api].terminal) ? "malformed" : "missing";
}

/** Holds when the API's terminal frame came, once, and last. */
export function expectEnding({ exchange, stream }: Streamed, evidence: Evidence): Outcome {
  const terminal = stream.frames.find((frame) => isTerminal(exchange.api, frame));
  if (!terminal) {
    if (framingFault(stream)) return unseen("the stream's framing was broken before its end");
    const course = exchange.ending.kind === "cut" ? courseOf(exchange, evidence) : undefined;
    const message = describeShortEnd(exchange, stream) + (course ? `; ${COURSES[course]}` : "");
    const got = stream.frames.at(-1);

    return {
      mistake: course && course !== "lasting" ? "transient" : shortEnd(exchange, stream),
      message,
      mark: { in: "ending" },
      frame: got?.number,
      expected: `${API[exchange.api].terminal} last`,
      got: got?.type ? named(got.type) : "nothing",
    };
  }
  const { afterTerminal } = API[exchange.api];
  const late = stream.frames.slice(terminal.number).find(({ type = "" }) => !afterTerminal.includes(type));
  if (late)
    return inFrame(
      late.number,
      late.type === terminal.type ? "twice" : "out-of-order",
      `${late.type ? named(late.type) : "a frame"} comes after ${terminal.type}`,
      late.json ? FRAME_TYPE : RAW_TEXT,
    );
  const { unfinished } = stream;
  if (!unfinished || afterTerminal.some((type) => unfinished.text.includes(type))) return undefined;
  return inFrame(
    unfinished.frame,
    "unexpected",
    `${quoted(unfinished.text)} comes after ${terminal.type}`,
    stream.stray ? undefined : { in: "stray" },
  );
}

/** The probes that bring every kind of frame and turn. */
export const ALL_STREAMS: Record<Api, Glob<ProbeId>[]> = {
  v3: ["v3.ask.*", "v3.refusal.streamed"],
  v2: ["v2.ask.*", "v2.refusal.streamed", "v2.limits.too-long-streamed"],
};

export const framing: Section = ({ contract }, api) => {
  const paired = API[api].pairsText;
  const { must, should } = withUsual({ source: reference(api, "response 200"), probes: ALL_STREAMS[api] });
  return [
    must(`${api}.stream.framing`, {
      statement: "Each frame is one JSON object with a string type, closed by a blank line",
      over: streams,
      test({ stream, exchange }) {
        // What is unfinished in a stream that the suite itself ended is no fault.
        const ours = exchange.ending.kind === "limit" || exchange.ending.kind === "hung-up";
        const fault = framingFault(ours ? { ...stream, unfinished: undefined } : stream, exchange.bodyOnly);
        if (stream.tooDeep || (!fault && stream.frames.length === 0)) return unseen("no frame could be read");
        return fault;
      },
    }),

    should(`${api}.stream.spelling`, {
      statement: "Frames use the documented spelling of SSE, which Vera's sample clients rely on",
      probes: [`${api}.ask.plain*`],
      over: framedStreams,
      test({ stream, exchange }) {
        const doubt = exchange.bodyOnly ? " (unless an editor saved the file so)" : "";
        return stream.dialects.map(({ frame, text }) => ({
          frame,
          path: text,
          message: `it uses ${text}${doubt}`,
        }));
      },
    }),

    must(`${api}.stream.frame-fields`, {
      statement: "Frames of a known type have their fields",
      over: streams.where(({ frames }) => frames.length > 0),
      test: ({ frames }) => frameBreaches(contract[api], frames, ["invalid", "forbidden"]),
    }),

    // v3's own example has no text-start, though the AI SDK's client refuses that.
    (paired ? must : should)(`${api}.stream.text-blocks`, {
      statement: `Text deltas come ${paired ? "between their text-start and text-end" : "after their text-start"}`,
      probes: [`${api}.ask.plain*`],
      over: wholeStreams.where(({ text }) => text, "no whole stream had text"),
      test({ frames, stop }) {
        const open = new Set<unknown>();
        for (const { type, json, number } of frames) {
          // v2 documents no id on text-start and text-end; one without stands for any.
          const id = json?.id === undefined ? [...open][0] : open.has(undefined) ? undefined : json.id;
          if (type === "text-start") open.add(json?.id);
          else if (type !== "text-delta" && type !== "text-end") continue;
          else if (!open.has(id))
            return {
              mistake: "missing",
              path: "text-start",
              frame: number,
              message: `${type} has no open text-start`,
            };
          else if (type === "text-end") open.delete(id);
        }
        return paired && open.size > 0 && !stop
          ? { mistake: "missing", path: "text-end", message: "a text-start has no text-end" }
          : undefined;
      },
    }),

    deltaCheck(api),
  ];
};
