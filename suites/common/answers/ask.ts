import type { Exchange } from "../../../lib/model/exchange.ts";
import type { Lane } from "../../../lib/model/terms.ts";
import type { Call, Session } from "../../../lib/run/probe.ts";

/** Offers compression, under which some proxies hold a stream back. */
export const GZIP = { "accept-encoding": "gzip" };

export const LANE_NAMES: Record<Lane, string> = { streamed: "streamed", json: "JSON lane" };

/** A call whose purpose, unless it says otherwise, is an ordinary question. */
export type Question = Omit<Call, "purpose"> & { purpose?: string };

/** Asks for a paid answer, and once more if it holds something that may be only the model's slip. */
export async function ask(session: Session, call: Question): Promise<Exchange> {
  const question = { purpose: "question", paid: true, ...call };
  const exchange = await session.send(question);
  await settleSlip(session, question, exchange);
  return exchange;
}

export async function settleSlip(session: Session, call: Call, exchange: Exchange): Promise<void> {
  if (session.isLoneSlip(exchange)) await session.sendSpare(again(call));
}

export function again(call: Call): Call {
  return { ...call, label: `${call.label}, asked again`, watcher: undefined };
}
