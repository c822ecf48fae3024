import type { Changes, Report, Result } from "../model/report.ts";

export function isExercised({ status }: Result): boolean {
  return status !== "skip" && status !== "inconclusive";
}

/** Each place where a check is breached, and how badly. */
function breachesOf(result: Result | undefined): string[] {
  return (result?.findings ?? []).map(({ status, place }) =>
    JSON.stringify([status, place.tool, place.lane, place.path]),
  );
}

/** A check is newly broken if it is breached at a new place too, and fixed only if it was seen to pass. */
export function compareReports(previous: Report, results: Result[]): Changes {
  const earlier = new Map(previous.results.map((result) => [result.id, result]));
  const ids = (changed: (now: Result, before: Result | undefined) => boolean | undefined): string[] =>
    results.filter((result) => changed(result, earlier.get(result.id))).map(({ id }) => id);
  return {
    previousRunId: previous.runId,
    newlyBroken: ids(
      (now, before) =>
        !(now.status === "warn" && before?.status === "fail") &&
        breachesOf(now).some((breach) => !breachesOf(before).includes(breach)),
    ),
    newlyFixed: ids((now, before) => now.status === "pass" && breachesOf(before).length > 0),
    noLongerExercised: ids((now, before) => before && isExercised(before) && !isExercised(now)),
  };
}
