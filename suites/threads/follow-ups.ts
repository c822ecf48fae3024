import { counted, duration } from "../../lib/basics/text.ts";
import type { Glob, ProbeId, StepKind } from "../../lib/model/api/ids.ts";
import { LANE_NAMES, LANES, type Need } from "../../lib/model/api/terms.ts";
import { THRESHOLDS } from "../../lib/model/api/thresholds.ts";
import type { Case, Evidence } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import {
  type Breach,
  isBreach,
  isSoft,
  type Outcome,
  type Premise,
  unseen,
} from "../../lib/model/checks/outcome.ts";
import { assuming } from "../../lib/model/checks/premises.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Context } from "../../lib/run/probe.ts";
import { errorCode, laneOf } from "../../lib/wire/read.ts";
import { troubleOf } from "../../lib/wire/trouble.ts";
import { toolOfTurn } from "../../lib/wire/turn.ts";
import { freeRequest } from "../shared/requests/bodies.ts";
import { answerOf } from "../shared/subjects/answer.ts";
import { isLong } from "../shared/subjects/case-references.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { isUuid } from "../shared/subjects/fields.ts";
import { isUnusable } from "../shared/subjects/keys.ts";
import { expectError, type Reply, repliesTo, turnedAway } from "../shared/subjects/reply.ts";
import type { Standing } from "../shared/subjects/threads.ts";
import {
  idleFor,
  mayHaveBeenHeldUp,
  standingOf,
  threadNamedBy,
  wasTimedWell,
} from "../shared/subjects/threads.ts";
import { continuedThread } from "../shared/subjects/v3-answer.ts";
import { guide, type Section, withUsual } from "../shared/topic.ts";
import { heldByAnotherThread } from "./idle.ts";

export const HEADER = "x-thread-id";
const { must } = withUsual({ source: guide("Follow-up questions") });
export const WALKS: Glob<ProbeId>[] = ["v3.ask.*", "v3.threads.later-turns", "v3.threads.seeded-*"];

/** Each valid follow-up, and how the model says that its thread stood. */
const followUps = repliesTo("question", "busy", "filling", "refused", "foreign-thread")
  .where(continuedThread)
  .each("follow-up", "no thread could be continued", (reply, evidence) => [
    { ...reply, standing: standingOf(reply.exchange, evidence) },
  ]);
type FollowUp = Reply & { standing: Standing };

const isBusy = ({ standing }: FollowUp): boolean => standing === "busy" || standing === "likely-busy";
const interruptions = followUps.where(
  isBusy,
  "no follow-up got its reply while an answer was running; the answers may have ended too quickly",
);

function expectFollowUp(reply: FollowUp, evidence: Evidence, maxTurns: number | undefined): Outcome {
  const { status, headers, exchange, standing } = reply;
  const lane = laneOf(exchange);
  const declined = (turn: Exchange): boolean => toolOfTurn(turn) === "stop";
  const before = threadNamedBy(exchange, evidence)?.turns.filter(({ id }) => id < exchange.id) ?? [];
  // The model reads the refused question too, and is free to go on declining.
  if (reply.intent.purpose === "question" && declined(exchange) && before.some(declined))
    return {
      mistake: "suspected",
      lane,
      message: "an ordinary follow-up is declined, in a thread that has had a refusal",
    };
  if (reply.ok) {
    const id = headers[HEADER] ?? answerOf(exchange)?.json?.thread_id;
    if (!isUuid(id)) return unseen("the follow-up had no thread id to compare");
    const kept = id.toLowerCase() === continuedThread(reply)?.toLowerCase();
    return kept
      ? undefined
      : { mistake: "wrong-value", lane, message: "the answer is in another thread", mark: markAt(HEADER) };
  }
  const thread = standing === "unknown" ? undefined : threadNamedBy(exchange, evidence);
  const refused = (detail: string): Breach => ({
    ...turnedAway(reply, "200", detail),
    lane,
    path: String(status),
  });
  // A thread whose first turn failed or was declined may never have been saved.
  if (status === 404 && thread && !troubleOf(thread.first) && !answerOf(thread.first)?.stop)
    return refused("");
  const held = heldByAnotherThread(exchange, evidence);
  if (held && !isSoft(held)) return held;
  if (status === 409 && standing === "free") {
    const since = idleFor(exchange, evidence);
    const late = refused(`, ${duration(since)} after the thread's last answer must have ended`);
    return since > THRESHOLDS.longestLockMs
      ? late
      : (held ?? { ...late, mistake: "suspected", path: "a late lock" });
  }
  if (held) return held;
  // A limit on a thread's size may be met early by a long question.
  const isFullEarly = before.length < (maxTurns ?? 2) && !isLong(exchange);
  if (thread && errorCode(exchange) === "conversation_too_long" && isFullEarly)
    return refused(
      `, after ${counted(before.length, "turn")}${maxTurns ? `, with --max-turns ${maxTurns}` : ""}`,
    );
  return unseen(`the follow-up got ${status}`);
}

