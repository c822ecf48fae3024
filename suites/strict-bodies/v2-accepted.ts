import { dig, type JsonObject } from "../../lib/basics/json.ts";
import { longQuestion } from "../../lib/generate/long-question.ts";
import { isPaid } from "../../lib/model/runs/exchange.ts";
import { type Context, type Outgoing, type Probe, sending } from "../../lib/run/probe.ts";
import { laneOf } from "../../lib/wire/read.ts";
import { contexts, plainBody, TIMESTAMPS } from "../shared/requests/v2-bodies.ts";
import { stopCode } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { type Reply, repliesTo, statusOf } from "../shared/subjects/reply.ts";
import { must, reference, type Section } from "../shared/topic.ts";
import { CLIENT_HEADERS } from "../shared/walks/settings.ts";

/** A question past the limit gets a free 413 in the JSON lane, and a 400 instead shows that the rest was refused. */
export function freeVariations(context: Context): { longValues: Outgoing; others: Outgoing[] } {
  const base = plainBody(context);
  const question = longQuestion(context.contract.v2.questionLimit + 1);
  const request = (label: string, client: number, fields: JsonObject, metadata?: JsonObject): Outgoing => ({
    purpose: "valid",
    label: `${label}, with an over-long question`,
    headers: CLIENT_HEADERS[client],
    body: {
      ...base,
      ...fields,
      metadata: { ...(base.metadata as JsonObject), ...metadata },
      question,
      stream: false,
    },
  });
  const turns = [...contexts(context, "", 98).turns, { role: "user", content: "" }];
  const long = { user_id: "u".repeat(2000), variation: "v".repeat(2000), type: "metadata" };
  return {
    longValues: request("long values in metadata", 2, {}, long),
    others: [
      request("no turns of context", 0, { context: [] }),
      request("a context of 200 turns, one of them empty", 1, { context: turns }),
      ...TIMESTAMPS.slice(2).map((timestamp, at) =>
        request(`the timestamp ${timestamp}`, (at + 3) % CLIENT_HEADERS.length, {}, { timestamp }),
      ),
    ],
  };
}

export const v2Accepted: Section = (context) => {
  const variations = Object.values(freeVariations(context)).flat();
  const variationsProbe: Probe = {
    ...sending("v2.body.accepted-variations", variations, { round: "variations", profile: "standard" }),
    async run(session) {
      for (const outgoing of variations) if (isPaid(await session.send(outgoing))) return;
    },
  };
  const isTooLong = ({ sent }: Reply): boolean =>
    String(dig(sent, "question")).length > context.contract.v2.questionLimit;
  return [
    variationsProbe,
    must("v2.body.accepted", {
      statement: "Every valid body is accepted: context as a string or as turns, and extra metadata fields",
      source: reference("v2", "request body"),
      probes: ["v2.ask.*", "v2.body.accepted-variations"],
      yieldsTo: ["v2.limits.longest"],
      over: repliesTo("question", "valid").where(({ status }) => status !== 500),
      cases: [
        { name: "context as a string", is: ({ sent }) => typeof dig(sent, "context") === "string" },
        { name: "context as turns", is: ({ sent }) => Array.isArray(dig(sent, "context")) },
        ...BOTH_LANES,
      ],
      test(reply) {
        if (reply.status === 413 && isTooLong(reply)) return undefined;
        const stopped = stopCode(reply.exchange) === "question_too_long";
        if (!stopped && ![400, 401, 413].includes(reply.status)) return undefined;
        return {
          mistake: "rejected",
          lane: laneOf(reply.exchange),
          message: `got ${reply.ok ? "data-stop question_too_long" : statusOf(reply)}`,
        };
      },
    }),
  ];
};
