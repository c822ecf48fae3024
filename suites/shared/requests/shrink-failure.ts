import { dig, type Json } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import { violations } from "../../../lib/contract/validate.ts";
import { shrink } from "../../../lib/generate/shrink.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Outgoing, Session } from "../../../lib/run/probe.ts";

const TRIES = 12;

/** Sends smaller versions of a failing request's body. Reports then show the smallest that failed. */
export async function shrinkFailure(
  session: Session,
  schema: Schema,
  outgoing: Outgoing,
  fails: (exchange: Exchange) => boolean,
): Promise<void> {
  // A smaller body keeps the same mistake, if any, and the thread that makes it free.
  const essence = (body: Json | undefined): string =>
    JSON.stringify([
      violations(schema, body),
      dig(body, "thread_id"),
      outgoing.mistake && dig(body, ...outgoing.mistake.path),
    ]);
  await shrink(outgoing.body ?? null, {
    tries: TRIES,
    allowed: (body) => essence(body) === essence(outgoing.body),
    async stillFails(body) {
      const exchange = await session.sendSpare({ ...outgoing, body, label: `${outgoing.label}, shrunk` });
      return exchange && !isPaid(exchange) ? fails(exchange) : undefined;
    },
  });
}
