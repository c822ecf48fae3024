import { dig } from "../../lib/basics/json.ts";
import { longQuestion } from "../../lib/generate/long-question.ts";
import { deriveSeed } from "../../lib/generate/seed.ts";
import { LANE_NAMES, LANES, type Lane } from "../../lib/model/api/terms.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { type Context, type Outgoing, type Probe, sending } from "../../lib/run/probe.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { pairs } from "../shared/requests/pairs.ts";
import { contexts, plainBody, richMetadata, withFragileMetadata } from "../shared/requests/v2-bodies.ts";
import { expectStop, stopCode } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { expectError, repliesTo, statusOf, turnedAway, validRepliesTo } from "../shared/subjects/reply.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import type { Ask } from "../shared/walks/steps.ts";
import { walking } from "../shared/walks/walking.ts";

const { must } = withUsual({ source: reference("v2", "response 413") });
const CODE = "question_too_long";
const LONGEST = "v2.limits.longest-streamed";

export function overLongRequest(context: Context, lane: Lane): Outgoing {
  const length = context.contract.v2.questionLimit + 1;
  const write = (): string =>
    withFragileMetadata({
      metadata: richMetadata(context, deriveSeed(context.scope.seed, `v2.limits.too-long-${lane}`)),
      stream: lane === "streamed",
      question: longQuestion(length),
    });
  const label = `a question of ${length} characters, ${LANE_NAMES[lane]}`;
  // A streamed refusal is a 200, and so counts as paid.
  return {
    purpose: "too-long",
    label,
    get text() {
      return write();
    },
    paid: lane === "streamed",
  };
}

export const v2Lengths: Section = (context) => {
  const limit = context.contract.v2.questionLimit;
  const tooLong = (lane: Lane): Probe =>
    sending(`v2.limits.too-long-${lane}`, [overLongRequest(context, lane)], { profile: "standard" });
  // The limit is on the question alone, and its case reference comes last, so a question that is cut short shows.
  const longest: Ask = {
    do: "ask",
    lane: "streamed",
    purpose: "longest",
    about: `a question of ${limit} characters`,
    length: limit,
    recalls: true,
    fields: { context: contexts(context, LONGEST).summary },
  };

  return [
    // In the JSON lane, the question of v2.ask.turns is as long as may be.
    ...LANES.map(tooLong),
    walking(context, LONGEST, { base: plainBody(context), steps: [longest] }, { profile: "full" }),
    sending("v2.limits.pairs", pairs(context).sizes, { round: "variations" }),
    must("v2.limits.too-long", {
      statement: `A question one character past the limit gets 413, or streamed a 200 with data-stop ${CODE}`,
      probes: [...LANES.map((lane) => `v2.limits.too-long-${lane}` as const), "v2.limits.pairs"],
      over: validRepliesTo("too-long"),
      cases: BOTH_LANES,
      test(reply) {
        if (laneOf(reply.exchange) === "json") return expectError(reply, 413, CODE, context.contract);
        return expectStop(reply, CODE, (answer) =>
          answer?.whole
            ? { mistake: "accepted", message: "there is no data-stop" }
            : unseen("the stream did not come whole"),
        );
      },
    }),

    must("v2.limits.longest", {
      statement:
        "A question of exactly the limit, in characters and not bytes, is accepted, and so is a large body",
      probes: ["v2.limits.pairs", "v2.ask.turns", LONGEST],
      over: repliesTo("longest", "question").where(
        ({ intent, sent }) => intent.purpose === "longest" || String(dig(sent, "question")).length === limit,
      ),
      cases: [
        { name: "a large body", is: ({ intent }) => intent.mistake },
        {
          name: "an answer in the JSON lane",
          is: ({ exchange, ok }) => ok && laneOf(exchange) === "json",
          profile: "standard",
        },
        {
          name: "a streamed answer",
          is: ({ exchange, ok }) => ok && laneOf(exchange) === "streamed",
          profile: "full",
        },
      ],
      test(reply, evidence) {
        // Its 400 shows that it got as far as validation.
        if (reply.intent.mistake)
          return reply.status === 413
            ? { ...turnedAway(reply, "400", ", so the body was refused for its size"), path: "a large body" }
            : undefined;
        const isShortRejected = ({ intent, request, response }: Exchange): boolean =>
          intent.purpose === "question" && response?.status === 400 && (request.body?.length ?? 0) < limit;
        if (reply.status === 400 && evidence.some(isShortRejected))
          return unseen("shorter questions got 400 too");
        const stopped = stopCode(reply.exchange) === CODE;
        if (!stopped && reply.status !== 400 && reply.status !== 413) return undefined;
        return {
          mistake: "rejected",
          lane: laneOf(reply.exchange),
          mark: stopped ? undefined : STATUS,
          message: `got ${stopped ? `data-stop ${CODE}` : statusOf(reply)}`,
        };
      },
    }),
  ];
};
