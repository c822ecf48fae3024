import type { Place, Result } from "../model/report.ts";

/** A case on which a check was seen to hold. */
export interface Held extends Omit<Place, "path"> {
  case: string;
}

/** A result, with what only judging needs. Reports leave that out. */
export interface Judged extends Result {
  held: Held[];
}

/**
 * Whether an earlier failure is shown to be gone: its case was sent again, and held. A pass alone shows nothing,
 * since a narrower or shorter run may have left that case out. Without a `case`, as earlier releases stored them,
 * it is enough that the check held at the same place in a run that reached its end.
 */
export function isFixed(now: Judged, earlier: Partial<Held>, ranToEnd: boolean): boolean {
  if (now.status !== "pass" || (earlier.case === undefined && !ranToEnd)) return false;
  const parts = ["case", "tool", "lane", "turn"] as const;
  return now.held.some((held) => parts.every((part) => [undefined, held[part]].includes(earlier[part])));
}
