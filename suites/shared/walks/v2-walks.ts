// The paid questions of v2.

import fc from "fast-check";
import { type JsonObject, setAt } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, shuffled, validBodies } from "../../../lib/generate/valid.ts";
import type { ProbeId } from "../../../lib/model/api/ids.ts";
import type { Context, Probe } from "../../../lib/run/probe.ts";
import { contexts, plainBody, richMetadata, TIMESTAMPS, withFragileMetadata } from "../requests/v2-bodies.ts";
import { PASTED } from "./questions.ts";
import { CLIENT_HEADERS, GZIP, newSettings } from "./settings.ts";
import { type Ask, type Reject, reconnect, STRANGERS_RECONNECT } from "./steps.ts";
import { walking } from "./walking.ts";

export function v2Walks(context: Context): Probe[] {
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
