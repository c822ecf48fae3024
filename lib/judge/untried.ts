// Why a check saw nothing, and which of its cases a pass does not cover.

import { groupedBy } from "../basics/grouped.ts";
import { type Api, PROFILES } from "../model/api/terms.ts";
import { apisOf, type Case, type Check, type Evidence, type Observation } from "../model/checks/check.ts";
import { unseen } from "../model/checks/outcome.ts";
import { inWords, remedyFor, type Unseen } from "../model/checks/unseen.ts";
import type { Result } from "../model/reports/report.ts";
import type { Recording } from "../model/runs/recording.ts";

/** Why a check judged nothing. `missed` is the reason given for the first subject that it could not judge. */
export function whyUnseen(
  check: Check,
  missed: Unseen | undefined,
  recording: Recording,
  evidence: Evidence,
  heldUp?: Unseen,
): Unseen {
  if (!recording.tried.includes(check.id)) return recording.skipped[check.id] ?? { unseen: "not-in-traffic" };
  const isCutShort = recording.blockers.length > 0;
  // The smoke profile sends nothing for many checks. Their usual reasons would wrongly blame the target.
  if (recording.scope.profile === "smoke" && !isCutShort) return { unseen: "needs", need: "standard" };
  return (
    check.whyNot?.(evidence) ??
    missed ??
    heldUp ??
    (isCutShort ? { unseen: "cut-short" } : unseen(check.none))
  );
}

/** The check's cases that no subject tried. Undefined when all were tried. */
export function untriedCases(
  { cases = [] }: Check,
  judged: Observation[],
  recording: Recording,
  evidence: Evidence,
  heldUp?: Unseen,
): Result["untried"] {
  const tried = new Set(judged.flatMap((it) => it.cases ?? []));
  const untried = cases
    .filter(({ name }) => !tried.has(name))
    .map((it) => ({ case: it.name, why: whyUntried(it, recording, evidence, heldUp) }));
  return untried.length > 0 ? untried : undefined;
}

function whyUntried(
  { needs = [], profile = "free", whyNot }: Omit<Case<never>, "is">,
  { command, traffic, missing = [], scope, blockers }: Recording,
  evidence: Evidence,
  heldUp: Unseen | undefined,
): Unseen {
  if (traffic) return { unseen: "not-in-traffic" };
  if (command === "onboard") return { unseen: "left-out", by: "onboarding" };
  const need = needs.find((it) => missing.includes(it));
  if (need) return { unseen: "needs", need };
  const own = whyNot?.(evidence);
  if (own) return own;
  if (PROFILES.indexOf(profile) > PROFILES.indexOf(scope.profile)) return { unseen: "needs", need: profile };
  if (heldUp) return heldUp;
  if (blockers.length > 0) return { unseen: "cut-short" };
  if (scope.profile === "free" || scope.profile === "smoke") return { unseen: "needs", need: "standard" };
  // With a filter, the probes of other checks that would have brought it are not sent.
  if (scope.only.length > 0) return { unseen: "left-out", by: "only" };
  if (scope.topics?.length) return { unseen: "left-out", by: "topic" };
  return unseen("the run gave no chance to see it");
}

/** The untried cases that could arise with this target and key. */
export function openCases({ untried = [] }: Result): NonNullable<Result["untried"]> {
  return untried.filter(({ why }) => why.unseen !== "not-applicable");
}

const and = (items: Iterable<string>): string => new Intl.ListFormat("en-GB").format(new Set(items));

/** "set A and B, and give --profile full". Empty if no option would help. */
export function howToTest(reasons: Unseen[]): string {
  const needs = (why: Unseen, need: string): boolean => why.unseen === "needs" && why.need === need;
  // The widest profile that is needed does for the others.
  const narrower = PROFILES.filter((it) => reasons.some((why) => needs(why, it))).slice(0, -1);
  const remedies = reasons
    .filter((why) => !narrower.some((it) => needs(why, it)))
    .map(remedyFor)
    .filter((it) => it !== undefined);
  const steps = [...groupedBy(remedies, ([verb]) => verb)];
  return steps.map(([verb, some]) => `${verb} ${and(some.map(([, object]) => object))}`).join(", and ");
}

/** "Not tested: a 413. To test it, give --profile full." */
export function describeUntried(untried: NonNullable<Result["untried"]>): string {
  const parts = [...groupedBy(untried, ({ why }) => inWords(why))].map(([reason, some]) => {
    const how = howToTest(some.flatMap(({ why }) => (why.unseen === "needs" ? why : [])));
    const advice = how ? `To test ${some.length > 1 ? "them" : "it"}, ${how}.` : reason;
    return `Not tested: ${and(some.map((it) => it.case))}. ${advice}`;
  });
  return parts.join(" ");
}

/** The ids for `Report.criticalUntried`. */
export function criticalUntried(checks: Check[], results: Result[], apis: Api[]): string[] {
  const critical = checks.filter(
    (it) => it.impact === "critical" && apisOf(it).some((api) => apis.includes(api)),
  );
  return results
    .filter(
      (result) => critical.some(({ id }) => id === result.id) && (result.why || openCases(result).length > 0),
    )
    .map(({ id }) => id);
}
