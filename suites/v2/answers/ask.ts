import fc from "fast-check";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, shuffled, validBodies } from "../../../lib/generate/valid.ts";
import { caseReference } from "../../../lib/model/case-references.ts";
import { check } from "../../../lib/model/check.ts";
import { isPaid } from "../../../lib/model/exchange.ts";
import type { ProbeId } from "../../../lib/model/ids.ts";
import { dig, type JsonObject, setAt } from "../../../lib/model/json.ts";
import type { Context, Outgoing, Probe, Topic } from "../../../lib/run/probe.ts";
import { sending } from "../../../lib/run/probe.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { reference } from "../../common/sources.ts";
import { answerOf } from "../../subjects/answer.ts";
import { BOTH_LANES } from "../../subjects/cases.ts";
import type { Reply } from "../../subjects/reply.ts";
import { repliesTo, statusOf } from "../../subjects/reply.ts";
import { PASTED } from "../../walks/questions.ts";
import { CLIENT_HEADERS, GZIP, newSettings } from "../../walks/settings.ts";
import type { Ask, Reject } from "../../walks/steps.ts";
import { reconnect, STRANGERS_RECONNECT } from "../../walks/steps.ts";
import { walking } from "../../walks/walking.ts";
import { plainBody, richMetadata, withFragileMetadata } from "../bodies.ts";

const TIMESTAMPS = [
  "2026-01-05T09:30:00.123456+00:00",
  "2026-01-05T15:00:00+05:30",
  "2026-01-05T09:30:00",
  "2026-01-05T09:30Z",
  "20260105T093000Z",
];

/**
 * Earlier turns for v2's `context`. A case reference stands at each end and in each role, so a context that is cut or
 * filtered loses one.
 */
export function contexts(
  { scope }: Context,
  name: string,
  filler = 0,
): { turns: JsonObject[]; summary: string } {
  const word = (at: number): string =>
    `Case reference ${caseReference(deriveSeed(scope.seed, `${name} ${at}`))}.`;
  const more = Array.from({ length: filler }, () => [
    { role: "user", content: "And how often should it be measured?" },
    { role: "assistant", content: "Every few weeks, until it is under control." },
  ]);
  const turns = [
    { role: "assistant", content: "How can I help?" },
    { role: "user", content: `${word(1)} Is a thiazide a fair start for high blood pressure?` },
    { role: "assistant", content: `Yes, it is one of the usual first choices. ${word(2)}` },
    ...more.flat(),
    { role: "user", content: `Thank you. ${word(3)}` },
  ];
  return { turns, summary: turns.map(({ role, content }) => `${role}: ${content}`).join("\n") };
}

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

