import type { Place, Result } from "../model/reports/report.ts";
import { ANY_CASE, findingsOf, isWithin, type Seen, type Sighting } from "./places.ts";

/** A result, with working data that reports leave out. */
export interface Judged extends Result {
  sightings: Sighting[];
  subjects: Seen[];
  /** What it judged, in words: "19 answers". */
  total?: string;
}

/** A result with the findings, status and message that its sightings give. */
export function summed(result: Judged): Judged {
  const findings = findingsOf(result.sightings, result.subjects, result);
  const [first] = findings;
  if (!first) return result;
  const shares = findings.map(({ count, place }) => `${count} of ${result.seen} requests got ${place.path}`);
  const others = first.alike === result.breaches ? "" : `; ${result.breaches} breach this check in all`;
  const message = result.byRate
    ? shares.join("; ")
    : `${first.message} (${first.alike} of ${result.total}${others})`;
  return { ...result, findings, status: first.status, message, ...(first.excusedBy && { excused: true }) };
}

/**
 * Whether an earlier failure is shown to be gone: in a run that reached its end, its case was sent again, and held.
 * A pass alone shows nothing, since a narrower run may have left that case out. Earlier releases stored no `case`;
 * then the check must have held at the same place.
 */
export function isFixed(now: Judged, earlier: Place & { case?: string }, ranToEnd: boolean): boolean {
  if (now.status !== "pass" || !ranToEnd) return false;
  const { path } = earlier;
  const samePath = ({ variant = "" }: Seen): boolean =>
    earlier.case !== undefined || !path || path.startsWith(variant);
  return now.subjects.some(
    (it) => samePath(it) && [undefined, ANY_CASE, it.case].includes(earlier.case) && isWithin(earlier, it),
  );
}
