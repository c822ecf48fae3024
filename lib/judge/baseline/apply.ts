import { day } from "../../basics/text.ts";
import { type BaselineNote, isDrift, type Report, type Result } from "../../model/reports/report.ts";
import { isFixed, type Judged, summed } from "../fixed.ts";
import { covers, type Sighting } from "../places.ts";
import type { Entry } from "./file.ts";

/**
 * For a failure that only a seeded walk showed, finds the same failure in the fixed cases. A baseline entry for those
 * excuses it too, since no entry can name the random settings of every future run. This never applies to a critical
 * failure.
 */
export function fixedTwins({ seeded, detail }: Sighting, { sightings, impact }: Judged): Sighting[] {
  if (!seeded || impact === "critical") return [];
  return sightings.filter((it) => !it.seeded && it.status === "fail" && it.detail === detail);
}

/** A baseline is for failures, and for drift, which keeps warning until it is accepted. */
export function isExcusable({ status }: Pick<Result, "status">, result: Pick<Result, "id">): boolean {
  return status === "fail" || (status === "warn" && isDrift(result));
}

/** Marks the failures that entries excuse. */
export function excuse(entries: Entry[], results: Judged[]): Judged[] {
  return results.map((result) => {
    const own = entries.filter(({ check }) => check === result.id);
    if (!isExcusable(result, result) || own.length === 0) return result;
    const sightings = result.sightings.map((it) => {
      const alike = [it, ...fixedTwins(it, result)];
      const entry = isExcusable(it, result) && own.find((place) => alike.some((one) => covers(place, one)));
      return entry ? { ...it, excusedBy: entry.reason } : it;
    });
    return summed({ ...result, sightings });
  });
}

export function nowPasses(entry: Entry, results: Judged[], ranToEnd: boolean): boolean {
  return results.some((result) => result.id === entry.check && isFixed(result, entry, ranToEnd));
}

/** Identifies an entry by all its fields, so that editing its reason or its date makes it a new entry. */
function keyOf({ check, tool, lane, turn, path, reason, expires }: Entry): string {
  return [check, tool, lane, turn, path, reason, expires].filter(Boolean).join(" | ");
}

interface Moment {
  /** YYYY-MM-DD. */
  today: string;
  startedAt: string;
  /** A pass in this run can show a fix. */
  isWhole: boolean;
  ended: Report["endedExcuses"];
}

/**
 * Excuses the failures that active entries cover, and notes the entries that need attention. An entry ends once its
 * failure is shown fixed.
 */
export function applyBaseline(
  entries: Entry[],
  judged: Judged[],
  { today, startedAt, isWhole, ended = [] }: Moment,
): Pick<Report, "endedExcuses"> & { results: Judged[]; notes: BaselineNote[] } {
  const states = entries.map((entry) => {
    const passes = nowPasses(entry, judged, isWhole);
    const fixedAt =
      ended.find((it) => it.entry === keyOf(entry))?.fixedAt ?? (passes ? startedAt : undefined);
    // A recording from before the fix may be judged after it.
    const hasEnded = fixedAt !== undefined && fixedAt <= startedAt;
    const hasExpired = entry.expires !== undefined && entry.expires < today;
    return { entry, passes, fixedAt, hasEnded, hasExpired };
  });
  const notes = states.flatMap(({ entry, passes, fixedAt = "", hasEnded, hasExpired }): BaselineNote[] => {
    const { check, tool, lane, turn, path, expires } = entry;
    const place = [tool, lane, turn, path].filter(Boolean).join(", ");
    const name = place ? `${check} (${place})` : check;
    const note = (kind: BaselineNote["kind"], message: string): BaselineNote[] => [{ check, kind, message }];
    if (passes) return note("now-passes", `${name} now passes, so its entry can be removed.`);
    if (hasEnded)
      return note(
        "expired",
        `${name} was shown fixed on ${day(fixedAt)}, so its entry excuses nothing. Remove the entry, or renew it with a new reason.`,
      );
    const sightings = judged.find(({ id }) => id === check)?.sightings ?? [];
    if (sightings.some(({ status }) => status === "fail") && !sightings.some((it) => covers(entry, it)))
      return note("unmatched", `The entry for ${name} matches none of the places where it fails.`);
    return hasExpired
      ? note("expired", `The entry for ${name} expired on ${expires}, and excuses nothing.`)
      : [];
  });
  const inForce = states.filter((it) => !it.hasEnded && !it.hasExpired).map(({ entry }) => entry);
  return {
    results: excuse(inForce, judged),
    notes,
    endedExcuses: states.flatMap(({ entry, fixedAt }) => (fixedAt ? { entry: keyOf(entry), fixedAt } : [])),
  };
}
