import { check } from "../../../lib/model/check.ts";
import { DONE, type Frame } from "../../../lib/model/exchange.ts";
import type { Glob, ProbeId } from "../../../lib/model/ids.ts";
import { FRAME_TYPE, markAt } from "../../../lib/model/mark.ts";
import { requiredAt, unseen } from "../../../lib/model/outcome.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { troubleOf } from "../../../lib/wire/trouble.ts";
import { deliveryChecks } from "../../common/answers/delivery.ts";
import {
  endedStreams,
  expectEnding,
  frameBreaches,
  frameSchema,
  streamChecks,
} from "../../common/answers/stream.ts";
import { reference } from "../../common/sources.ts";
import { framingFault, ofType, sentStreams, streams, textAfter } from "../../subjects/answer.ts";
import { ANSWER_AND_REFUSAL } from "../../subjects/cases.ts";
import { excerpt } from "../../subjects/reply.ts";
import { sdkObjection } from "./sdk-reader.ts";

const PROTOCOL = "x-vercel-ai-ui-message-stream";
const source = reference("v3", "response 200");
const probes: Glob<ProbeId>[] = ["v3.ask.*", "v3.refusal.streamed"];
const usual = { source, probes };
const readable = streams.where(
  ({ frames, stream }) => frames.length > 0 && !framingFault(stream),
  "no stream was well framed",
);

function firstOfEachType(frames: Frame[]): Frame[] {
  const firsts = new Map<string | undefined, Frame>();
  for (const frame of frames) if (!firsts.has(frame.type)) firsts.set(frame.type, frame);
  return [...firsts.values()];
}

export const stream: Topic = (context) => {
  const { v3, v2 } = context.contract;
  const v2Only = (type = ""): boolean => v2.frames.has(type) && !v3.frames.has(type);
  return {
    checks: [
      check({
        id: "v3.stream.protocol-header",
        level: "MUST",
        statement: `A stream has ${PROTOCOL}: v1`,
        source,
        probes: ["v3.ask.plain", "v3.refusal.streamed"],
        over: sentStreams,
        cases: ANSWER_AND_REFUSAL,
        test({ headers: { [PROTOCOL]: value } }) {
          if (value === "v1") return undefined;
          return requiredAt(PROTOCOL, `is ${value === undefined ? "missing" : excerpt(value)}`);
        },
      }),

      ...streamChecks("v3", context, probes),

      check({
        id: "v3.stream.done-last",
        level: "MUST",
        statement: "Every stream ends with exactly one complete data: [DONE]",
        ...usual,
        over: endedStreams,
        cases: ANSWER_AND_REFUSAL,
        test: ({ exchange, stream }, evidence) => expectEnding(exchange, stream, evidence),
      }),

      check({
        id: "v3.stream.one-message",
        level: "MUST",
        statement: "A stream is one message: one finish, with no text after it",
        ...usual,
        over: readable,
        test({ frames, exchange }) {
          const [finish, second] = ofType(frames, "finish");
          if (second) return { frame: second.number, message: "a second finish", mark: FRAME_TYPE };
          const late = finish && textAfter(frames, finish);
          if (late)
            return { frame: late.number, message: "answer text follows finish", mark: markAt("/delta") };
          if (finish || troubleOf(exchange) === "error-frame") return undefined;
          const [done] = ofType(frames, DONE);
          return done
            ? { frame: done.number, message: "there is no finish before [DONE]" }
            : unseen("no stream reached its end");
        },
      }),

      check({
        id: "v3.stream.start-first",
        level: "SHOULD",
        statement: "A stream has one start, before any text or tool call",
        source,
        probes: ["v3.ask.plain", "v3.refusal.streamed"],
        over: readable,
        test({ frames }) {
          const first = frames.find(({ type }) => !type?.startsWith("data-"));
          const [, second] = ofType(frames, "start");
          if (second) return { frame: second.number, message: "a second start", mark: FRAME_TYPE };
          return first?.type === "start"
            ? undefined
            : { frame: first?.number, message: "no start frame comes before this frame" };
        },
      }),

      check({
        id: "v3.stream.tool-order",
        level: "MUST",
        statement: "A tool's output answers an earlier call's toolCallId",
        source,
        probes: ["v3.ask.tool.*"],
        over: readable.where(
          ({ frames }) => frames.some(({ type }) => type?.startsWith("tool-output")),
          "no tool output was streamed",
        ),
        test({ frames }) {
          const called = new Set<unknown>();
          for (const { type = "", json, number } of frames) {
            if (type.startsWith("tool-input")) called.add(json?.toolCallId);
            else if (
              type.startsWith("tool-output") &&
              json?.toolCallId !== undefined &&
              !called.has(json.toolCallId)
            ) {
              return {
                frame: number,
                message: "its toolCallId does not match any earlier call",
                mark: markAt("/toolCallId", { unsure: true }),
              };
            }
          }
          return undefined;
        },
      }),

      check({
        id: "v3.stream.no-v2-events",
        level: "MUST",
        statement: "A stream has none of the events that belong to v2 alone",
        source: reference("v3", "introduction"),
        probes,
        over: readable,
        test: ({ frames }) =>
          firstOfEachType(frames)
            .filter(({ type }) => v2Only(type))
            .map(({ type, number }) => ({
              frame: number,
              path: type,
              mark: FRAME_TYPE,
              message: `${type} is a v2 event`,
              // The SDK lets a server name its own data parts, but a refusal has one documented form.
              soft: type?.startsWith("data-") && type !== "data-stop",
            })),
      }),

      check({
        id: "v3.stream.known-types",
        level: "SHOULD",
        statement: "Each frame has a type that the documents or the AI SDK know",
        ...usual,
        over: readable,
        test: ({ frames }) =>
          firstOfEachType(frames)
            .filter(({ type = "" }) => type !== DONE && !v2Only(type) && !frameSchema(v3, type))
            .map(({ type = "", number }) => ({
              frame: number,
              path: type,
              mark: FRAME_TYPE,
              message: `${excerpt(type)} is not a known type`,
            })),
      }),

      check({
        id: "v3.stream.extra-fields",
        level: "SHOULD",
        statement: "Frames have only the fields that the documents or the AI SDK give them",
        ...usual,
        over: readable,
        test: ({ stream }) =>
          frameBreaches(
            v3,
            stream.frames.filter(({ type }) => !v2Only(type)),
            ["undocumented"],
          ),
      }),

      check({
        id: "v3.stream.sdk-readable",
        level: "SHOULD",
        impact: "major",
        statement: "The AI SDK's own reader gets through a stream without throwing",
        ...usual,
        over: readable,
        test: ({ frames }) => sdkObjection(frames, v3),
      }),

      ...deliveryChecks("v3", context, "v3.ask.tool.*"),
    ],
  };
};
