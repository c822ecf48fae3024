import { longQuestion } from "../../../lib/generate/long-question.ts";
import { check } from "../../../lib/model/check.ts";
import { isPaid } from "../../../lib/model/exchange.ts";
import { unseen } from "../../../lib/model/outcome.ts";
import { LANES, type Lane } from "../../../lib/model/terms.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { type Outgoing, sending } from "../../../lib/run/probe.ts";
import { reference } from "../../common/sources.ts";
import { BOTH_LANES } from "../../subjects/cases.ts";
import { expectError, repliesTo } from "../../subjects/reply.ts";
import { continuedThread, earlierTurns } from "../../subjects/v3-answer.ts";
import { LANE_NAMES } from "../../walks/steps.ts";
import { Walker } from "../../walks/walker.ts";

/** v3 states no limits, so without --question-limit and --max-turns these are only guesses. */
const GUESS = { characters: 1_000_000, turns: 10 };
const source = reference("v3", "response 413");

export const limits: Topic = (context) => {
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
  return {
    checks: [
      check({
        id: "v3.limits.question",
        level: "MUST",
        statement: "An over-long question gets 413 question_too_long",
        source,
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

      check({
        id: "v3.limits.thread",
        level: "MUST",
        statement: "A full thread gets 413 conversation_too_long",
        source,
        probes: ["v3.limits.thread"],
        over: repliesTo("question", "filling").where(
          (reply) => continuedThread(reply) && (reply.status === 413 || reply.intent.purpose === "filling"),
          "no thread could be filled",
        ),
        cases: BOTH_LANES,
        test(reply, evidence) {
          const past = earlierTurns(reply, evidence).length >= turns;
          if (!reply.ok && reply.status !== 409)
            return expectError(reply, 413, "conversation_too_long", context.contract);
          if (past && maxTurns !== undefined && reply.ok)
            return `turn ${turns + 1} was accepted, with --max-turns ${turns}`;
          return unseen(`no limit was met in ${turns} turns; --max-turns names the real limit`);
        },
      }),
    ],
    probes: [
      sending("v3.limits.question", LANES.map(tooLong), { profile: "full" }),
      {
        id: "v3.limits.thread",
        profile: "full",
        cost: { requests: turns + 3, answers: turns + 2 },
        async run(session) {
          const walker = new Walker(context, session, { steps: [] }, "v3.limits.thread");
          let refusals = 0;
          // The turn past the limit is asked in both lanes, unless it is answered.
          for (let turn = 1; refusals < 2 && turn <= turns + 1 + refusals; turn++) {
            const [lane, about] = [
              turn % 2 ? "streamed" : "json",
              `turn ${turn - refusals} of filling a thread`,
            ] as const;
            // A late turn shows a thread that keeps only its last few.
            const exchange = await walker.take({
              do: "ask",
              lane,
              about,
              purpose: "filling",
              recalls: turn === Math.ceil(turns * 0.7),
            });
            if (!exchange || !walker.thread || [404, 409].includes(exchange.response?.status ?? 0)) return;
            if (!isPaid(exchange)) refusals++;
          }
          await walker.take({ do: "stranger", lane: "json" });
        },
      },
    ],
  };
};
