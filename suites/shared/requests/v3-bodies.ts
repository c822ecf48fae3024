import fc from "fast-check";
import type { JsonObject } from "../../../lib/basics/json.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { sample, validBodies } from "../../../lib/generate/valid.ts";
import type { Context } from "../../../lib/run/probe.ts";

/** The smallest body that gets an answer. */
export function plainBody({ contract }: Context): JsonObject {
  return sample(contract.v3.request) as JsonObject;
}

/**
 * An id that names no thread. v3 validates a body before it looks for the thread, so a valid body with this id gets a
 * free 404.
 */
export function noSuchThread({ scope }: Context): JsonObject {
  return { thread_id: draw(fc.uuid({ version: 4 }), deriveSeed(scope.seed, "no such thread")) };
}

export function freeBody(context: Context): JsonObject {
  return { ...plainBody(context), ...noSuchThread(context) };
}

export function randomFreeBodies(context: Context): fc.Arbitrary<JsonObject> {
  const thread = noSuchThread(context);
  return validBodies(context.contract.v3.request).map((body) => ({ ...body, ...thread }));
}
