// The ways in which one body can travel. None of them may change the reply.

import type { Json } from "../../../lib/basics/json.ts";
import { type Exchange, isChunked } from "../../../lib/model/runs/exchange.ts";
import type { Outgoing } from "../../../lib/run/probe.ts";
import { CLIENT_HEADERS } from "../walks/settings.ts";

export interface Delivery {
  /** Follows "sent". */
  name: string;
  headers?: Record<string, string>;
  spell?(body: Json): string;
}

/** Writes the first letter of each name and each text as an escape, which hides it from code that searches the bytes. */
function escaped(body: Json): string {
  const asEscape = (letter: string): string => `\\u00${letter.charCodeAt(0).toString(16)}`;
  return JSON.stringify(body).replace(/"[^"\\]*(?:\\.[^"\\]*)*"/g, (text) =>
    text.replace(/(?<=^")\w/, asEscape),
  );
}

const asClient = (headers: Record<string, string> = {}): Delivery => ({
  name: `with the headers ${JSON.stringify(headers)}`,
  headers,
});

export const IN_CHUNKS: Delivery = { name: "in chunks", headers: { "transfer-encoding": "chunked" } };
export const ESCAPED: Delivery = { name: "with \\u escapes", spell: escaped };

/** There is an odd number of them, so that each meets both lanes. */
const DELIVERIES: (Delivery | undefined)[] = [
  undefined,
  asClient(CLIENT_HEADERS[1]),
  IN_CHUNKS,
  ESCAPED,
  asClient(CLIENT_HEADERS[2]),
  { name: "with white space", spell: (body) => `\r\n${JSON.stringify(body, null, "\t")} \n` },
  asClient(CLIENT_HEADERS[3]),
];

/** The way for a probe's nth request. It does not depend on the seed, so a finding has the same id every night. */
export function nthDelivery(at: number): Delivery | undefined {
  return DELIVERIES[at % DELIVERIES.length];
}

/** A request whose body is yet to be written. */
export interface Unwritten extends Outgoing {
  /** The number of its delivery. By default it is the request's place in its probe. */
  way?: number;
  /** Makes the written text no JSON. */
  spoil?(text: string): string;
}

export function delivered({ spoil, ...outgoing }: Unwritten, delivery?: Delivery): Outgoing {
  const { body, headers } = outgoing;
  const written = body === undefined ? undefined : (delivery?.spell ?? JSON.stringify)(body);
  const text = written && spoil ? spoil(written.trimEnd()) : written;
  return { ...outgoing, text, headers: { ...delivery?.headers, ...headers } };
}

/** What a request's delivery has that a server may treat differently. */
export function deliveryTraits({ request }: Exchange): string[] {
  return [
    isChunked(request) && "in chunks",
    /^{"\\u00/.test(request.body ?? "") && "with \\u escapes",
    request.headers["content-type"]?.includes("charset") === true && "with a charset",
  ].filter((it) => it !== false);
}
