import { matches } from "../basics/glob.ts";
import { SetupError, usingOptions } from "../basics/setup-error.ts";
import { API } from "../model/api/apis.ts";
import { APIS } from "../model/api/terms.ts";
import type { BaselineNote, Report, Result, Verdict } from "../model/reports/report.ts";
import { requireMatches } from "../run/plan.ts";
import { applyBaseline } from "./baseline/apply.ts";
import { type Baseline, readBaseline } from "./baseline/file.ts";
import { updateBaseline } from "./baseline/update.ts";
import { isExercised, isSameTarget } from "./changes.ts";
import { shortfallOf } from "./fates.ts";
import type { Judged } from "./fixed.ts";
import { describeUntried, openCases } from "./untried.ts";

export const EXIT_STATUS = { conformant: 0, "non-conformant": 1, error: 2, inconclusive: 3 } as const;

/** How results become a verdict. */
export interface VerdictOptions {
  /** Warnings and stale baseline entries fail. */
  strict?: boolean;
  /** Checks that must be tried in all their cases, or the run is inconclusive. */
  require?: string[];
  /** A YAML file of known failures. */
  baseline?: string;
  updateBaseline?: boolean;
  /** A report.json to compare with, or a folder that was some run's `out`. */
  previous?: string;
}

/** The verdict options with their files read. */
export interface VerdictRules {
  strict: boolean;
  require: string[];
  baseline?: Baseline;
  updateBaseline?: boolean;
  previous?: Report;
}

/** Reads and validates the files first, so that a bad one is found before anything is paid for. */
export function readVerdictRules(options: VerdictOptions, checkIds: string[]): VerdictRules {
  const { strict = false, require = [], baseline: file, updateBaseline: update = false } = options;
  requireMatches("require", require, checkIds);
  if (update && !file)
    throw new SetupError("--update-baseline needs --baseline FILE.").about("updateBaseline");
  const baseline = file ? usingOptions(["baseline"], () => readBaseline(file, checkIds, update)) : undefined;
  return { strict, require, baseline, updateBaseline: update };
}

/** What the verdict needs to know of a run, beside its results. */
export interface RunEvidence extends Pick<Report, "startedAt" | "target" | "mock" | "questions" | "traffic"> {
  /** Why it was cut short. */
  blockers: string[];
  /** The day, in UTC, against which entries of the baseline expire. */
  today: string;
}

type Conclusion = Pick<Report, "blockers" | "results" | "baseline" | "endedExcuses">;

/** The baseline's entries that fail a run: with `--strict`, all that need attention. */
export function staleNotes({ scope, baseline }: Pick<Report, "scope" | "baseline">): BaselineNote[] {
  return scope.strict ? (baseline?.notes ?? []) : [];
}

/** The verdict of every command. It is conformant only if nothing failed and nothing is missing from the evidence. */
export function verdictOf({
  results,
  blockers,
  baseline,
  crossed = [],
  scope,
}: Pick<Report, "results" | "blockers" | "baseline" | "crossed" | "scope">): Verdict {
  const failed = results.some(({ status, excused }) => status === "fail" && !excused);
  if (failed || staleNotes({ scope, baseline }).length > 0 || crossed.length > 0) return "non-conformant";
  return blockers.length > 0 ? "inconclusive" : "conformant";
}

/** Applies the baseline, and lists what the evidence lacks. `isWhole` says that a pass in this run can show a fix. */
export function conclude(
  judged: Judged[],
  run: RunEvidence,
  rules: VerdictRules,
): Conclusion & { isWhole: boolean } {
  // A run that was cut short lacks answers for that reason, and the target is not to blame for them.
  const blockers = run.blockers.length > 0 ? [...run.blockers] : missingAnswers(run);
  const isWhole = blockers.length === 0;
  const { results: excused, ...baseline } = withBaseline(judged, run, rules, isWhole);
  const results = excused.map(({ sightings: _, subjects: __, total: ___, ...result }) => result);
  for (const { id, error } of results)
    if (error !== undefined) blockers.push(`${id} threw an error, so its result is unknown.`);
  blockers.push(...results.filter(({ id }) => matches(id, rules.require)).flatMap(unmetRequirement));
  if (blockers.length === 0 && !results.some((it) => isExercised(it) && !it.excused))
    blockers.push(
      results.some(isExercised)
        ? "No check passed: the run saw only failures that the baseline excuses."
        : "No check was exercised.",
    );
  return { blockers, results, ...baseline, isWhole };
}

function missingAnswers({ questions, traffic }: RunEvidence): string[] {
  if (!questions) return [];
  // A run may plan no answer, but traffic has no plan.
  if (traffic && Object.keys(questions).length === 0)
    return [`No request came for ${APIS.map((api) => API[api].path).join(" or ")}.`];
  return APIS.flatMap((api) => shortfallOf(api, questions[api]) ?? []);
}

function unmetRequirement(result: Result): string[] {
  if (!isExercised(result)) return [`${result.id} is required, but was not exercised. ${result.message}`];
  const open = openCases(result);
  return open.length > 0
    ? [`${result.id} is required, but was not tried in full. ${describeUntried(open)}`]
    : [];
}

/** Updates the baseline if that was asked for, and excuses what it covers. */
export function withBaseline(
  judged: Judged[],
  run: RunEvidence,
  { baseline, previous, updateBaseline: update }: VerdictRules,
  isWhole: boolean,
): Pick<Report, "baseline" | "endedExcuses"> & { results: Judged[] } {
  const ended = previous && isSameTarget(run, previous) ? previous.endedExcuses : undefined;
  if (!baseline) return { results: judged, endedExcuses: ended };
  const entries = update ? updateBaseline(baseline, judged, run.today, isWhole) : baseline.entries;
  const { notes, ...rest } = applyBaseline(entries, judged, { ...run, isWhole, ended });
  return { ...rest, baseline: { file: baseline.file, notes } };
}
