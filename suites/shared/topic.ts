// What a topic is written with: its checks' levels, and the places in Vera's documents that they cite.

import type { CheckId, Glob, ProbeId } from "../../lib/model/api/ids.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { check, type DeclaredCheck, type Subject } from "../../lib/model/checks/check.ts";
import type { Level } from "../../lib/model/reports/report.ts";
import type { Context, Probe } from "../../lib/run/probe.ts";

/** Checks, and the probes that send requests for them. */
export type TopicItems = (DeclaredCheck | Probe)[];

/** Some of a topic, for one API. */
export type Section = (context: Context, api: Api) => TopicItems;

/** What a folder of `suites/` exports: the sections for both APIs, and those for one. */
export type Topic = Partial<Record<"both" | Api, Section[]>>;

type Usual = Pick<DeclaredCheck, "source" | "probes">;
type Details<T extends Subject> = Omit<Parameters<typeof check<T>>[0], "id" | "level" | "side" | keyof Usual>;
type Declare<Given extends keyof Usual> = <T extends Subject>(
  id: CheckId,
  details: Details<T> & Omit<Usual, Given> & Partial<Usual>,
) => DeclaredCheck;

/** `must` and `should` for a topic whose checks have this source or these probes, unless they give their own. */
export function withUsual<Given extends keyof Usual = never>(
  usual: Pick<Usual, Given>,
): Record<"must" | "should", Declare<Given>> {
  const at =
    (level: Level): Declare<Given> =>
    (id, details) =>
      check({ id, level, side: "server", ...(usual as Usual), ...details });
  return { must: at("MUST"), should: at("SHOULD") };
}

export const { must, should } = withUsual({});

/** The probes with which a check, run alone, sees an answer in each lane and some errors. */
export function someOfEach(api: Api): Glob<ProbeId>[] {
  return [`${api}.ask.plain*`, `${api}.auth.wrong-key`, `${api}.body.question`];
}

/** A place in an API's reference page. */
export function reference(api: Api, place: string): string {
  return `${api} reference, ${place}`;
}

/** A section of the v3 guide. */
export function guide(section: string): string {
  return `Agentic tools, "${section}"`;
}
