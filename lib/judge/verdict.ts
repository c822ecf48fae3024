import { isPaid } from "../model/exchange.ts";
import { matches, requireMatches } from "../model/glob.ts";
import type { Recording } from "../model/recording.ts";
import type { Report } from "../model/report.ts";
import { SetupError, usingOptions } from "../model/setup-error.ts";
import { APIS } from "../model/terms.ts";
import { troubleOf } from "../wire/trouble.ts";
import { applyBaseline } from "./baseline/apply.ts";
import { type Baseline, readBaseline } from "./baseline/file.ts";
import { updateBaseline } from "./baseline/update.ts";
import { isExercised } from "./changes.ts";
import type { Judged } from "./fixed.ts";

export const EXIT_STATUS = { conformant: 0, "non-conformant": 1, error: 2, inconclusive: 3 } as const;

/** How results become a verdict. */
export interface VerdictOptions {
  /** Warnings fail. */
  strict?: boolean;
  /** Checks that must be exercised, or the run is inconclusive. */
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
  baseline?: Baseline & { update: boolean };
  previous?: Report;
}

/** Reads and vets the files first, so that a bad one is found before anything is paid for. */
export function readVerdictRules(options: VerdictOptions, checkIds: string[]): VerdictRules {
  const { strict = false, require = [], baseline: file, updateBaseline: update = false } = options;
  requireMatches("--require", require, checkIds);
  if (update && !file)
    throw new SetupError("--update-baseline needs --baseline FILE.").about("updateBaseline");
  return {
    strict,
    require,
    baseline: file
      ? { ...usingOptions(["baseline"], () => readBaseline(file, checkIds, update)), update }
      : undefined,
  };
}

type Conclusion = Pick<Report, "verdict" | "blockers" | "results" | "baseline">;

/** What keeps a recording from being called conformant, whatever its checks say. */
export function blockersOf({ blockers, exchanges, traffic }: Recording): string[] {
  // Someone else's reconnection may have brought the rest of an answer. Ours are judged against the first stream.
  const answers = exchanges.filter(traffic ? (it) => it.response?.status === 200 : isPaid);
  const failed = APIS.filter((api) => {
    const own = answers.filter((it) => it.api === api);
    return own.length > 0 && own.every(troubleOf);
  });
  return [
    ...blockers,
    ...failed.map((api) => `No ${api} answer came whole: each ended in an error or a cut.`),
  ];
}

export function conclude(judged: Judged[], runBlockers: string[], rules: VerdictRules): Conclusion {
  const { results: excused, baseline } = withBaseline(judged, rules, runBlockers.length === 0);
  const results = excused.map(({ sightings: _, subjects: __, rate: ___, ...result }) => result);
  const blockers = [...runBlockers];
  for (const { id, message } of results.filter((it) => matches(it.id, rules.require) && !isExercised(it))) {
    blockers.push(`${id} is required, but was not exercised. ${message}`);
  }
  const failed = results.some(({ status, excused }) => status === "fail" && !excused);
  if (!failed && blockers.length === 0 && !results.some(({ status }) => status === "pass"))
    blockers.push(results.some(isExercised) ? "No check passed." : "No check was exercised.");

  const verdict = failed ? "non-conformant" : blockers.length > 0 ? "inconclusive" : "conformant";
  return { verdict, blockers, results, baseline };
}

function withBaseline(
  judged: Judged[],
  { baseline }: VerdictRules,
  ranToEnd: boolean,
): { results: Judged[]; baseline?: Report["baseline"] } {
  if (!baseline) return { results: judged };
  const today = new Date().toISOString().slice(0, 10);
  const entries = baseline.update ? updateBaseline(baseline, judged, today, ranToEnd) : baseline.entries;
  const { results, notes } = applyBaseline(entries, judged, today, ranToEnd);
  return { results, baseline: { file: baseline.file, notes } };
}
