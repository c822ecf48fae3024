// The valid bodies that requests are made from.

import fc from "fast-check";
import { isObject, type Json, type JsonObject } from "../../../lib/basics/json.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { AWKWARD_TEXTS, sample, valid, validBodies } from "../../../lib/generate/valid.ts";
import { caseReference } from "../../../lib/model/api/case-references.ts";
import type { Purpose } from "../../../lib/model/api/purposes.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Context, Outgoing } from "../../../lib/run/probe.ts";

/** The smallest body that gets an answer. */
export function plainBody({ contract }: Context, api: Api): JsonObject {
  return sample(contract[api].request) as JsonObject;
}

/** The fields that a newer spec requires, for a body that is put together by hand. */
export function newlyRequired(context: Context, api: Api): JsonObject {
  const { question: _, metadata: __, ...rest } = plainBody(context, api);
  return rest;
}

/**
 * An id that names no thread. v3 validates a body before it looks for the thread, so a valid body with this id gets a
 * free 404.
 */
export function noSuchThread({ scope }: Context): JsonObject {
  return { thread_id: draw(fc.uuid({ version: 4 }), deriveSeed(scope.seed, "no such thread")) };
}

export function freeBody(context: Context): JsonObject {
  return { ...plainBody(context, "v3"), ...noSuchThread(context) };
}

export function randomFreeBodies(context: Context): fc.Arbitrary<JsonObject> {
  const thread = noSuchThread(context);
  return validBodies(context.contract.v3.request).map((body) => ({ ...body, ...thread }));
}

/** A valid v3 request that costs nothing. */
export function freeRequest(
  context: Context,
  purpose: Purpose,
  label: string,
  fields?: JsonObject,
): Outgoing {
  return { purpose, label, body: { ...freeBody(context), ...fields }, noSuchThread: true };
}

/** Generated metadata, with every optional field and the things that a careless echo changes. */
export function richMetadata({ contract }: Context, seed: number): JsonObject {
  const schema = contract.v2.request.properties?.metadata ?? {};
  const generated = draw(
    valid({ ...schema, required: Object.keys(schema.properties ?? {}) }).filter(isObject),
    seed,
  );
  const scripts = draw(fc.shuffledSubarray(AWKWARD_TEXTS, { minLength: AWKWARD_TEXTS.length }), seed);
  const nested: Json = { z: [1, null, { b: false, a: "" }, []], a: {}, Mixed_Case: 1.5 };
  return {
    zeta: null,
    ...generated,
    source: " Partner  App ",
    user_id: "Üser 高 7",
    // Parsing it as a date and writing it again would add digits.
    timestamp: "2026-01-05T09:30:00Z",
    scripts,
    nested,
    note: "long ".repeat(110),
    alpha: 0,
    tenantId: "007",
  };
}

/** Members that JavaScript changes when it parses and writes JSON. So they are added to the body as text. */
const FRAGILE = '"big":9007199254740993,"ratio":1.0,"ids":{"b":1,"7":2}';

/** A body's text with the fragile members last in its `metadata`. */
export function withFragileMetadata({ metadata, ...rest }: JsonObject): string {
  return `${JSON.stringify({ ...rest, metadata }).slice(0, -2)},${FRAGILE}}}`;
}

/** Forms of ISO 8601 that a strict parser may refuse. */
export const TIMESTAMPS = [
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
