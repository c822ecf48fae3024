import { draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, shuffled, validBodies } from "../../../lib/generate/valid.ts";
import { check } from "../../../lib/model/check.ts";
import type { ProbeId } from "../../../lib/model/ids.ts";
import { dig, type JsonObject } from "../../../lib/model/json.ts";
import type { Profile } from "../../../lib/model/terms.ts";
import type { Probe, Topic } from "../../../lib/run/probe.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { ask as askOnce, GZIP, type Question } from "../../common/answers/ask.ts";
import { reference } from "../../common/sources.ts";
import { answerOf } from "../../subjects/answer.ts";
import { repliesTo, statusOf } from "../../subjects/reply.ts";
import { plainBody, richMetadata, withFragileMetadata } from "../bodies.ts";

const TURNS = [
  { role: "assistant", content: "How can I help?" },
  { role: "user", content: "Is a thiazide a fair start for high blood pressure?" },
  { role: "assistant", content: "Yes, it is one of the usual first choices." },
];
const SUMMARY = "We have been talking about high blood pressure in adults.";

/** The paid questions. v2 has no free way to show that a body is valid, so they are also that test. */
export const ask: Topic = (context) => {
  const base = plainBody(context);
  const probe = (id: ProbeId, profile: Profile, outgoing: (seed: number) => Question): Probe => ({
    id,
    round: profile === "full" ? "variations" : "first",
    profile,
    cost: { requests: 1, answers: 1 },
    async run(session) {
      const exchange = await askOnce(session, outgoing(session.seed));
      const declined = answerOf(exchange)?.stop || exchange.response?.status === 422;
      if (declined && id === "v2.ask.plain") session.block("The target declined an ordinary v2 question.");
    },
  });
  const rich = (seed: number, rest: JsonObject): string =>
    withFragileMetadata(draw(shuffled({ ...base, metadata: richMetadata(context, seed), ...rest }), seed));
  const french = "Quel traitement proposer en premier à un adulte hypertendu ? (高血压, ≥140 mmHg)";

  return {
    probes: [
      probe("v2.ask.plain", "standard", () => ({ label: "the smallest body", body: base })),
      probe("v2.ask.plain-json", "standard", () => ({
        label: "no turns of context, JSON lane",
        body: { ...base, context: [], stream: false },
      })),
      probe("v2.ask.gzip", "standard", (seed) => ({
        label: "context as a string, and extra metadata",
        headers: GZIP,
        text: rich(seed, { question: french, context: SUMMARY, stream: true }),
      })),
      probe("v2.ask.turns", "standard", (seed) => ({
        label: "context as turns, and extra metadata, JSON lane",
        headers: GZIP,
        text: rich(seed, { context: TURNS, stream: false }),
      })),
      probe("v2.ask.turns-streamed", "full", (seed) => ({
        label: "context as turns in any script",
        text: rich(seed, {
          context: AWKWARD_TEXTS.map((content, at) => ({ ...TURNS[at % 2], content })),
        }),
      })),
      probe("v2.ask.string-json", "full", () => ({
        label: "context as a string, JSON lane",
        body: { ...base, context: SUMMARY, stream: false },
      })),
      probe("v2.ask.shortest", "full", () => ({
        label: "a question of one character",
        body: { ...base, question: "?" },
        // The model need not make sense of it, so it is not judged as a question.
        purpose: "valid",
      })),
      probe("v2.ask.random", "full", (seed) => ({
        label: "a random valid body",
        body: {
          ...draw(validBodies(context.contract.v2.request), seed),
          question: base.question,
          stream: false,
        },
      })),
    ],
    checks: [
      check({
        id: "v2.body.accepted",
        level: "MUST",
        statement: "Every valid body is accepted: context as a string or as turns, and extra metadata fields",
        source: reference("v2", "request body"),
        probes: ["v2.ask.*", "v2.resume"],
        over: repliesTo("question", "valid").where(({ status }) => status !== 500),
        test(reply) {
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
