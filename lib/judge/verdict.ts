import { matches } from "../basics/glob.ts";
import { SetupError, usingOptions } from "../basics/setup-error.ts";
import { API } from "../model/api/apis.ts";
import { APIS } from "../model/api/terms.ts";
import type { BaselineNote, Report, Result, Verdict } from "../model/reports/report.ts";
import { isExercised, isFailure } from "../model/reports/report.ts";
import { requireMatches } from "../run/plan.ts";
import { type Baseline, type Known, readBaseline } from "./baseline/file.ts";
import { shortfallOf } from "./fates.ts";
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
  /** Names the target, so that its history follows it to another URL. */
  name?: string;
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
export function readVerdictRules(options: VerdictOptions, known: Known): VerdictRules {
  const { strict = false, require = [], baseline: file, updateBaseline: update = false } = options;
  requireMatches("require", require, known.checks);
  if (update && !file)
    throw new SetupError("--update-baseline needs --baseline FILE.").about("updateBaseline");
  const baseline = file ? usingOptions(["baseline"], () => readBaseline(file, known, update)) : undefined;
  return { strict, require, baseline, updateBaseline: update };
}

/** The baseline's entries that fail a run: with `--strict`, those that have expired or match nothing. */
export function staleNotes({ scope, baseline }: Pick<Report, "scope" | "baseline">): BaselineNote[] {
  return scope.strict ? (baseline?.notes.filter(({ kind }) => kind !== "now-passes") ?? []) : [];
}

/** The entries whose failures are gone. They change no verdict, but the command exits 2 until they are removed. */
export function spentNotes({ baseline }: Pick<Report, "baseline">): BaselineNote[] {
  return baseline?.notes.filter(({ kind }) => kind === "now-passes") ?? [];
}

/** The verdict of every command. It is conformant only if nothing failed and nothing is missing from the evidence. */
export function verdictOf({
  results,
  blockers,
  baseline,
  crossed = [],
  scope,
}: Pick<Report, "results" | "blockers" | "baseline" | "crossed" | "scope">): Verdict {
  if (results.some(isFailure) || staleNotes({ scope, baseline }).length > 0 || crossed.length > 0)
    return "non-conformant";
  return blockers.length > 0 ? "inconclusive" : "conformant";
}

/** What the results lack for a verdict. `isWhole` says that the run reached its end, with enough answers. */
export function gapsIn(results: Result[], { require, strict }: VerdictRules, isWhole: boolean): string[] {
  // Whether drift can be judged depends on the previous report, and the exit status must not.
  const required = results.filter(({ id, topic }) => topic !== "drift" && matches(id, require));
  const gaps = [
    ...results.flatMap(({ id, error }) =>
      error === undefined ? [] : `${id} threw an error, so its result is unknown.`,
    ),
    ...required.flatMap(unmetRequirement),
  ];
  const exercised = results.filter((it) => isExercised(it) && (strict || it.topic !== "drift"));
  if (gaps.length > 0 || !isWhole || exercised.some(({ excused }) => !excused)) return gaps;
  if (exercised.length > 0) return ["No check passed: the run saw only known failures."];
  return results.some(isExercised)
    ? ["Only drift was judged, and that decides a verdict only under --strict."]
    : ["No check was tested."];
}

/** Why there are too few answers for a verdict, if there are. */
export function missingAnswers({ questions, traffic }: Pick<Report, "questions" | "traffic">): string[] {
  if (!questions) return [];
  // A run may plan no answer, but traffic has no plan.
  if (traffic && Object.keys(questions).length === 0)
    return [`No request came for ${APIS.map((api) => API[api].path).join(" or ")}.`];
  return APIS.flatMap((api) => shortfallOf(api, questions[api]) ?? []);
}

function unmetRequirement(result: Result): string[] {
  if (!isExercised(result)) return [`${result.id} is required, but was not tested. ${result.message}`];
  const open = openCases(result);
  return open.length > 0
    ? [`${result.id} is required, but was not fully tested. ${describeUntried(open)}`]
    : [];
}
