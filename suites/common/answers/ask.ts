import type { Exchange } from "../../../lib/model/exchange.ts";
import type { Purpose } from "../../../lib/model/ids.ts";
import type { Lane } from "../../../lib/model/terms.ts";
import type { Outgoing, Session } from "../../../lib/run/probe.ts";

/** Offers compression, under which some proxies hold a stream back. */
export const GZIP = { "accept-encoding": "gzip" };

export const LANE_NAMES: Record<Lane, string> = { streamed: "streamed", json: "JSON lane" };

/** A request whose purpose, unless it says otherwise, is an ordinary question. */
export type Question = Omit<Outgoing, "purpose"> & { purpose?: Purpose };

/** Asks for a paid answer, and once more if it holds something that may be only the model's slip. */
export async function ask(session: Session, outgoing: Question): Promise<Exchange> {
  const question: Outgoing = { purpose: "question", paid: true, ...outgoing };
  const exchange = await session.send(question);
  await settleSlip(session, question, exchange);
  return exchange;
}

export async function settleSlip(session: Session, outgoing: Outgoing, exchange: Exchange): Promise<void> {
  await session.settleSlips(exchange, () => session.sendSpare(again(outgoing)));
}

export function again(outgoing: Outgoing): Outgoing {
  return { ...outgoing, label: `${outgoing.label}, asked again`, watcher: undefined };
}
