// Groups a check's breaches into findings. Each breach has an exact spot (variant, tool, lane and turn). A finding's
// place keeps only the parts of those spots that set the failing subjects apart from the passing ones.

import { groupedBy } from "../basics/grouped.ts";
import type { Subject } from "../model/checks/check.ts";
import type { Breach } from "../model/checks/outcome.ts";
import type { Finding, Place, Result } from "../model/reports/report.ts";
import { laneOf } from "../wire/read.ts";
import { toolOfTurn, turnOf } from "../wire/turn.ts";

/** Exactly where a subject is. */
export interface Spot extends Omit<Place, "path"> {
  /** Which of the check's cases it is, such as a status or the field that was wrong. */
  variant?: string;
}

/** The breaches at one exact spot. */
export interface Sighting extends Finding {
  spot: Spot;
  /** The breach's own path, with `*` for list positions. */
  detail?: string;
  /** `mistake` tells apart different mistakes at one spot. `rank` orders them, and 0 is the worst. */
  mistake: string;
  rank: number;
  /** The subjects that show it (for a slip, the answers), each with the number of similar ones that it stands for. */
  units: Map<object, number>;
  /** A slip that every answer of its kind has, but in too few answers to count as a habit. */
  unsettled?: boolean;
  /** Only a seeded walk showed it, so a run with another seed may not. */
  seeded?: boolean;
}

/** A subject that was judged, with the `detail` of each of its breaches. */
export interface Seen extends Spot {
  case: string;
  details: (string | undefined)[];
  /** Its response was not read to the end, so a fault may have been in the rest. */
  partial?: boolean;
}

const PARTS = ["variant", "tool", "lane", "turn"] as const;
/** Every choice of parts, the shortest first. */
const CHOICES = Array.from({ length: 2 ** PARTS.length }, (_, bits) =>
  PARTS.filter((_, at) => bits & (1 << at)),
).sort((a, b) => a.length - b.length);

/** Keeps some parts of a spot, and drops the rest. */
type Cut = (spot: Spot) => Spot;
const CUTS = [(spot: Spot): Spot => spot, anyTool].flatMap((view) =>
  CHOICES.map(
    (parts): Cut =>
      (spot) =>
        Object.fromEntries(parts.map((part) => [part, view(spot)[part]])),
  ),
);

export const anyIndex = (path: string): string => path.replace(/\/\d+(?=\/|$)/g, "/*");
const anyPosition = (path: string | undefined): string | undefined => path && anyIndex(path).slice(0, 200);

export function joinedLeaks(some: string[] | undefined, more: string[] | undefined): string[] | undefined {
  return some && more ? [...new Set([...some, ...more])] : (some ?? more);
}

export function spotOf(subject: Subject, breach: Partial<Breach> = {}): Spot {
  const { exchange } = subject;
  return {
    variant: anyPosition(subject.variant),
    tool: (breach.tool ?? subject.tool ?? toolOfTurn(exchange))?.slice(0, 100),
    lane: breach.lane ?? subject.lane ?? (exchange.request.method === "POST" ? laneOf(exchange) : undefined),
    turn: turnOf(exchange),
  };
}

export function detailOf({ path }: Breach): string | undefined {
  return anyPosition(path);
}

export function placeOf({ variant, tool, lane, turn }: Spot, detail: string | undefined): Place {
  const path = [variant, detail].filter(Boolean).join(" ");
  return { ...(tool && { tool }), ...(lane && { lane }), ...(turn && { turn }), ...(path && { path }) };
}

/**
 * As a place's tool, this means any turn that was not declined. Listing the tools seen would miss those of a later run.
 */
const NOT_STOP = "not stop";

function anyTool(spot: Spot): Spot {
  return spot.tool && spot.tool !== "stop" ? { ...spot, tool: NOT_STOP } : spot;
}

/** Whether a spot has a place's tool, lane and turn. */
export function isWithin(place: Place, spot: Spot): boolean {
  const seen = place.tool === NOT_STOP ? anyTool(spot) : spot;
  return (["tool", "lane", "turn"] as const).every((part) =>
    [undefined, seen[part]?.trim()].includes(place[part]),
  );
}