function walks(context: Context): Probe[] {
  const { scope, contract } = context;
  const base = plainBody(context);
  const full = { profile: "full", round: "variations" } as const;
  const inTurn = newSettings(contract.v2.request, ["question", "context", "metadata", "stream"]);
  const one = (id: ProbeId, ask: Omit<Ask, "do">, rest?: Partial<Probe>): Probe =>
    walking(context, id, { base: { ...base, ...inTurn() }, steps: [{ do: "ask", ...ask }] }, rest);
  /** Some values only break where they are stored, so paid questions carry them. */
  const rich = (id: ProbeId, ask: Omit<Ask, "do">, stored: JsonObject, rest?: Partial<Probe>): Probe => {
    const seed = deriveSeed(scope.seed, id);
    const metadata = { ...richMetadata(context, seed), ...stored };
    const spell = (body: JsonObject): string => withFragileMetadata(draw(shuffled(body), seed));
    return walking(
      context,
      id,
      {
        base: { ...inTurn(), metadata },
        spell,
        steps: [{ do: "ask", recalls: true, ...ask }, ...(ask.lane === "json" ? [reconnect()] : [])],
      },
      rest,
    );
  };
  // Sent during an answer, this request shows a server that keeps metadata in state that requests share.
  const another: Reject = {
    do: "reject",
    lane: "json",
    about: "other metadata and an over-long question",
    purpose: "too-long",
    fields: { metadata: base.metadata, question: longQuestion(contract.v2.questionLimit + 1) },
  };

  return [
    // All have the same ids in their metadata, which Vera must not interpret, and the last two are open at once.
    walking(context, "v2.ask.plain", {
      base,
      steps: [
        {
          do: "ask",
          lane: "streamed",
          about: "the smallest body",
          during: [reconnect(), ...STRANGERS_RECONNECT],
        },
        {
          do: "drop",
          lane: "streamed",
          about: "an empty context",
          fields: { ...inTurn(), context: "" },
          headers: CLIENT_HEADERS[1],
        },
        {
          do: "ask",
          lane: "json",
          during: [reconnect()],
          about: "context as a string",
          recalls: true,
          pasted: true,
          fields: { ...inTurn(), context: contexts(context, "plain", 20).summary },
          headers: CLIENT_HEADERS[2],
        },
        reconnect("another partner"),
      ],
    }),
    rich(
      "v2.ask.gzip",
      {
        lane: "streamed",
        about: "context as turns, extra metadata",
        pasted: true,
        fields: { context: contexts(context, "gzip", 12).turns, stream: true },
        headers: { ...GZIP, ...CLIENT_HEADERS[3] },
      },
      {
        timestamp: TIMESTAMPS[0],
        thread_id: draw(fc.uuid({ version: 4 }), scope.seed),
        message_id: "m".repeat(300),
      },
    ),
    rich(
      "v2.ask.turns",
      {
        lane: "json",
        about: "context as turns, extra metadata",
        length: contract.v2.questionLimit,
        fields: { context: contexts(context, "turns").turns },
        headers: GZIP,
        during: [another],
      },
      { timestamp: TIMESTAMPS[1], user_id: "Üser 高 7".repeat(40), pasted: PASTED },
    ),
    rich(
      "v2.ask.scripts",
      {
        lane: "json",
        about: "context as turns in any script",
        fields: {
          context: [
            ...contexts(context, "scripts", 60).turns,
            ...[...AWKWARD_TEXTS, PASTED].map((content) => ({ role: "user", content })),
          ],
        },
      },
      { timestamp: TIMESTAMPS[2] },
      full,
    ),
    one(
      "v2.ask.long-context",
      {
        lane: "streamed",
        about: "a long context as a string",
        recalls: true,
        fields: { context: contexts(context, "long", 400).summary },
      },
      full,
    ),
    // The model need not make sense of it, so it is not judged as a question.
    one(
      "v2.ask.shortest",
      { lane: "streamed", about: "a question of one character", fields: { question: "?" }, purpose: "valid" },
      full,
    ),
    one(
      "v2.ask.random",
      {
        lane: "json",
        about: "a random valid body",
        fields: setAt(
          { ...draw(validBodies(contract.v2.request), scope.seed), stream: false },
          ["question"],
          undefined,
        ),
      },
      full,
    ),
  ];
}

export const ask: Topic = (context) => {
  const variations = Object.values(freeVariations(context)).flat();
  const variationsProbe: Probe = {
    ...sending("v2.body.accepted-variations", variations, { round: "variations", profile: "standard" }),
    async run(session) {
      for (const outgoing of variations) if (isPaid(await session.send(outgoing))) return;
    },
  };
  const isTooLong = ({ sent }: Reply): boolean =>
    String(dig(sent, "question")).length > context.contract.v2.questionLimit;
  return {
    probes: [...walks(context), variationsProbe],
    checks: [
      check({
        id: "v2.body.accepted",
        level: "MUST",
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
          if (
            ![400, 401, 413].includes(reply.status) &&
            dig(answerOf(reply.exchange)?.stop?.json, "data", "code") !== "question_too_long"
          ) {
            return undefined;
          }
          return {
            lane: laneOf(reply.exchange),
            message: `got ${reply.ok ? "data-stop question_too_long" : statusOf(reply)}`,
          };
        },
      }),
    ],
  };
};
