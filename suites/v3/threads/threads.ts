import { check, type Evidence } from "../../../lib/model/check.ts";
import type { Exchange } from "../../../lib/model/exchange.ts";
import { breachAt, type Outcome, unseen } from "../../../lib/model/outcome.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { errorCode, laneOf, streamOf } from "../../../lib/wire/read.ts";
import { guide, reference } from "../../common/sources.ts";
import { answerOf, ofType } from "../../subjects/answer.ts";
import {
  excerpt,
  expectError,
  isUuid,
  type Reply,
  repliesTo,
  reusedIds,
  statusOf,
  successes,
} from "../../subjects/reply.ts";
import { continuedThread, earlierTurns } from "../../subjects/v3-answer.ts";
import { freeBody } from "../bodies.ts";
import { isUnusable } from "../requests/auth.ts";
import { chargesForUnknownThreads } from "../requests/contact.ts";
import { LOCK_GRACE_MS } from "./conversation.ts";
import { laterTurns } from "./race.ts";

const HEADER = "x-thread-id";
const source = guide("Follow-up questions");
/** Two sockets that are ready together are read in either order. */
const SAME_MOMENT_MS = 5;

/** The reconnect that showed a dropped answer in this thread to be over. */
function resumedToEnd(reply: Reply, evidence: Evidence): Exchange | undefined {
  return evidence.find(
    (it) =>
      it.intent.purpose === "resume" &&
      it.request.url.includes(`/${continuedThread(reply)}/`) &&
      streamOf(it)?.frames.at(-1)?.type === "[DONE]",
  );
}

function expectFollowUp(reply: Reply, evidence: Evidence, maxTurns: number | undefined): Outcome {
  const { status, headers, exchange } = reply;
  const lane = laneOf(exchange);
  if (reply.ok) {
    const id = headers[HEADER] ?? answerOf(exchange)?.json?.thread_id;
    if (!isUuid(id)) return unseen("the follow-up had no thread id to compare");
    const kept = id.toLowerCase() === continuedThread(reply)?.toLowerCase();
    return kept ? undefined : { lane, message: "the answer is in another thread" };
  }
  const turns = earlierTurns(reply, evidence);
  const last = turns.at(-1);
  const end = last?.whole ? last.exchange : resumedToEnd(reply, evidence);
  const stillLocked = status === 409 && end && exchange.sentAt - end.ending.at >= LOCK_GRACE_MS;
  const fullAtOnce = errorCode(exchange) === "conversation_too_long" && turns.length === 1 && maxTurns !== 1;
  if (status !== 404 && !stillLocked && !fullAtOnce) return unseen(`the follow-up got ${statusOf(reply)}`);
  return {
    lane,
    message: `got ${statusOf(reply)}${stillLocked ? `, ${LOCK_GRACE_MS / 1000} s after the answer's end` : ""}`,
  };
}

export const threads: Topic = (context) => ({
  checks: [
    check({
      id: "v3.threads.id",
      level: "MUST",
      statement: `${HEADER} is a UUID in both lanes, and equals the body's thread_id`,
      source: reference("v3", "response 200"),
      probes: ["v3.ask.plain", "v3.refusal.streamed"],
      over: successes,
      test({ headers: { [HEADER]: id }, exchange }) {
        const inBody = answerOf(exchange)?.json?.thread_id;
        if (!isUuid(id))
          return breachAt(HEADER, `is ${id === undefined ? "missing" : `${excerpt(id)}, no UUID`}`);
        return isUuid(inBody) && inBody !== id ? breachAt("/thread_id", `differs from ${HEADER}`) : undefined;
      },
    }),

    check({
      id: "v3.threads.new",
      level: "MUST",
      statement: "Without thread_id, each answer starts a thread of its own",
      source,
      probes: ["v3.ask.plain", "v3.ask.tool.*"],
      over: successes.where(
        (reply) => !continuedThread(reply) && !reply.intent.noSuchThread && reply.headers[HEADER],
      ),
      test(reply, evidence) {
        if (successes.in(evidence).length < 2) return unseen("there was only one answer");
        return reusedIds(reply, evidence, { [HEADER]: ({ headers }) => headers[HEADER] });
      },
    }),

    check({
      id: "v3.threads.follow-up",
      level: "MUST",
      statement: "Once an answer is over, a follow-up is accepted and keeps the thread's id",
      source,
      probes: ["v3.ask.plain", "v3.ask.tool.*", "v3.threads.later-turns"],
      over: repliesTo("question", "busy").where(
        (reply) => continuedThread(reply) && (reply.ok || reply.intent.purpose === "question"),
        "no thread could be continued",
      ),
      test: (reply, evidence) => expectFollowUp(reply, evidence, context.scope.maxTurns),
    }),

    check({
      id: "v3.threads.unknown",
      level: "MUST",
      statement: "A thread that does not exist gets 404 thread_not_found",
      source,
      probes: ["v3.threads.unknown"],
      over: repliesTo("unknown-thread", "valid").where(
        ({ intent, ok }) => intent.purpose === "unknown-thread" || ok,
      ),
      test: (reply) =>
        errorCode(reply.exchange) === "access_not_enabled"
          ? unseen("the key is not enabled for v3")
          : expectError(reply, 404, "thread_not_found"),
    }),

    check({
      id: "v3.threads.isolated",
      level: "MUST",
      statement: "Another partner's thread gets 404 thread_not_found",
      source,
      probes: ["v3.ask.plain"],
      needs: ["otherPartner"],
      over: repliesTo("foreign-thread"),
      test(reply, evidence) {
        const usable = !evidence.some(
          (it) => it.intent.purpose === "valid" && it.intent.key === "otherPartner" && isUnusable(it),
        );
        return usable
          ? expectError(reply, 404, "thread_not_found")
          : unseen("the target refused the other partner's key");
      },
    }),

    check({
      id: "v3.threads.busy",
      level: "MUST",
      statement: "A follow-up during an answer gets 409 answer_in_progress",
      source,
      probes: ["v3.ask.plain", "v3.threads.later-turns"],
      // A 409 in one lane says nothing of the other.
      everySubject: true,
      over: repliesTo("busy"),
      test(reply, evidence) {
        const lastText = ofType(earlierTurns(reply, evidence).at(-1)?.frames ?? [], "text-delta").at(-1);
        const owed = lastText && lastText.at > (reply.exchange.response?.at ?? 0) + SAME_MOMENT_MS;
        if (reply.status !== 409 && !owed) return unseen("the first answer was over too soon");
        // Of two errors, either may win.
        if (errorCode(reply.exchange) === "conversation_too_long") return unseen("the thread was full");
        return expectError(reply, 409, "answer_in_progress");
      },
    }),
  ],
  probes: [
    laterTurns(context),
    {
      id: "v3.threads.unknown",
      cost: { requests: 1, answers: 0 },
      async run(session) {
        if (chargesForUnknownThreads(session)) return;
        const label = "a thread that does not exist, JSON lane";
        const body = { ...freeBody(context), stream: false };
        await session.send({ purpose: "unknown-thread", label, body, noSuchThread: true });
      },
    },
  ],
});
