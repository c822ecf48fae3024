// A check for each rule in the overlay's table of frame order.

import type { OrderRule } from "../../lib/contract/grammar.ts";
import { API, hasEnding, isTerminal } from "../../lib/model/api/apis.ts";
import type { CheckId } from "../../lib/model/api/ids.ts";
import { type Case, type Evidence, type Judging, Subjects } from "../../lib/model/checks/check.ts";
import { type Breach, inFrame, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import { named, quoted } from "../../lib/model/checks/quote.ts";
import { COURSES, courseOf, troubleOf } from "../../lib/wire/trouble.ts";
import {
  describeShortEnd,
  framedStreams,
  framingFault,
  replayOf,
  type Streamed,
  streams,
} from "../shared/subjects/answer.ts";
import { ANSWER_AND_REFUSAL } from "../shared/subjects/cases.ts";
import { disorder } from "../shared/subjects/order.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { ALL_STREAMS } from "./framing.ts";
import { sdkObjections } from "./sdk-fields.ts";

/** The streams, and the reconnects that delivered their answer's end. */
const streamsAndReplays = new Subjects(streams.noun, streams.none, (evidence): Streamed[] => [
  ...streams.in(evidence),
  ...evidence.flatMap((exchange) => {
    const replay = exchange.intent.purpose === "resume" ? replayOf(exchange) : undefined;
    const hasFinish = replay?.frames.some(({ type }) => type === "finish");
    return replay?.stream && hasFinish ? [{ ...replay, stream: replay.stream }] : [];
  }),
]);

const RECONNECT: Case<Streamed> = { name: "a reconnect", is: (it) => it.exchange.request.method === "GET" };

/** Why a stream lacks its last frame: that was never closed, the connection broke, or it was not sent. */
function shortEnd({ exchange, stream }: Streamed, evidence: Evidence): Breach {
  const { terminal } = API[exchange.api];
  const course = exchange.ending.kind === "cut" ? courseOf(exchange, evidence) : undefined;
  const unsent = stream.unfinished?.text.includes(terminal) ? "malformed" : "missing";
  const lasting = exchange.ending.kind === "complete" ? unsent : "cut";
  const got = stream.frames.at(-1);
  return {
    mistake: course && course !== "lasting" ? "transient" : lasting,
    message: describeShortEnd(exchange, stream) + (course ? `; ${COURSES[course]}` : ""),
    mark: { in: "ending" },
    frame: got?.number,
    expected: `${terminal} last`,
    got: got?.type ? named(got.type) : "nothing",
  };
}

/** The rule on the last frame also speaks of what is no frame: how the body ended, and any bytes that are left over. */
function onEnding(rule: OrderRule): Judging<Streamed> {
  const { type, always, except = [] } = rule.frame ?? {};
  return {
    over: (always ? streamsAndReplays : streams).where(
      ({ exchange }) =>
        ["complete", "cut", "garbled"].includes(exchange.ending.kind) &&
        (always || troubleOf(exchange) !== "error-frame"),
      "no stream was read to its end",
    ),
    cases: [...ANSWER_AND_REFUSAL, ...(always ? [RECONNECT] : [])],
    test(answer, evidence): Outcome {
      const { exchange, stream, frames } = answer;
      if (!frames.some((frame) => isTerminal(exchange.api, frame)))
        return framingFault(stream)
          ? unseen("the stream's framing was broken before its end")
          : shortEnd(answer, evidence);
      const { unfinished, stray } = stream;
      const found = disorder(rule, answer);
      if (found.length > 0 || !unfinished || except.some((it) => unfinished.text.includes(it))) return found;
      const message = `the stream goes on after ${type}, with ${quoted(unfinished.text)}`;
      return inFrame(unfinished.frame, "unexpected", message, stray ? undefined : { in: "stray" });
    },
  };
}

/** A stream tries a rule if it has a frame that the rule is about, or has ended without one that it owes. */
function onFrames(rule: OrderRule, further?: (answer: Streamed) => Breach[]): Judging<Streamed> {
  const { frame, parts = [] } = rule;
  const types = frame ? [frame.type] : parts.flatMap(({ inside, close = [] }) => inside.concat(close));
  const tries = ({ frames, exchange }: Streamed): boolean =>
    further !== undefined ||
    frame?.place === "first" ||
    frames.some(({ type = "" }) => types.includes(type)) ||
    (frame !== undefined && hasEnding(exchange.api, frames));
  const test = (answer: Streamed): Breach[] => [...disorder(rule, answer), ...(further?.(answer) ?? [])];
  return {
    over: framedStreams.where(
      (answer) => tries(answer) || test(answer).length > 0,
      frame ? "no stream reached its end" : `no well-framed stream had a ${types[0]}`,
    ),
    test,
  };
}

export const order: Section = ({ contract }, api) => {
  const levels = withUsual({ source: reference(api, "response 200"), probes: ALL_STREAMS[api] });
  return Object.entries(contract[api].order).map(([name, rule]) => {
    const { level, statement, frame, parts } = rule;
    const onFields = ({ frames }: Streamed): Breach[] => sdkObjections(frames, contract[api]);
    return levels[level === "MUST" ? "must" : "should"](`${api}.stream.${name}` as CheckId, {
      statement,
      // A reader throws on a frame that is outside its part.
      impact: parts && "major",
      ...(frame?.place === "last"
        ? onEnding(rule)
        : onFrames(rule, name === "sdk-readable" ? onFields : undefined)),
    });
  });
};
