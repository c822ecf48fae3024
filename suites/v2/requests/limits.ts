import { longQuestion } from "../../../lib/generate/long-question.ts";
import { deriveSeed } from "../../../lib/generate/seed.ts";
import { check } from "../../../lib/model/check.ts";
import { dig } from "../../../lib/model/json.ts";
import { unseen } from "../../../lib/model/outcome.ts";
import { LANES, type Lane } from "../../../lib/model/terms.ts";
import type { Probe, Topic } from "../../../lib/run/probe.ts";
import { sending } from "../../../lib/run/probe.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { expectStop } from "../../common/answers/refusal.ts";
import { reference } from "../../common/sources.ts";
import { answerOf } from "../../subjects/answer.ts";
import { expectError, statusOf, validRepliesTo } from "../../subjects/reply.ts";
import { LANE_NAMES } from "../../walks/steps.ts";
import { plainBody, richMetadata, withFragileMetadata } from "../bodies.ts";

const source = reference("v2", "response 413");
const CODE = "question_too_long";

export const limits: Topic = (context) => {
  const limit = context.contract.v2.questionLimit;
  const probe = (purpose: "too-long" | "longest", lane: Lane): Probe => {
    const length = purpose === "longest" ? limit : limit + 1;
    // A streamed refusal is a 200, and so counts as paid.
    const paid = purpose === "longest" || lane === "streamed";
    const id = `v2.limits.${purpose}-${lane}` as const;
    const body = {
      ...plainBody(context),
      metadata: richMetadata(context, deriveSeed(context.scope.seed, id)),
      stream: lane === "streamed",
      context: "The limit is on the question alone.",
      question: longQuestion(length),
    };
    const label = `a question of ${length} characters, ${LANE_NAMES[lane]}`;
    return sending(id, [{ purpose, label, paid, text: withFragileMetadata(body) }], {
      profile: purpose === "longest" ? "full" : "standard",
    });
  };

  return {
    probes: LANES.flatMap((lane) => [probe("too-long", lane), probe("longest", lane)]),
    checks: [
      check({
        id: "v2.limits.too-long",
        level: "MUST",
        statement: `A question one character past the limit gets 413, or streamed a 200 with data-stop ${CODE}`,
        source,
        probes: LANES.map((lane) => `v2.limits.too-long-${lane}` as const),
        over: validRepliesTo("too-long"),
        test(reply) {
          if (laneOf(reply.exchange) === "json") return expectError(reply, 413, CODE);
          return expectStop(reply, CODE, (answer) =>
            answer?.whole ? "there is no data-stop" : unseen("the stream did not come whole"),
          );
        },
      }),

      check({
        id: "v2.limits.longest",
        level: "MUST",
        statement: "A question of exactly the limit, in characters and not bytes, is accepted",
        source,
        probes: LANES.map((lane) => `v2.limits.longest-${lane}` as const),
        over: validRepliesTo("longest"),
        test(reply) {
          const stopped = dig(answerOf(reply.exchange)?.stop?.json, "data", "code") === CODE;
          if (!stopped && reply.status !== 400 && reply.status !== 413) return undefined;
          return {
            lane: laneOf(reply.exchange),
            message: `got ${stopped ? `data-stop ${CODE}` : statusOf(reply)}`,
          };
        },
      }),
    ],
  };
};
