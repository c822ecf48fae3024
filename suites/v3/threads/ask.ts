import { isPaid, type Mistake } from "../../../lib/model/exchange.ts";
import type { Context, Outgoing, Probe, Session, Topic } from "../../../lib/run/probe.ts";
import { settleSlip } from "../../common/answers/ask.ts";
import { invalidRequest } from "../../common/requests/invalid-bodies.ts";
import { answerOf } from "../../subjects/answer.ts";
import { isUuid } from "../../subjects/reply.ts";
import { threadOf } from "../../subjects/v3-answer.ts";
import { invitingAll, plainBody } from "../bodies.ts";
import { blockIfUnusable, tryKey } from "../requests/auth.ts";
import { Conversation } from "./conversation.ts";
import { race } from "./race.ts";
import { toolThread } from "./tool-thread.ts";

/**
 * The paid questions. Few of them must cover much, so each varies several things at once: lane, tools, country,
 * suggestions, compression and place in a thread. None of that is seeded, so a baseline holds from night to night.
 */
export const ask: Topic = (context) => {
  const { tools } = context.contract.v3;
  return {
    probes: [
      plain(context),
      limitedKey(context),
      ...tools.map((tool, at) => toolThread(context, tool, at, false)),
      ...tools.map((tool, at) => toolThread(context, tool, at, true)),
      allTools(context),
    ],
  };
};

/** No tools, with a question that invites them all. Its first answer is also the busy thread, and the foreign one. */
function plain(context: Context): Probe {
  const question = invitingAll(context);
  return {
    id: "v3.ask.plain",
    cost: { requests: 8, answers: 2 },
    overlaps: true,
    async run(session) {
      const followUp = { question, suggestions: true };
      const outgoing: Outgoing = {
        purpose: "question",
        label: "no tools, every default",
        body: { question },
        paid: true,
      };
      const [first, raced] = await race(session, followUp, (watcher) =>
        session.send({ ...outgoing, watcher }),
      );
      await settleSlip(session, outgoing, first);

      const answer = answerOf(first);
      if (answer?.stop || first.response?.status === 422)
        session.block("The target declined an ordinary v3 question.");
      const id = answer?.whole ? threadOf(answer) : undefined;
      const conversation = new Conversation(session, isUuid(id) ? id : undefined);
      if (!raced || answerOf(raced)?.lane !== "json") {
        await conversation.ask({ label: "no tools, JSON lane", body: { ...followUp, stream: false } });
      }
      if (conversation.thread && session.wants("v3.body.unknown-field")) {
        const twin = { ...plainBody(context), thread_id: conversation.thread };
        const mistake = { rule: "unknown-field", path: ["history"], value: [] } satisfies Mistake;
        const invalid = invalidRequest("v3", { body: { ...twin, history: [] }, mistake }, twin);
        await session.send({ ...invalid, label: `${invalid.label}, in a follow-up`, noSuchThread: false });
      }
      if (conversation.thread && session.wants("v3.threads.isolated"))
        await trespass(context, session, conversation.thread);
    },
  };
}

async function trespass(context: Context, session: Session, thread: string): Promise<void> {
  const key = "otherPartner";
  const control = await tryKey(context, session, key);
  if (blockIfUnusable(session, control)) return;
  for (const stream of [true, false]) {
    const body = { ...plainBody(context), thread_id: thread, stream };
    const label = "another partner's thread";
    if (isPaid(await session.send({ purpose: "foreign-thread", label, key, body }))) return;
  }
}

/** A key with fewer tools gets no default set either, and a follow-up does not get it past its entitlements. */
function limitedKey(context: Context): Probe {
  return {
    id: "v3.ask.limited-key",
    needs: ["noTools"],
    cost: { requests: 2, answers: 1 },
    async run(session) {
      const conversation = new Conversation(session);
      const [key, question] = ["noTools", invitingAll(context)] as const;
      const first = await conversation.ask({
        label: "no tools, with another key",
        key,
        body: { question, stream: false },
      });
      if (blockIfUnusable(session, first) || !conversation.thread || !session.wants("v3.tools.not-enabled"))
        return;
      const tools = context.contract.v3.tools.map(({ id }) => id);
      const label = "a key that lacks a tool, in a follow-up";
      await conversation.askHere({
        purpose: "lacking-tool",
        label,
        key,
        paid: false,
        body: { question, tools },
      });
    },
  };
}

/** Every tool at once, where one tool's payload may come under another's name or be lost. */
function allTools(context: Context): Probe {
  return {
    id: "v3.ask.all-tools",
    round: "variations",
    profile: "full",
    cost: { requests: 2, answers: 2 },
    async run(session) {
      const tools = context.contract.v3.tools.map(({ id }) => id);
      for (const stream of [true, false]) {
        await new Conversation(session).ask({
          label: "every tool",
          body: { question: invitingAll(context), tools, stream },
        });
      }
    },
  };
}
