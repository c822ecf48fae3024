import { dig } from "../../lib/basics/json.ts";
import { longQuestion, SURELY_SHORT } from "../../lib/generate/long-question.ts";
import { deriveSeed } from "../../lib/generate/seed.ts";
import { LANE_NAMES, LANES, type Lane } from "../../lib/model/api/terms.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import { breach, unseen } from "../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { type Context, type Outgoing, type Probe, sending } from "../../lib/run/probe.ts";
import { HABIT } from "../../lib/run/slips.ts";
import { errorCode, laneOf, sentJson, stopCode } from "../../lib/wire/read.ts";
import {
  contexts,
  newlyRequired,
  plainBody,
  richMetadata,
  withFragileMetadata,
} from "../shared/requests/bodies.ts";
import { pairs } from "../shared/requests/pairs.ts";
import { expectStop, notAccepted } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { anyGot, expectError, repliesTo, turnedAway, validRepliesTo } from "../shared/subjects/reply.ts";
import { threadNamedBy } from "../shared/subjects/threads.ts";
import { continuedThread, earlierTurns } from "../shared/subjects/v3-answer.ts";
import { reference, type Section, type Topic, withUsual } from "../shared/topic.ts";
import { GUESS } from "../shared/walks/seeded.ts";
import { ask } from "../shared/walks/steps.ts";
import { Walker } from "../shared/walks/walker.ts";
import { walking } from "../shared/walks/walking.ts";
import { rateLimit, v2RetryAfter, v3RetryAfter } from "./rate-limit.ts";
import { useUpQuota } from "./use-up-quota.ts";

/**
 * An answer that quotes earlier case references puts them back into recent history, which would hide a short memory. So
 * they are not asked for before this turn.
 */
const FIRST_RECALL = 5;

/** With no number of turns named, a thread may be capped by size, so the turns that fill it have this many characters. */
const FILLING = 50_000;

const v3Lengths: Section = (context) => {
  const { must } = withUsual({ source: reference("v3", "response 413") });
  const { questionLimit, maxTurns } = context.scope;
  const length = questionLimit === undefined ? GUESS.characters : questionLimit + 1;
  const turns = maxTurns ?? GUESS.turns;
  const mayBeTooLong = (exchange: Exchange): boolean =>
    questionLimit === undefined && String(dig(sentJson(exchange), "question")).length > SURELY_SHORT;
  const tooLong = (lane: Lane): Outgoing => ({
    purpose: "too-long",
    label: `a question of ${length} characters, ${LANE_NAMES[lane]}`,
    body: { ...plainBody(context, "v3"), question: longQuestion(length), stream: lane === "streamed" },
  });
  return [
    must("v3.limits.question", {
      statement: "An over-long question gets 413 question_too_long",
      // With a named limit it costs nothing, so a walk has it too.
      probes: questionLimit === undefined ? ["v3.limits.question"] : ["v3.limits.question", "v3.ask.plain"],
      over: repliesTo("too-long"),
      cases: BOTH_LANES,
      test(reply, evidence) {
        if (!reply.ok || questionLimit !== undefined || anyGot(evidence, "too-long", 413))
          return expectError(reply, 413, "question_too_long", context.contract);
        return unseen(
          `a question of ${length} characters was accepted; --question-limit names the real limit`,
        );
      },
    }),

    must("v3.limits.thread", {
      statement: "A full thread gets 413 conversation_too_long",
      probes: ["v3.limits.thread"],
      over: repliesTo("question", "filling").where(
        (reply) =>
          continuedThread(reply) &&
          (errorCode(reply.exchange) === "question_too_long"
            ? reply.intent.purpose === "filling" && !mayBeTooLong(reply.exchange)
            : reply.status === 413 || reply.intent.purpose === "filling" || reply.intent.step === "again"),
        "no thread reached its limit of turns",
      ),
      cases: BOTH_LANES,
      test(reply, evidence) {
        const past = earlierTurns(reply, evidence).length >= turns;
        if (!reply.ok && reply.status !== 409)
          return expectError(reply, 413, "conversation_too_long", context.contract);
        const wasFull = (it: Exchange): boolean =>
          it.id < reply.exchange.id &&
          it.operation === "chat" &&
          errorCode(it) === "conversation_too_long" &&
          threadNamedBy(it, evidence) === threadNamedBy(reply.exchange, evidence) &&
          it.intent.purpose === reply.intent.purpose;
        if (reply.ok && reply.intent.step === "again" && evidence.some(wasFull))
          return breach(
            "accepted",
            "the server accepted a question that it had just refused because the thread was full. Only the field stream differed",
            STATUS,
          );
        if (past && maxTurns !== undefined && reply.ok)
          return breach(
            "accepted",
            `the server accepted turn ${turns + 1}, though --max-turns says that a thread holds ${turns}`,
            STATUS,
          );
        return unseen(`no limit was met in ${turns} turns; --max-turns names the real limit`);
      },
    }),
    sending("v3.limits.question", LANES.map(tooLong), { profile: "full" }),
    {
      id: "v3.limits.thread",
      profile: "full",
      cost: { requests: turns + 3, answers: turns + 1 },
      async run(session) {
        const walker = new Walker(context, session, { steps: [] }, "v3.limits.thread");
        for (let turn = 1; turn <= turns + 1; turn++) {
          // Late turns show a thread that keeps only its last few. They share a lane, so that three make a habit.
          const recalls = turn > turns - HABIT && turn >= Math.min(turns, FIRST_RECALL);
          const lane = recalls || turn % 2 ? "streamed" : "json";
          const about = `turn ${turn} of filling a thread`;
          const tooLong = session
            .evidence()
            .filter((it) => it.intent.purpose === "filling" && errorCode(it) === "question_too_long");
          // Each question that is itself too long makes the next ones shorter.
          const padded = Math.min(questionLimit ?? FILLING, Math.floor(FILLING / 4 ** tooLong.length));
          const length = maxTurns === undefined && turn > 1 ? padded : undefined;
          const exchange = await walker.take(ask(lane, { about, purpose: "filling", recalls, length }));
          if (!exchange || !walker.thread || [404, 409].includes(exchange.response?.status ?? 0)) return;
          if (!isPaid(exchange)) break;
        }
        await walker.take({ do: "stranger", lane: "json" });
      },
    },
  ];
};