function expectBusy(reply: FollowUp, evidence: Evidence, context: Context): Outcome {
  // Of two errors, either may win.
  if ([403, 413].includes(reply.status)) return unseen(`a ${reply.status} came first`);
  const outcome = expectError(reply, 409, "answer_in_progress", context.contract);
  if (isBreach(outcome)) {
    // A failure that rests on timing needs a second sighting, and delays that cannot explain it.
    const isSure =
      interruptions.in(evidence).filter(({ ok }) => ok).length >= 2 &&
      wasTimedWell(reply.exchange, evidence) &&
      (reply.standing === "busy" || !mayHaveBeenHeldUp(reply.exchange, evidence));
    return reply.ok && !isSure
      ? {
          ...outcome,
          mistake: "suspected",
          message: `${outcome.message}; a delay on the way, or a busy machine, may have kept the two answers from overlapping`,
        }
      : { ...outcome, message: outcome.message + runningLane(reply, evidence) };
  }
  const missed = LANES.find((lane) => !interruptions.in(evidence).some((it) => laneOf(it.exchange) === lane));
  return outcome ?? (missed && unseen(`for a ${LANE_NAMES[missed]} answer, ${interruptions.none}`));
}

/** How the answer that a follow-up met was delivered, since a server may lock the thread for only one kind. */
function runningLane({ exchange }: Reply, evidence: Evidence): string {
  const running = threadNamedBy(exchange, evidence)?.turns.findLast(
    (it) => it.id < exchange.id && it.ending.at > exchange.sentAt,
  );
  return running ? `. The running answer was ${LANE_NAMES[laneOf(running)]}` : "";
}

/** Whether one of its thread's answers was still arriving when a follow-up got its reply. */
function metOpenAnswer({ exchange }: Reply, evidence: Evidence): boolean {
  const turns = threadNamedBy(exchange, evidence)?.turns ?? [];
  return turns.some((it) => it.id < exchange.id && it.ending.at > (exchange.response?.at ?? 0));
}

/** An answered follow-up, in a thread that has had this kind of step. */
function afterStep(name: string, step: StepKind, needs?: Need[]): Case<Reply> {
  const had = (it: Exchange, own: Exchange, evidence: Evidence): boolean =>
    it.id < own.id &&
    it.intent.step === step &&
    threadNamedBy(own, evidence)?.first === (threadNamedBy(it, evidence)?.first ?? it);
  return { name, needs, is: ({ exchange }, evidence) => evidence.some((it) => had(it, exchange, evidence)) };
}

/** Another partner gets 404, and a turn that was not seen can make a thread busy or full. */
const PREMISES: Record<number, Premise> = {
  404: "known-key",
  409: "nothing-missing",
  413: "nothing-missing",
};

export const continuing: Section = (context) => [
  must("v3.threads.follow-up", {
    statement:
      "A follow-up to a finished answer is accepted and keeps the thread's id, even after a rejected, refused or dropped request",
    probes: WALKS,
    crossTalk: "sometimes",
    over: followUps.where((it) => it.standing !== "foreign" && (it.ok || !isBusy(it))),
    cases: [
      ...BOTH_LANES,
      afterStep("after a rejection", "reject"),
      afterStep("after a refusal", "refuse", ["refusedQuestion"]),
      afterStep("after a drop", "drop"),
    ],
    test: (reply, evidence) =>
      assuming(PREMISES[reply.status], expectFollowUp(reply, evidence, context.scope.maxTurns)),
  }),

  must("v3.threads.unknown", {
    statement: "A thread that does not exist gets 404 thread_not_found",
    probes: ["v3.threads.unknown"],
    over: repliesTo("unknown-thread", "valid").where(
      ({ intent, ok }) => intent.purpose === "unknown-thread" || ok,
    ),
    cases: BOTH_LANES,
    test: (reply) =>
      errorCode(reply.exchange) === "access_not_enabled"
        ? unseen("the key is not enabled for v3")
        : expectError(reply, 404, "thread_not_found", context.contract),
  }),

  must("v3.threads.isolated", {
    impact: "critical",
    statement: "Another partner's thread gets 404 thread_not_found",
    probes: ["v3.ask.plain", "v3.ask.other-partner"],
    needs: ["otherPartner"],
    over: followUps.where(
      ({ standing }) => standing === "foreign",
      "no request named another partner's thread",
    ),
    cases: [
      ...BOTH_LANES,
      { name: "a busy thread", is: metOpenAnswer },
      { name: "an idle thread", is: (reply, evidence) => !metOpenAnswer(reply, evidence) },
    ],
    test(reply, evidence) {
      const usable = !evidence.some(
        (it) => it.intent.purpose === "valid" && it.intent.key === "otherPartner" && isUnusable(it),
      );
      if (!usable) return unseen("the target refused the other partner's key");
      const outcome = expectError(reply, 404, "thread_not_found", context.contract);
      if (!isBreach(outcome)) return outcome;
      // A crash gives the stranger nothing of the thread.
      if (outcome.mistake === "failed") return { ...outcome, impact: "major" };
      return outcome.mistake === "wrong-status" ? { ...outcome, path: String(reply.status) } : outcome;
    },
  }),

  must("v3.threads.busy", {
    statement: "A follow-up during an answer gets 409 answer_in_progress",
    probes: WALKS,
    whyNot: () =>
      context.contract.v3.responses.has(409)
        ? undefined
        : { unseen: "not-applicable", what: "The spec has no 409" },
    over: interruptions,
    test: (reply, evidence) =>
      assuming(reply.status === 404 && "known-key", expectBusy(reply, evidence, context)),
  }),
  {
    id: "v3.threads.unknown",
    cost: { requests: 1, answers: 0 },
    async run(session) {
      const label = "a thread that does not exist, JSON";
      await session.send(freeRequest(context, "unknown-thread", label, { stream: false }));
    },
  },
];
