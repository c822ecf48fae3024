import { draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, shuffled, validBodies } from "../../../lib/generate/valid.ts";
import { check } from "../../../lib/model/check.ts";
import { dig, type JsonObject } from "../../../lib/model/json.ts";
import type { Profile } from "../../../lib/model/terms.ts";
import type { Probe, Topic } from "../../../lib/run/probe.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { ask as askOnce, GZIP, type Question } from "../../common/answers/ask.ts";
import { reference } from "../../common/sources.ts";
import { answerOf } from "../../subjects/answer.ts";
import { outcomes, statusOf } from "../../subjects/reply.ts";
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
  const probe = (name: string, profile: Profile, call: (seed: number) => Question): Probe => ({
    id: `v2.ask.${name}`,
    round: profile === "full" ? "variations" : "first",
    profile,
    cost: { requests: 1, answers: 1 },
    async run(session) {
      const exchange = await askOnce(session, call(session.seed));
      const declined = answerOf(exchange)?.stop || exchange.response?.status === 422;
      if (declined && name === "plain") session.block("The target declined an ordinary v2 question.");
    },
  });
  const rich = (seed: number, rest: JsonObject): string =>
    withFragileMetadata(draw(shuffled({ ...base, metadata: richMetadata(context, seed), ...rest }), seed));
  const french = "Quel traitement proposer en premier à un adulte hypertendu ? (高血压, ≥140 mmHg)";

  return {
    probes: [
      probe("plain", "standard", () => ({ label: "the smallest body", body: base })),
      probe("plain-json", "standard", () => ({
        label: "no turns of context, JSON lane",
        body: { ...base, context: [], stream: false },
      })),
      probe("gzip", "standard", (seed) => ({
        label: "context as a string, and extra metadata",
        headers: GZIP,
        text: rich(seed, { question: french, context: SUMMARY, stream: true }),
      })),
      probe("turns", "standard", (seed) => ({
        label: "context as turns, and extra metadata, JSON lane",
        headers: GZIP,
        text: rich(seed, { context: TURNS, stream: false }),
      })),
      probe("turns-streamed", "full", (seed) => ({
        label: "context as turns in any script",
        text: rich(seed, {
          context: AWKWARD_TEXTS.map((content, at) => ({ ...TURNS[at % 2], content })),
        }),
      })),
      probe("string-json", "full", () => ({
        label: "context as a string, JSON lane",
        body: { ...base, context: SUMMARY, stream: false },
      })),
      probe("shortest", "full", () => ({
        label: "a question of one character",
        body: { ...base, question: "?" },
        // The model need not make sense of it, so it is not judged as a question.
        purpose: "valid",
      })),
      probe("random", "full", (seed) => ({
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
        over: outcomes("question", "valid").where(({ status }) => status !== 500),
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
