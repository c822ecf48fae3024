import type { Tool } from "../../lib/contract/contract.ts";
import type { Context, Probe, Session, Topic } from "../../lib/engine/probe.ts";
import { validEdges } from "../../lib/generate/valid-edges.ts";
import type { JsonObject } from "../../lib/json.ts";
import { type Exchange, isPaid } from "../../lib/wire/exchange.ts";
import { type Answer, answerOf } from "../shared/answer.ts";
import { GZIP, LANE_NAMES, settleSlip } from "../shared/ask.ts";
import { isUuid } from "../shared/reply.ts";
import { threadOf } from "./answer.ts";
import { blockIfUnusable, tryKey } from "./auth.ts";
import { invitingAll, plainBody } from "./bodies.ts";
import { Conversation, lacksTool, type Turn } from "./conversation.ts";
import { shows } from "./tools.ts";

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
    round: "first",
    profile: "standard",
    cost: { requests: 7, answers: 2 },
    overlaps: true,
    async run(session) {
      const followUp = { question, tools: [], suggestions: true };
      let thread: string | undefined;
      let racing: Promise<Exchange | undefined> | undefined;
      const call = { purpose: "question", label: "no tools, every default", body: { question }, paid: true };
      const first = await session.send({
        ...call,
        watcher: {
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
        },
      });
      const raced = await racing;
      session.endOverlap();
      await settleSlip(session, call, first);

      const answer = answerOf(first);
      if (answer?.stop || first.response?.status === 422)
        session.block("The target declined an ordinary v3 question.");
      const id = answer?.whole ? threadOf(answer) : undefined;
      const conversation = new Conversation(session, isUuid(id) ? id : undefined);
      if (!raced || answerOf(raced)?.lane !== "json") {
        await conversation.ask({
          label: "an empty list of tools, JSON lane",
          body: { ...followUp, stream: false },
        });
      }
      if (conversation.thread && session.wants("v3.threads.isolated"))
        await trespass(context, session, conversation.thread);
    },
  };
}

/** Follow-ups in both lanes while the thread is busy. Returns the last. */
async function interrupt(session: Session, body: JsonObject): Promise<Exchange | undefined> {
  const call = { purpose: "busy", label: "a follow-up during an answer", paid: true, urgent: true };
  const streamed = await session.send({ ...call, body });
  return streamed.response?.status === 409
    ? session.send({ ...call, body: { ...body, stream: false } })
    : streamed;
}

async function trespass(context: Context, session: Session, thread: string): Promise<void> {
  const key = "otherPartner";
  const control = await tryKey(context, session, key);
  if (blockIfUnusable(session, control)) return;
  for (const stream of [true, false]) {
    const body = { ...plainBody(context), thread_id: thread, stream };
    if (
      isPaid(await session.send({ purpose: "foreign-thread", label: "another partner's thread", key, body }))
    )
      return;
  }
}

/** A key with fewer tools gets no default set either, and a follow-up does not get it past its entitlements. */
function limitedKey(context: Context): Probe {
  return {
    id: "v3.ask.limited-key",
    round: "first",
    profile: "standard",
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

/** One tool: enabled in each lane, then invited but not enabled. The full profile mirrors every choice. */
function toolThread({ contract }: Context, tool: Tool, at: number, mirror: boolean): Probe {
  const { id, question } = tool;
  const odd = (at % 2 === 1) !== mirror;
  const countries = validEdges(contract.v3.request.properties?.country ?? {});
  const enabled = (stream: boolean, rest: JsonObject): Turn => ({
    label: `${id}, ${LANE_NAMES[stream ? "streamed" : "json"]}`,
    tool: id,
    body: { question, ...rest, stream },
    headers: at % 2 === 0 ? GZIP : undefined,
    satisfied: (answer: Answer) => shows(tool, answer) || !(tool.reported || tool.reference),
  });
  // A reference may be carried over into later turns, so a tool with no other sign is left off before it is
  // enabled. The plain questions show nearly the same, so only the full profile pays for that.
  const leftOff = tool.reported ? "after" : mirror && "before";
  const answers = leftOff ? 3 : 2;
  // In turn: an empty list, none, another tool, none.
  const others = [[], undefined, contract.v3.tools.slice(0, 1).map((it) => it.id), undefined];
  const disabled = (tools: string[] | undefined): Turn => ({
    label: `${id} invited, but not enabled`,
    body: { question, tools, stream: at % 4 < 2 !== mirror, suggestions: at % 2 === 0 ? false : undefined },
  });

  return {
    id: `v3.ask.tool.${id}${mirror ? ".mirrored" : ""}`,
    round: mirror ? "variations" : "first",
    profile: mirror ? "full" : "standard",
    cost: { requests: answers, answers },
    async run(session) {
      const conversation = new Conversation(session);
      const askDisabled = async (): Promise<void> => {
        if (!session.wants("v3.tools.only-enabled")) return;
        const tools = others[(at + (mirror ? 1 : 0)) % others.length]?.filter((other) => other !== id);
        if (lacksTool(await conversation.ask(disabled(tools))) && tools?.length)
          await conversation.ask(disabled([]));
      };
      if (leftOff === "before") await askDisabled();
      const first = await conversation.ask(
        enabled(!odd, { tools: [id], suggestions: at % 4 < 2 !== mirror }),
      );
      if (!lacksTool(first)) {
        const country = countries[(at * 3 + 1) % countries.length];
        await conversation.ask(
          enabled(odd, { tools: [id, id], country, suggestions: at % 4 < 2 === mirror || at === 1 }),
        );
      }
      if (leftOff === "after") await askDisabled();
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
