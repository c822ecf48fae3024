import { dig, type JsonObject } from "../../lib/basics/json.ts";
import { longQuestion, SURELY_SHORT } from "../../lib/generate/long-question.ts";
import { deriveSeed, draw, drawMany } from "../../lib/generate/seed.ts";
import { validBodies } from "../../lib/generate/valid.ts";
import { validEdgeBodies } from "../../lib/generate/valid-edges.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import type { Context, Outgoing } from "../../lib/run/probe.ts";
import { errorCode, stopCode } from "../../lib/wire/read.ts";
import { contexts, freeBody, noSuchThread, randomFreeBodies, TIMESTAMPS } from "../shared/requests/bodies.ts";
import { searching } from "../shared/requests/searching.ts";
import { notAccepted } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { isUnusable } from "../shared/subjects/keys.ts";
import { anyGot, type Reply, repliesTo } from "../shared/subjects/reply.ts";
import { continuedThread, enabledTools } from "../shared/subjects/v3-answer.ts";
import { must, reference, type Section } from "../shared/topic.ts";
import { PASTED } from "../shared/walks/questions.ts";

const RANDOM_CASES = { free: 6, smoke: 0, standard: 2, full: 60 };

/** With no limit named, a question of this many wide characters is owed a 404 or the API's own 413. It takes 300 kB. */
const LARGE = 100_000;

/** The label has the values of the `edges` alone, so that it is the same on every run. */
export function validRequest(body: JsonObject, edges = body): Outgoing {
  const { thread_id: _, ...rest } = edges;
  const fields = Object.entries(rest).map(([name, value]) =>
    value === undefined ? `a random ${name}` : `${name} ${JSON.stringify(value).slice(0, 40)}`,
  );
  return {
    purpose: "valid",
    label: `a valid body with ${fields.sort().join(", ")}`,
    body,
    noSuchThread: true,
  };
}

export const v3Accepted: Section = (context) => {
  const { contract, scope } = context;

  /** Whether the route has a documented reason for this status. Other checks judge whether it is the right one. */
  function hasReason(reply: Reply): boolean {
    const { status, sent, intent, exchange } = reply;
    const length = String(dig(sent, "question")).length;
    const inThread = continuedThread(reply) !== undefined;
    if (status === 401) return false;
    if (status === 403) return enabledTools(reply).length > 0 && errorCode(exchange) !== "access_not_enabled";
    if (status === 404 || status === 409) return inThread || intent.noSuchThread === true;
    if (status !== 413) return status !== 400;
    return (
      length > (scope.questionLimit ?? SURELY_SHORT) ||
      (inThread && errorCode(exchange) !== "question_too_long")
    );
  }

  const edges = validEdgeBodies(
    contract.v3.request,
    noSuchThread(context),
    deriveSeed(scope.seed, "v3.order"),
  ).map(({ body, edges }) => validRequest(body, edges));
  const questions = [PASTED, longQuestion(scope.questionLimit ?? LARGE, "wide")];
  edges.push(...questions.map((question) => validRequest({ ...freeBody(context), question })));
  const plainest = [validRequest({ ...freeBody(context), stream: false })];
  const count = RANDOM_CASES[scope.profile];

  return [
    must("v3.body.accepted", {
      statement:
        "Every valid body is accepted, whatever its fields, their order, its tools, its alphabet or the letter case of country",
      source: reference("v3", "request body"),
      probes: ["v3.body.accepted*", "v3.body.random-valid", "v3.ask.plain", "v3.ask.tool.*"],
      over: repliesTo("valid", "question", "busy", "filling").where(({ status }) => status !== 500),
      cases: BOTH_LANES,
      test(reply, evidence) {
        if (isUnusable(reply.exchange)) return unseen("the target refused the key");
        if (reply.intent.noSuchThread && reply.status === 400 && anyGot(evidence, "unknown-thread", 400)) {
          return unseen("a thread that does not exist gets 400, which hides whether a body is valid");
        }
        if (hasReason(reply)) return undefined;
        return { ...notAccepted(reply), path: reply.status === 400 ? undefined : String(reply.status) };
      },
    }),
    searching(context, "v3.body.accepted", plainest, { round: "first" }),
    searching(context, "v3.body.accepted-variations", edges),
    searching(context, "v3.body.random-valid", [], {
      cost: { requests: count, answers: 0 },
      endless: true,
      draw: (seed, count) =>
        drawMany(randomFreeBodies(context), seed, count).map((body) => validRequest(body)),
    }),
  ];
};

/** A question past the limit gets a free 413 in the JSON lane, and a 400 instead shows that the rest was refused. */
export function freeVariations(context: Context): { longValues: Outgoing; others: Outgoing[] } {
  const question = longQuestion(context.contract.v2.questionLimit + 1);
  const request = (label: string, fields: JsonObject, metadata?: JsonObject): Outgoing => {
    const base = draw(validBodies(context.contract.v2.request), deriveSeed(context.scope.seed, label));
    const body = { ...base, ...fields, metadata: { ...(base.metadata as JsonObject), ...metadata } };
    return {
      purpose: "valid",
      label: `${label}, with an over-long question`,
      body: { ...body, question, stream: false },
    };
  };
  const turns = [...contexts(context, "", 98).turns, { role: "user", content: "" }];
  const long = {
    user_id: "u".repeat(2000),
    variation: "v".repeat(2000),
    type: "metadata",
    timestamp: TIMESTAMPS[1],
  };
  return {
    longValues: request("long values in metadata and no turns of context", { context: [] }, long),
    others: [
      request("a context of 200 turns, one of them empty", { context: turns }),
      ...TIMESTAMPS.slice(2).map((timestamp) => request(`the timestamp ${timestamp}`, {}, { timestamp })),
    ],
  };
}

export const v2Accepted: Section = (context) => {
  const variations = Object.values(freeVariations(context)).flat();
  const isTooLong = ({ sent }: Reply): boolean =>
    String(dig(sent, "question")).length > context.contract.v2.questionLimit;
  return [
    searching(context, "v2.body.accepted-variations", variations, { profile: "standard" }),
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
        return stopped || [400, 401, 413].includes(reply.status) ? notAccepted(reply) : undefined;
      },
    }),
  ];
};
