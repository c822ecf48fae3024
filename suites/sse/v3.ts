import { groupedBy } from "../../lib/basics/grouped.ts";
import { FRAME_TYPE } from "../../lib/model/checks/mark.ts";
import { type Breach, badHeader } from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";
import { DONE, type Frame } from "../../lib/model/runs/exchange.ts";
import { framedStreams, sentStreams } from "../shared/subjects/answer.ts";
import { ANSWER_AND_REFUSAL } from "../shared/subjects/cases.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { ALL_STREAMS, frameBreaches, frameSchema } from "./framing.ts";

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

    must("v3.stream.no-v2-events", {
      statement: "A stream has none of the events that belong to v2 alone",
      source: reference("v3", "introduction"),
      over: framedStreams,
      test: ({ frames }) =>
        strayTypes(frames, v2Only, (type) => ({
          message: `the v3 stream has a ${type} frame, which belongs to v2`,
          // The SDK lets a server name its own data parts, but a refusal has one documented form.
          soft: type.startsWith("data-") && type !== "data-stop",
        })),
    }),

    should("v3.stream.known-types", {
      statement: "Each frame has a type that the documents or the AI SDK know",
      over: framedStreams,
      test: ({ frames }) =>
        strayTypes(frames, isUnknown, (type) => ({
          message: `the frame's type ${quoted(type)} is in neither Vera's documents nor the AI SDK`,
        })),
    }),

    should("v3.stream.extra-fields", {
      statement: "Frames have only the fields that the documents or the AI SDK give them",
      over: framedStreams,
      test({ frames }) {
        const own = frames.filter(({ type }) => !v2Only(type));
        return frameBreaches(v3, own, ["undocumented"]);
      },
    }),
  ];
};