const CODE = "question_too_long";
/** Characters. It is past nginx's default limit of 1 MiB, and within Vercel's 4.5 MB. */
const OVERSIZE = 2_000_000;
const LONGEST = "v2.limits.longest-streamed";

export function overLongRequest(context: Context, lane: Lane): Outgoing {
  const length = context.contract.v2.questionLimit + 1;
  const label = `a question of ${length} characters, ${LANE_NAMES[lane]}`;
  return {
    purpose: "too-long",
    label,
    get text() {
      const metadata = richMetadata(context, deriveSeed(context.scope.seed, `v2.limits.too-long-${lane}`));
      const fields = { metadata, stream: lane === "streamed", question: longQuestion(length) };
      return withFragileMetadata({ ...newlyRequired(context, "v2"), ...fields });
    },
    readsOn: lane === "streamed",
  };
}

const v2Lengths: Section = (context) => {
  const { must, should } = withUsual({ source: reference("v2", "response 413") });
  // The documents promise nothing of a body this large, so no other check judges its response.
  const oversize: Outgoing = {
    purpose: "aside",
    label: "a question of 2 MB",
    get text() {
      return JSON.stringify({ ...plainBody(context, "v2"), stream: false, question: longQuestion(OVERSIZE) });
    },
  };
  const limit = context.contract.v2.questionLimit;
  const tooLong = (lane: Lane): Probe =>
    sending(`v2.limits.too-long-${lane}`, [overLongRequest(context, lane)], { profile: "standard" });
  // The limit is on the question alone, and its case reference comes last, so a question that is cut short shows.
  const longest = ask("streamed", {
    purpose: "longest",
    about: `a question of ${limit} characters`,
    length: limit,
    recalls: true,
    fields: { context: contexts(context, LONGEST).summary },
  });

  return [
    // In the JSON lane, the question of v2.ask.turns is as long as may be.
    ...LANES.map(tooLong),
    walking(context, LONGEST, { base: plainBody(context, "v2"), steps: [longest] }, { profile: "full" }),
    sending("v2.limits.pairs", pairs(context).sizes, { round: "variations" }),
    sending("v2.limits.oversize", [oversize], { round: "variations", profile: "standard" }),
    should("v2.limits.oversize", {
      statement: "A question of 2 MB gets the API's own 413, and not a gateway's page",
      probes: ["v2.limits.oversize"],
      over: repliesTo("aside").where(({ exchange }) => exchange.probe === "v2.limits.oversize"),
      test: (reply) =>
        reply.status === 413 && errorCode(reply.exchange) === undefined
          ? breach(
              "malformed",
              "the 413 has no error code, so a gateway or a limit on the body's size gave it",
            )
          : expectError(reply, 413, CODE, context.contract),
    }),

    must("v2.limits.too-long", {
      statement: `A question one character past the limit gets 413, or streamed a 200 with data-stop ${CODE}`,
      probes: [...LANES.map((lane) => `v2.limits.too-long-${lane}` as const), "v2.limits.pairs"],
      over: validRepliesTo("too-long"),
      cases: BOTH_LANES,
      test(reply) {
        if (laneOf(reply.exchange) === "json") return expectError(reply, 413, CODE, context.contract);
        return expectStop(reply, CODE, (answer) =>
          answer?.whole
            ? breach(
                "accepted",
                `the server streamed an answer, where a data-stop frame with ${CODE} was due`,
              )
            : unseen("the stream was incomplete"),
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
          name: "a JSON answer",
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
            ? {
                ...turnedAway(
                  reply,
                  "400",
                  ". Its question is within the limit, so something refuses the body for its size in bytes",
                ),
                path: "a large body",
              }
            : undefined;
        const isShortRejected = ({ intent, request, response }: Exchange): boolean =>
          intent.purpose === "question" && response?.status === 400 && (request.body?.length ?? 0) < limit;
        if (reply.status === 400 && evidence.some(isShortRejected))
          return unseen("shorter questions got 400 too");
        const stopped = stopCode(reply.exchange) === CODE;
        return stopped || [400, 413].includes(reply.status) ? notAccepted(reply) : undefined;
      },
    }),
  ];
};

export const limits: Topic = {
  v3: [v3Lengths, v3RetryAfter],
  v2: [v2Lengths, v2RetryAfter],
  both: [useUpQuota, rateLimit],
};
