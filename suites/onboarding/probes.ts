import { isPaid, mediaType } from "../../lib/model/exchange.ts";
import type { ProbeId } from "../../lib/model/ids.ts";
import type { Context, Probe, Session } from "../../lib/run/probe.ts";
import { GZIP, LANE_NAMES } from "../common/answers/ask.ts";
import { dropAndResume } from "../common/answers/resume.ts";
import { stranger } from "../common/requests/contact.ts";
import { plainBody as v2Body } from "../v2/bodies.ts";
import { leavesSign, shows } from "../v3/answers/tools.ts";
import { plainBody } from "../v3/bodies.ts";
import { contact } from "../v3/requests/contact.ts";
import { Conversation, type Turn } from "../v3/threads/conversation.ts";

/** The suite's own probes that are fit for production: one request each, and none generated. */
const BORROWED = /^v2\.contact$|\.(auth\.wrong-key|body\.question)$/;

/** A stream without compression, one with, and the JSON lane. */
const SHAPES = [{ stream: true }, { stream: true, headers: GZIP }, { stream: false }];
type Shape = (typeof SHAPES)[number];

export function onboardingProbes(context: Context, suite: Probe[], needsV3: boolean): Probe[] {
  const paid = (id: ProbeId, requests: number, answers: number, run: Probe["run"]): Probe => ({
    id,
    cost: { requests, answers },
    run,
  });
  const tools = Math.max(context.contract.v3.tools.length, SHAPES.length);
  const earlier = [
    { role: "user", content: "How common is high blood pressure?" },
    { role: "assistant", content: "It affects about one adult in three." },
  ];
  const probes = [
    contact(context, needsV3),
    ...suite.filter(({ id }) => BORROWED.test(id)),
    paid("v3.onboard.conversation", tools + SHAPES.length, tools, (session) => converse(context, session)),
    paid("v3.onboard.resume", 2, 1, async (session) => {
      await dropAndResume("v3", session, plainBody(context));
    }),
    paid("v2.onboard.ask", 1, 1, async (session) => {
      const body = { ...v2Body(context), context: earlier };
      await session.send({ purpose: "question", label: "a follow-up", headers: GZIP, body, paid: true });
    }),
    paid("v2.onboard.resume", 2, 1, async (session) => {
      await dropAndResume("v2", session, v2Body(context));
    }),
  ];
  return probes.map((probe) => watchedForBlocks(context, probe));
}

/** One thread that asks for each tool in turn. A tool that the key lacks costs nothing, and a plain question fills in. */
async function converse(context: Context, session: Session): Promise<void> {
  const conversation = new Conversation(session);
  const pending = new Set(SHAPES);
  const ask = async (shape: Shape, turn: Turn): Promise<void> => {
    const { stream, headers } = shape;
    const label = `${turn.label}, ${LANE_NAMES[stream ? "streamed" : "json"]}`;
    if (isPaid(await conversation.ask({ ...turn, label, headers, body: { ...turn.body, stream } })))
      pending.delete(shape);
  };
  for (const tool of context.contract.v3.tools) {
    // A handout or letter has no text, so it cannot show how a stream arrives.
    const shape = [...pending].find(({ stream }) => tool.carrier !== "input" || !stream) ?? { stream: true };
    await ask(shape, {
      label: tool.id,
      tool: tool.id,
      body: { question: tool.question, tools: [tool.id] },
      satisfied: (answer) => shows(tool, answer) || !leavesSign(tool),
    });
  }
  for (const shape of [...pending]) await ask(shape, { label: "a plain question", body: plainBody(context) });
}

/** A filtering proxy may let the first request through and block a later one, which is still not Vera's doing. */
function watchedForBlocks(context: Context, probe: Probe): Probe {
  const watch = (session: Session): Session => ({
    ...session,
    async send(outgoing) {
      const exchange = await session.send(outgoing);
      const { status, headers = {} } = exchange.response ?? {};
      const error = (status === 407 || mediaType(headers) === "text/html") && stranger(context, exchange);
      if (error && error.blame === "network") throw error;
      return exchange;
    },
  });
  return { ...probe, run: (session) => probe.run(watch(session)) };
}
