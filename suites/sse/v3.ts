import { groupedBy } from "../../lib/basics/grouped.ts";
import { FRAME_TYPE, markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, badHeader, inFrame, unseen } from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";
import { DONE, type Frame } from "../../lib/model/runs/exchange.ts";
import { troubleOf } from "../../lib/wire/trouble.ts";
import { framedStreams, ofType, sentStreams, textAfter } from "../shared/subjects/answer.ts";
import { ANSWER_AND_REFUSAL } from "../shared/subjects/cases.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { ALL_STREAMS, endedStreams, expectEnding, frameBreaches, frameSchema } from "./framing.ts";
import { sdkObjection } from "./sdk-reader.ts";

const PROTOCOL = "x-vercel-ai-ui-message-stream";
const { must, should } = withUsual({ source: reference("v3", "response 200"), probes: ALL_STREAMS.v3 });

/** A breach at the first frame of each type that is stray. */
function strayTypes(
  frames: Frame[],
  isStray: (type: string) => boolean,
  what: (type: string) => Breach,
): Breach[] {
  return [...groupedBy(frames, ({ type = "" }) => type)].flatMap(([type, [first]]) =>
    isStray(type) ? { frame: first?.number, path: named(type), mark: FRAME_TYPE, ...what(type) } : [],
  );
}

export const v3Streams: Section = (context) => {
  const { v3, v2 } = context.contract;
  const v2Only = (type = ""): boolean => v2.frames.has(type) && !v3.frames.has(type);
  const isUnknown = (type: string): boolean => type !== DONE && !v2Only(type) && !frameSchema(v3, type);
  return [
    must("v3.stream.protocol-header", {
      statement: `A stream has ${PROTOCOL}: v1`,
      probes: ["v3.ask.plain", "v3.refusal.streamed"],
      over: sentStreams,
      cases: ANSWER_AND_REFUSAL,
      test: ({ headers: { [PROTOCOL]: value } }) =>
        value === "v1" ? undefined : badHeader(PROTOCOL, value, 'not "v1"'),
    }),

    must("v3.stream.done-last", {
      statement: "Every stream ends with exactly one complete data: [DONE]",
      over: endedStreams,
      cases: ANSWER_AND_REFUSAL,
      test: expectEnding,
    }),

    must("v3.stream.one-message", {
      statement: "A stream is one message: one finish, with no text after it",
      over: framedStreams,
      test({ frames, exchange }) {
        const [finish, second] = ofType(frames, "finish");
        if (second) return inFrame(second.number, "twice", "a second finish", FRAME_TYPE);
        const late = finish && textAfter(frames, finish);
        if (late) return inFrame(late.number, "out-of-order", "answer text follows finish", markAt("/delta"));
        if (finish || troubleOf(exchange) === "error-frame") return undefined;
        const [done] = ofType(frames, DONE);
        return done
          ? inFrame(done.number, "missing", "there is no finish before [DONE]")
          : unseen("no stream reached its end");
      },
    }),

    should("v3.stream.start-first", {
      statement: "A stream has one start, before any text or tool call",
      probes: ["v3.ask.plain", "v3.refusal.streamed"],
      over: framedStreams,
      test({ frames }) {
        const first = frames.find(({ type }) => !type?.startsWith("data-"));
        const [, second] = ofType(frames, "start");
        if (second) return inFrame(second.number, "twice", "a second start", FRAME_TYPE);
        return first?.type === "start"
          ? undefined
          : inFrame(first?.number, "missing", "no start frame comes before this frame");
      },
    }),

    must("v3.stream.tool-order", {
      statement: "A tool's output answers an earlier call's toolCallId",
      probes: ["v3.ask.tool.*"],
      over: framedStreams.where(
        ({ frames }) => frames.some(({ type }) => type?.startsWith("tool-output")),
        "no tool output was streamed",
      ),
      test({ frames }) {
        const called = new Set<unknown>();
        for (const { type = "", json: { toolCallId: id } = {}, number } of frames) {
          if (type.startsWith("tool-input")) called.add(id);
          if (!type.startsWith("tool-output") || id === undefined || called.has(id)) continue;
          const message = "its toolCallId does not match any earlier call";
          return { frame: number, message, mark: markAt("/toolCallId", { unsure: true }) };
        }
        return undefined;
      },
    }),

    must("v3.stream.no-v2-events", {
      statement: "A stream has none of the events that belong to v2 alone",
      source: reference("v3", "introduction"),
      over: framedStreams,
      test: ({ frames }) =>
        strayTypes(frames, v2Only, (type) => ({
          message: `${type} is a v2 event`,
          // The SDK lets a server name its own data parts, but a refusal has one documented form.
          soft: type.startsWith("data-") && type !== "data-stop",
        })),
    }),

    should("v3.stream.known-types", {
      statement: "Each frame has a type that the documents or the AI SDK know",
      over: framedStreams,
      test: ({ frames }) =>
        strayTypes(frames, isUnknown, (type) => ({ message: `${quoted(type)} is not a known type` })),
    }),

    should("v3.stream.extra-fields", {
      statement: "Frames have only the fields that the documents or the AI SDK give them",
      over: framedStreams,
      test({ frames }) {
        const own = frames.filter(({ type }) => !v2Only(type));
        return frameBreaches(v3, own, ["undocumented"]);
      },
    }),

    should("v3.stream.sdk-readable", {
      impact: "major",
      statement: "The AI SDK's own reader gets through a stream without throwing",
      over: framedStreams,
      test: ({ frames }) => sdkObjection(frames, v3),
    }),
  ];
};
