import type { BaselineNote, Finding, Result } from "../../model/report.ts";
import type { Entry } from "./file.ts";

const PLACE = ["tool", "lane", "path"] as const;

export function covers(entry: Entry, checkId: string, { place }: Finding): boolean {
  return (
    entry.check === checkId && PLACE.every((part) => [undefined, place[part]?.trim()].includes(entry[part]))
  );
}

/** Only a pass shows that a failure is gone: a check that was not exercised shows nothing. */
export function nowPasses(entry: Entry, results: Result[]): boolean {
  return results.some(({ id, status }) => id === entry.check && status === "pass");
}

/** Marks the failures that entries excuse, and notes the entries that need attention. `today` is YYYY-MM-DD. */
export function applyBaseline(
  entries: Entry[],
  judged: Result[],
  today: string,
): { results: Result[]; notes: BaselineNote[] } {
  const expired = ({ expires }: Entry): boolean => expires !== undefined && expires < today;
  const results = judged.map((result): Result => {
    if (result.status !== "fail") return result;
    const findings = result.findings.map((finding) => {
      const entry = entries.find((it) => !expired(it) && covers(it, result.id, finding));
      return entry && finding.status === "fail" ? { ...finding, excusedBy: entry.reason } : finding;
    });
    const standing = findings.find(({ status, excusedBy }) => status === "fail" && !excusedBy);
    if (!standing) return { ...result, findings, excused: true };
    // What is not excused leads, so that a new leak is not hidden behind a known one.
    if (standing === findings[0]) return { ...result, findings };
    return {
      ...result,
      message: standing.message,
      findings: [standing, ...findings.filter((it) => it !== standing)],
    };
  });

  const notes = entries.flatMap((entry): BaselineNote[] => {
    const { check, expires } = entry;
    const place = PLACE.flatMap((part) => entry[part] ?? []).join(", ");
    const name = place ? `${check} (${place})` : check;
    if (nowPasses(entry, judged))
      return [{ check, kind: "now-passes", message: `${name} now passes: its entry can go.` }];
    const findings = judged.find(({ id }) => id === check)?.findings ?? [];
    if (findings.length > 0 && !findings.some((finding) => covers(entry, check, finding)))
      return [
        {
          check,
          kind: "unmatched",
          message: `The entry for ${name} matches none of the places where it fails.`,
        },
      ];
    if (!expired(entry)) return [];
    return [
      {
        check,
        kind: "expired",
        message: `The entry for ${name} expired on ${expires}, and excuses nothing.`,
      },
    ];
  });
  return { results, notes };
}
