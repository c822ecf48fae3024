// What a baseline excuses, and which of its entries need attention. It depends on one run, the file and the date.

import type { TopicId } from "../../model/checks/topics.ts";
import { type Finding, IMPACTS } from "../../model/reports/finding.ts";
import type { BaselineNote } from "../../model/reports/report.ts";
import type { Privacy } from "../../privacy/privacy.ts";
import type { FindingRules } from "../findings/findings.ts";
import { isWithin, showsAbsence } from "../findings/situation.ts";
import type { Judged } from "../judge.ts";
import type { Entry } from "./file.ts";

/** A baseline is for failures, and for drift, which keeps warning until it is accepted. */
export function isExcusable(status: Finding["status"], topic: TopicId): boolean {
  return status === "fail" || topic === "drift";
}

type Mistaken = Pick<Finding, "mistake" | "path"> & { variant?: string };

function names(entry: Entry, { mistake, path, variant }: Mistaken, privacy: Privacy): boolean {
  if (entry.mistake) return entry.mistake === mistake && entry.path === path;
  // The earlier formats could begin a path with the subject's variant, such as its status.
  return !entry.path || [path, variant, `${variant} ${path}`].includes(privacy.path(entry.path));
}

const hasExpired = ({ expires }: Entry, today: string): boolean => expires !== undefined && expires < today;

export function excuser(entries: Entry[], today: string, privacy: Privacy): FindingRules["excuse"] {
  const inForce = entries.filter((entry) => !hasExpired(entry, today));
  return ({ id, topic }, breach) =>
    inForce.find(
      (entry) =>
        entry.check === id &&
        isExcusable(breach.status, topic) &&
        IMPACTS.indexOf(breach.impact) >= IMPACTS.indexOf(entry.impact) &&
        names(entry, breach, privacy) &&
        isWithin(entry, breach),
    )?.reason;
}

/**
 * Whether a run that reached its end shows an entry's failure to be gone. Drift is exempt, since only the previous
 * report can show it, and the exit status must not depend on that.
 */
export function isGone(entry: Entry, results: Judged[]): boolean {
  const result = results.find(({ id }) => id === entry.check);
  if (!result || entry.intermittent || result.topic === "drift") return false;
  const { findings, observations, untried = [] } = result;
  // A smaller profile may send the same request, and leave out what makes it fail, such as an overlap.
  if (untried.some(({ why }) => why.unseen === "needs" && why.need === "standard")) return false;
  // An entry that names no mistake and no request could be about any of its check's subjects.
  const isVague = !entry.mistake && !entry.case && entry.path !== undefined;
  const tried = observations.filter(
    ({ subject: { variant = "" } }) => !isVague || entry.path?.startsWith(variant),
  );
  const isThere = findings.some(
    ({ mistake, path, breaches }) =>
      (!entry.mistake || (entry.mistake === mistake && entry.path === path)) &&
      breaches.some((it) => isWithin(entry, it)),
  );
  return !isThere && showsAbsence(tried, entry.path, entry);
}

/** The entries that need attention. `isWhole` says that the run reached its end. */
export function notesOn(
  entries: Entry[],
  results: Judged[],
  today: string,
  isWhole: boolean,
): BaselineNote[] {
  return entries.flatMap((entry, at): BaselineNote[] => {
    const { check, mistake, path, expires, reason } = entry;
    const name = `Entry ${at + 1} of the baseline, for ${[check, mistake ?? [], path ?? []].flat().join(":")},`;
    const note = (kind: BaselineNote["kind"], what: string): BaselineNote[] => [
      { check, kind, message: `${name} ${what}` },
    ];
    if (isWhole && isGone(entry, results))
      return note(
        "now-passes",
        'excuses a failure that is gone. Remove it, or run with --update-baseline. If the failure comes and goes, add "intermittent: true" and "expires".',
      );
    if (hasExpired(entry, today)) return note("expired", `expired on ${expires}, and covers nothing.`);
    const findings = results.find(({ id }) => id === check)?.findings ?? [];
    const isMissed = findings.some(({ status, excusedBy }) => status === "fail" && excusedBy === undefined);
    return isMissed && !findings.some(({ excusedBy }) => excusedBy === reason)
      ? note(
          "unmatched",
          "does not cover this run's failure, which differs in its mistake, path, impact, tool, turn, or in being streamed or JSON.",
        )
      : [];
  });
}
