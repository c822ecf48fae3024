import { type Exchange, isPaid } from "../../../lib/model/exchange.ts";
import type { JsonObject } from "../../../lib/model/json.ts";
import type { Context, Outgoing, Probe, Session } from "../../../lib/run/probe.ts";
import type { Watcher } from "../../../lib/wire/reading.ts";
import { dropAndResume } from "../../common/answers/resume.ts";
import { isUuid } from "../../subjects/reply.ts";
import { plainBody } from "../bodies.ts";
import { Conversation } from "./conversation.ts";

/** Asks for a stream and, at its first frame, sends a follow-up to its busy thread. Returns both exchanges. */
export async function race(
  session: Session,
  followUp: JsonObject,
  ask: (watcher: Watcher) => Promise<Exchange>,
): Promise<[asked: Exchange, raced: Exchange | undefined]> {
  let thread: string | undefined;
  let racing: Promise<Exchange> | undefined;
  const asked = await ask({
    onHead({ headers }) {
      thread = headers["x-thread-id"];
      return false;
    },
    onFrame() {
      if (racing || !isUuid(thread) || !session.wants("v3.threads.busy")) return;
      racing = interrupt(session, { ...followUp, thread_id: thread }).finally(session.endOverlap);
      // Awaited below; until then a rejection must not count as unhandled.
      racing.catch(() => {});
    },
  });
  const raced = await racing;
  session.endOverlap();
  return [asked, raced];
}

/** Follow-ups in both lanes while the thread is busy. Returns the last. */
async function interrupt(session: Session, body: JsonObject): Promise<Exchange> {
  const outgoing: Outgoing = {
    purpose: "busy",
    label: "a follow-up during an answer",
    paid: true,
    urgent: true,
  };
  const streamed = await session.send({ ...outgoing, body });
  return streamed.response?.status === 409
    ? session.send({ ...outgoing, body: { ...body, stream: false } })
    : streamed;
}

/** A thread's later life: it goes on after a dropped stream, is busy during that answer too, and can still refuse. */
export function laterTurns(context: Context): Probe {
  return {
    id: "v3.threads.later-turns",
    round: "variations",
    profile: "full",
    cost: { requests: 9, answers: 3 },
    overlaps: true,
    async run(session) {
      const body = plainBody(context);
      const thread = (await dropAndResume("v3", session, body)).response?.headers["x-thread-id"];
      if (!isUuid(thread)) return;
      const conversation = new Conversation(session, thread);
      const [asked] = await race(session, body, (watcher) =>
        conversation.askHere({ label: "after a dropped stream", body, watcher }),
      );
      const question = session.credentials.refusedQuestion;
      if (!question || !isPaid(asked) || !conversation.thread || !session.wants("v3.refusal.json")) return;
      await conversation.askHere({
        purpose: "refused",
        label: "the refused question, JSON lane",
        body: { question, stream: false },
      });
    },
  };
}
