// What a topic is written with: its checks' levels, and the places in Vera's documents that they cite.

import type { CheckId } from "../lib/model/api/ids.ts";
import type { Api } from "../lib/model/api/terms.ts";
import { type Check, check, type Subject } from "../lib/model/checks/check.ts";
import type { Level } from "../lib/model/reports/report.ts";
import type { Context, Probe } from "../lib/run/probe.ts";

/** Checks, and the probes that send requests for them. */
export type TopicItems = (Check | Probe)[];

/** One part of the contract. */
export type Topic = (context: Context) => TopicItems;

type Usual = Pick<Check, "source" | "probes">;
type Details<T extends Subject> = Omit<Parameters<typeof check<T>>[0], "id" | "level" | keyof Usual>;
type Declare<Given extends keyof Usual> = <T extends Subject>(
  id: CheckId,
  details: Details<T> & Omit<Usual, Given> & Partial<Usual>,
) => Check;

/** `must` and `should` for a topic whose checks have this source or these probes, unless they give their own. */
export function withUsual<Given extends keyof Usual = never>(
  usual: Pick<Usual, Given>,
): Record<"must" | "should", Declare<Given>> {
  const at =
    (level: Level): Declare<Given> =>
    (id, details) =>
      check({ id, level, ...(usual as Usual), ...details });
  return { must: at("MUST"), should: at("SHOULD") };
}

export const { must, should } = withUsual({});

/** A place in an API's reference page. */
export function reference(api: Api, place: string): string {
  return `${api} reference, ${place}`;
}

/** A section of the v3 guide. */
export function guide(section: string): string {
  return `Agentic tools, "${section}"`;
}