/** Whether a place includes a sighting. A part that the place leaves out matches anything. */
export function covers(place: Place, { spot, detail }: Sighting): boolean {
  const paths = [undefined, spot.variant, detail, placeOf(spot, detail).path].map((path) => path?.trim());
  return paths.includes(place.path) && isWithin(place, spot);
}

/**
 * A place for each sighting of one fault. Together they are the fewest places that include every sighting and no
 * subject in `free`, which passed. If nothing tells the two groups apart, or there is nothing to compare, each keeps
 * the place that its check gave.
 */
function narrowed(sightings: Sighting[], free: Spot[]): Place[] {
  const count = (cut: Cut): number => new Set(sightings.map(({ spot }) => JSON.stringify(cut(spot)))).size;
  const tellsApart = (cut: Cut): boolean => {
    const others = free.map(cut);
    return !sightings
      .map(({ spot }) => cut(spot))
      .some((spot) => others.some((it) => PARTS.every((part) => [undefined, it[part]].includes(spot[part]))));
  };
  const alone = free.length === 0 && sightings.length === 1 && sightings[0]?.count === 1;
  const [best] = alone ? [] : CUTS.filter(tellsApart).sort((a, b) => count(a) - count(b));
  return sightings.map(({ spot, detail, place }) => (best ? placeOf(best(spot), detail) : place));
}

/** As a finding's case, this means that every subject failed, in several cases. A pass in any case then shows a fix. */
export const ANY_CASE = "any";

/** The most places to report for one check. Any more are counted together as one. */
export const MOST_PLACES = 50;

/**
 * One finding for each cause and place, with its worst sighting as the example. Findings that are not excused come
 * first.
 */
export function findingsOf(
  sightings: Sighting[],
  seen: Seen[],
  { slip, byRate }: Pick<Result, "slip" | "byRate">,
): Finding[] {
  // An answer that is part of a habit is not reported again, as a warning of the same slip.
  const failures = slip ? sightings.filter(({ status }) => status === "fail") : [];
  const repeatsFailure = ({ units, detail }: Sighting): boolean =>
    [...units.keys()].every((unit) => failures.some((it) => it.detail === detail && it.units.has(unit)));
  const shown = sightings.filter((it) => it.status === "fail" || !repeatsFailure(it));
  const causes = groupedBy(shown, (it) => JSON.stringify([it.status, it.excusedBy, it.detail]));
  const atPlaces = new Map<string, [Sighting, ...Sighting[]]>();
  for (const cause of causes.values()) {
    const free = seen.filter(({ details, partial }) => !partial && !details.includes(cause[0]?.detail));
    // Slips and transient errors fall at random, so their tool, lane and turn mean nothing.
    const scattered = byRate || (slip && cause[0]?.status === "warn");
    const places = scattered ? cause.map(({ detail }) => placeOf({}, detail)) : narrowed(cause, free);
    const isGeneral = free.length === 0 && new Set(seen.map((it) => it.case)).size > 1;
    for (const [at, it] of cause.entries()) {
      const key = JSON.stringify([it.status, it.excusedBy, places[at]]);
      const placed = { ...it, place: places[at] ?? {}, ...(isGeneral && { case: ANY_CASE }) };
      atPlaces.set(key, [...(atPlaces.get(key) ?? []), placed] as [Sighting]);
    }
  }
  const group = ({ status, excusedBy }: Finding): number => (status === "warn" ? 2 : 0) + (excusedBy ? 1 : 0);
  return [...atPlaces.values()].sort(([a], [b]) => group(a) - group(b) || a.rank - b.rank).map(merged);
}

function merged(sightings: [Sighting, ...Sighting[]]): Finding {
  const { spot, detail, mistake, rank, units, unsettled, seeded, ...example } = sightings[0];
  const alike = new Map(sightings.flatMap((it) => (it.mistake === mistake ? [...it.units] : [])));
  return {
    ...example,
    count: sightings.reduce((sum, { count }) => sum + count, 0),
    alike: [...alike.values()].reduce((sum, times) => sum + times, 0),
    leaks: sightings.map(({ leaks }) => leaks).reduce(joinedLeaks),
  };
}
