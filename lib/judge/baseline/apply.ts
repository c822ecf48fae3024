import type { BaselineNote } from "../../model/report.ts";
import type { Judged } from "../fixed.ts";
import { isFixed, summed } from "../fixed.ts";
import type { Sighting } from "../places.ts";
import { covers } from "../places.ts";
import type { Entry } from "./file.ts";

/**
 * For a failure that only a seeded walk showed, the same failure in the fixed cases. An entry for those stands for it,
 * since no entry can name the settings of every night to come. Nothing critical is excused so.
 */
export function fixedTwins({ seeded, detail }: Sighting, { sightings, impact }: Judged): Sighting[] {
  if (!seeded || impact === "critical") return [];
  return sightings.filter((it) => !it.seeded && it.status === "fail" && it.detail === detail);
}

/** Marks the failures that entries excuse. */
export function excuse(entries: Entry[], results: Judged[]): Judged[] {
  return results.map((result) => {
    const own = entries.filter(({ check }) => check === result.id);
    if (result.status !== "fail" || own.length === 0) return result;
    const sightings = result.sightings.map((it) => {
      const alike = [it, ...fixedTwins(it, result)];
      const entry = it.status === "fail" && own.find((place) => alike.some((one) => covers(place, one)));
      return entry ? { ...it, excusedBy: entry.reason } : it;
    });
    return summed({ ...result, sightings });
  });
}

export function nowPasses(entry: Entry, results: Judged[], ranToEnd: boolean): boolean {
  return results.some((result) => result.id === entry.check && isFixed(result, entry, ranToEnd));
}

/** Excuses what the entries in force cover, and notes those that need attention. `today` is YYYY-MM-DD. */
export function applyBaseline(
  entries: Entry[],
  judged: Judged[],
  today: string,
  ranToEnd: boolean,
): { results: Judged[]; notes: BaselineNote[] } {
  const expired = ({ expires }: Entry): boolean => expires !== undefined && expires < today;
  const notes = entries.flatMap((entry): BaselineNote[] => {
    const { check, tool, lane, turn, path, expires } = entry;
    const place = [tool, lane, turn, path].filter(Boolean).join(", ");
    const name = place ? `${check} (${place})` : check;
    const note = (kind: BaselineNote["kind"], message: string): BaselineNote[] => [{ check, kind, message }];
    if (nowPasses(entry, judged, ranToEnd))
      return note("now-passes", `${name} now passes: its entry can go.`);
    const sightings = judged.find(({ id }) => id === check)?.sightings ?? [];
    if (sightings.some(({ status }) => status === "fail") && !sightings.some((it) => covers(entry, it)))
      return note("unmatched", `The entry for ${name} matches none of the places where it fails.`);
    return expired(entry)
      ? note("expired", `The entry for ${name} expired on ${expires}, and excuses nothing.`)
      : [];
  });
  return {
    results: excuse(
      entries.filter((it) => !expired(it)),
      judged,
    ),
    notes,
  };
}
