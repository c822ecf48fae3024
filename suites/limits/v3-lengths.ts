import { longQuestion } from "../../lib/generate/long-question.ts";
import { LANE_NAMES, LANES, type Lane } from "../../lib/model/api/terms.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { type Outgoing, sending } from "../../lib/run/probe.ts";
import { HABIT } from "../../lib/run/slips.ts";
import { errorCode } from "../../lib/wire/read.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { expectError, repliesTo } from "../shared/subjects/reply.ts";
import { threadNamedBy } from "../shared/subjects/threads.ts";
import { continuedThread, earlierTurns } from "../shared/subjects/v3-answer.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";
import { GUESS } from "../shared/walks/seeded.ts";
import { Walker } from "../shared/walks/walker.ts";

/**
 * An answer that quotes earlier case references puts them back into recent history, which would hide a short memory. So
 * they are not asked for before this turn.
 */
const FIRST_RECALL = 5;
const { must } = withUsual({ source: reference("v3", "response 413") });

export const v3Lengths: Section = (context) => {
  const { questionLimit, maxTurns } = context.scope;
  const length = questionLimit === undefined ? GUESS.characters : questionLimit + 1;
  const turns = maxTurns ?? GUESS.turns;
  const tooLong = (lane: Lane): Outgoing => ({
    purpose: "too-long",
    label: `a question of ${length} characters, ${LANE_NAMES[lane]}`,
    body: { question: longQuestion(length), stream: lane === "streamed" },
    paid: true,
    watcher: { onHead: ({ status }) => status < 300 },
  });
  return [
    must("v3.limits.question", {
      statement: "An over-long question gets 413 question_too_long",
      // With a named limit it costs nothing, so a walk has it too.
      probes: questionLimit === undefined ? ["v3.limits.question"] : ["v3.limits.question", "v3.ask.plain"],
      over: repliesTo("too-long"),
      cases: BOTH_LANES,
      test(reply, evidence) {
        const limitIsMet = evidence.some(
          (it) => it.intent.purpose === "too-long" && it.response?.status === 413,
        );
        if (!reply.ok || questionLimit !== undefined || limitIsMet)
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
            ? reply.intent.purpose === "filling"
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
          it.request.method === "POST" &&
          errorCode(it) === "conversation_too_long" &&
          threadNamedBy(it, evidence) === threadNamedBy(reply.exchange, evidence) &&
          it.intent.purpose === reply.intent.purpose;
        if (reply.ok && reply.intent.step === "again" && evidence.some(wasFull))
          return {
            mistake: "accepted",
            message:
              "it was accepted, though the same question had just been refused in the other lane because the thread was full",
            mark: STATUS,
          };
        if (past && maxTurns !== undefined && reply.ok)
          return {
            mistake: "accepted",
            message: `turn ${turns + 1} was accepted, with --max-turns ${turns}`,
            mark: STATUS,
          };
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
          const exchange = await walker.take({ do: "ask", lane, about, purpose: "filling", recalls });
          if (!exchange || !walker.thread || [404, 409].includes(exchange.response?.status ?? 0)) return;
          if (!isPaid(exchange)) break;
        }
        await walker.take({ do: "stranger", lane: "json" });
      },
    },
  ];
};
