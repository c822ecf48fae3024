// Continues a thread from the previous run. Only this can show a deploy that loses or garbles saved conversations.

import { notApplicable, unseen } from "../../../lib/model/checks/outcome.ts";
import type { Probe } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { answerOf } from "../../subjects/answer.ts";
import {
  CANNOT_REPEAT,
  canRepeat,
  quotedBy,
  referenceMark,
  repeatsItsQuestion,
} from "../../subjects/case-references.ts";
import { mismatch, repliesTo } from "../../subjects/reply.ts";
import { guide, should, type Topic } from "../../topic.ts";
import { Walker } from "../../walks/walker.ts";
import { plainBody } from "../bodies.ts";

const ID = "v3.threads.saved";

export const savedThread: Topic = (context) => {
  const thread = context.scope.carried?.thread;
  const probe: Probe = {
    id: ID,
    cost: { requests: 1, answers: 1 },
    async run(session) {
      const walker = new Walker(context, session, { steps: [], base: plainBody(context) }, ID);
      walker.thread = thread?.id;
      await walker.take({
        do: "ask",
        lane: "streamed",
        recalls: true,
        about: "in a thread of the run before",
      });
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
        if (!reply.ok) return mismatch(reply, "200", ". The next run takes a new thread");
        if (!answerOf(exchange)?.whole) return unseen("the answer did not come whole");
        if (thread?.words.some((word) => quotedBy(exchange).includes(word))) return undefined;
        if (!canRepeat(evidence) || !repeatsItsQuestion(exchange)) return unseen(CANNOT_REPEAT);
        const message = `the answer leaves out ${thread?.words[0]}, the case reference from the run before, so that turn may be lost or garbled`;
        return { slip: true, message, mark: referenceMark(exchange, evidence, thread?.words ?? []) };
      },
    }),
  ];
};
