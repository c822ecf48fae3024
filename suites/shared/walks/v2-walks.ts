// The paid questions of v2.

import fc from "fast-check";
import type { JsonObject } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, shuffled, validBodies } from "../../../lib/generate/valid.ts";
import type { ProbeId } from "../../../lib/model/api/ids.ts";
import type { Context, Probe } from "../../../lib/run/probe.ts";
import { contexts, plainBody, richMetadata, TIMESTAMPS, withFragileMetadata } from "../requests/bodies.ts";
import { PASTED } from "./questions.ts";
import { CLIENT_HEADERS, GZIP, newSettings } from "./settings.ts";
import { type Ask, ask, reconnect, rejection, STRANGERS_RECONNECT } from "./steps.ts";
import { walking } from "./walking.ts";

const ON_A_DRUG = `user: Which dose of sertraline does an adult with depression start on?
assistant: Sertraline is usually started at 50 mg once a day.`;

export function v2Walks(context: Context): Probe[] {
  const { scope, contract } = context;
  const base = plainBody(context, "v2");
  const inTurn = newSettings(contract.v2.request, ["question", "context", "metadata", "stream"]);
  const inFull = (probe: Probe): Probe => ({ ...probe, profile: "full", round: "variations" });
  const extra = (id: ProbeId, step: Ask): Probe =>
    inFull(walking(context, id, { base: { ...base, ...inTurn() }, steps: [step] }));
  const thread_id = draw(fc.uuid({ version: 4 }), scope.seed);
  /**
   * Some values only break where they are stored, so paid questions carry them. These share a thread id, which shows a
   * server that adds what it remembers of that thread to a context of turns.
   */
  const rich = (id: ProbeId, step: Ask, stored: JsonObject): Probe => {
    const seed = deriveSeed(scope.seed, id);
    return walking(context, id, {
      base: { ...inTurn(), metadata: { ...richMetadata(context, seed), thread_id, ...stored } },
      spell: (body) => withFragileMetadata(draw(shuffled(body), seed)),
      steps: [{ ...step, recalls: true }, ...(step.lane === "json" ? [reconnect()] : [])],
    });
  };
  // Sent during an answer, this request shows a server that keeps metadata in state that requests share.
  const another = rejection("json", "too-long", "other metadata and an over-long question", {
    fields: { metadata: base.metadata, question: longQuestion(contract.v2.questionLimit + 1) },
  });
  const inAnyScript = [
    ...contexts(context, "scripts", 60).turns,
    ...[...AWKWARD_TEXTS, PASTED].map((content) => ({ role: "user", content })),
  ];
  const { question: _, ...random } = draw(validBodies(contract.v2.request), scope.seed);

  return [
    // All have the same ids in their metadata, which Vera must not interpret, and the last two are open at once.
    walking(context, "v2.ask.plain", {
      base,
      steps: [
        ask("streamed", {
          about: "context as a string",
          plain: true,
          recalls: true,
          fields: { context: ON_A_DRUG },
          during: [reconnect(), ...STRANGERS_RECONNECT],
        }),
        ask("streamed", {
          do: "drop",
          about: "an empty context",
          fields: { ...inTurn(), context: "" },
          headers: CLIENT_HEADERS[1],
        }),
        ask("json", {
          during: [reconnect()],
          about: "no context",
          invites: ["drug"],
          recalls: true,
          fields: inTurn(),
          headers: CLIENT_HEADERS[2],
        }),
        reconnect("another partner"),
      ],
    }),
    rich(
      "v2.ask.gzip",
      ask("streamed", {
        about: "context as turns, extra metadata",
        pasted: true,
        fields: { context: contexts(context, "gzip", 12).turns, stream: true },
        headers: { ...GZIP, ...CLIENT_HEADERS[3] },
      }),
      { timestamp: TIMESTAMPS[0], message_id: "m".repeat(300) },
    ),
    rich(
      "v2.ask.turns",
      ask("json", {
        about: "context as turns, extra metadata",
        length: contract.v2.questionLimit,
        fields: { context: contexts(context, "turns").turns },
        headers: GZIP,
        during: [another],
      }),
      { timestamp: TIMESTAMPS[1], user_id: "Üser 高 7".repeat(40), pasted: PASTED },
    ),
    inFull(
      rich(
        "v2.ask.scripts",
        ask("json", { about: "context as turns in any script", fields: { context: inAnyScript } }),
        { timestamp: TIMESTAMPS[2] },
      ),
    ),
    extra(
      "v2.ask.long-context",
      ask("streamed", {
        about: "a long context as a string",
        recalls: true,
        fields: { context: contexts(context, "long", 400).summary },
      }),
    ),
    // The model need not make sense of it, so it is not judged as a question.
    extra(
      "v2.ask.shortest",
      ask("streamed", { about: "a question of one character", fields: { question: "?" }, purpose: "valid" }),
    ),
    extra(
      "v2.ask.random",
      ask("json", { about: "a random valid body", fields: { ...random, stream: false } }),
    ),
  ];
}
