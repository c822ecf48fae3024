import type { Breach, Evidence } from "../../../lib/model/check.ts";
import type { Json } from "../../../lib/model/json.ts";
import { type Reply, successes } from "../../subjects/reply.ts";

/** A breach for each of the ids that an earlier answer had too. */
export function reusedIds(
  reply: Reply,
  evidence: Evidence,
  ids: Record<string, (reply: Reply) => Json | undefined>,
): Breach[] {
  const earlier = successes.in(evidence).filter(({ exchange }) => exchange.id < reply.exchange.id);
  return Object.entries(ids)
    .filter(([, read]) => read(reply) && earlier.some((other) => read(other) === read(reply)))
    .map(([path]) => ({ path, message: `${path} is the same as an earlier answer's` }));
}
