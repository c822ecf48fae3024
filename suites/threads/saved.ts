// Continues a thread from the previous run. Only this can show a deploy that loses or garbles saved conversations.

import { deriveSeed } from "../../lib/generate/seed.ts";
import { API } from "../../lib/model/api/apis.ts";
import { caseReferencesIn } from "../../lib/model/api/case-references.ts";
import { notApplicable, unseen } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import type { Carried } from "../../lib/model/runs/carried.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import type { Probe } from "../../lib/run/probe.ts";
import { errorCode } from "../../lib/wire/read.ts";
import { mayBeGone } from "../../lib/wire/route.ts";
import { troubleOf } from "../../lib/wire/trouble.ts";
import { toolOfTurn } from "../../lib/wire/turn.ts";
import { answerOf } from "../shared/subjects/answer.ts";
import {
  CANNOT_REPEAT,
  canRepeat,
  inQuestion,
  quotedBy,
  referenceMark,
  repeatsItsQuestion,
} from "../shared/subjects/case-references.ts";
import { repliesTo, turnedAway } from "../shared/subjects/reply.ts";
import { guide, type Section, should } from "../shared/topic.ts";
import { ask } from "../shared/walks/steps.ts";
import { Walker } from "../shared/walks/walker.ts";

const ID = "v3.threads.saved";

export const savedThread: Section = (context) => {
  const thread = context.scope.carried?.thread;
  const probe: Probe = {
    id: ID,
    cost: { requests: 1, answers: 1 },
    async run(session) {
      // Two runs may share a seed, so this question's case references are drawn from those that it must bring back.
      const seed = deriveSeed(context.scope.seed, String(thread?.words));
      const walker = new Walker(
        { ...context, scope: { ...context.scope, seed } },
        session,
        { steps: [] },
        ID,
      );
      walker.thread = thread?.id;
      await walker.take(ask("streamed", { recalls: true, about: "in a thread of the run before" }));
    },
  };
  return [
    ...(thread ? [probe] : []),
    should(ID, {
      // No retention is promised.
      impact: "major",
      statement: "A thread from the previous run still takes a follow-up, and remembers its last turn",
      source: guide("Follow-up questions"),
      probes: thread ? [ID] : [],
      whyNot: () => (thread ? undefined : { unseen: "needs", need: "earlierThread" }),
      slip: "some",
      over: repliesTo("question").where(({ exchange }) => exchange.probe === ID),
      test(reply, evidence) {
        const { exchange } = reply;
        if (errorCode(exchange) === "conversation_too_long")
          return notApplicable("the thread had become full, so the next run takes a new one");
        if (!reply.ok) return turnedAway(reply, "200", ". The next run takes a new thread");
        if (!answerOf(exchange)?.whole) return unseen("the answer did not come whole");
        const owed = (thread?.words ?? []).filter((word) => !inQuestion(exchange).includes(word));
        if (owed.length === 0) return unseen("the question itself has the case references of the run before");
        if (owed.some((word) => quotedBy(exchange).includes(word))) return undefined;
        if (!canRepeat(evidence) || !repeatsItsQuestion(exchange)) return unseen(CANNOT_REPEAT);
        const message = `the answer leaves out ${named(owed[0] ?? "")}, the case reference from the run before, so that turn may be lost or garbled`;
        return { mistake: "missing", slip: true, message, mark: referenceMark(exchange, evidence, owed) };
      },
    }),
  ];
};

/**
 * The thread for the next run to continue. It keeps the previous run's, unless that was lost or is full. Then it picks
 * one of this run's whose last turn succeeded.
 */
function threadToKeep(exchanges: Exchange[], { thread }: Carried): Carried["thread"] {
  const idOf = (it: Exchange): string | undefined => it.response?.headers["x-thread-id"];
  const turns = exchanges.filter((it) => API[it.api].threads && isPaid(it) && it.intent.key === "main");
  const isGood = (it: Exchange): boolean =>
    it.intent.purpose === "question" &&
    it.ending.kind === "complete" &&
    !troubleOf(it) &&
    !mayBeGone(String(idOf(it)), exchanges) &&
    toolOfTurn(it) !== "stop" &&
    turns.findLast((other) => idOf(other) === idOf(it)) === it;
  const tries = exchanges.filter(({ probe, intent }) => probe === ID && intent.purpose === "question");
  if (thread && tries.length === 0) return thread;
  const last = tries.find(isGood) ?? turns.find(isGood);
  const id = last && idOf(last);
  return id ? { id, words: caseReferencesIn(last.request.body ?? "") } : undefined;
}

/** What a run passes to the next run on the same target. */
export function carriedBy({ scope: { carried }, exchanges }: Recording): Carried | undefined {
  return carried && { key: carried.key, thread: threadToKeep(exchanges, carried) };
}
