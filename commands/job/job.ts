// Every command that reports starts and finishes here.

import { isDeepStrictEqual } from "node:util";
import { loadContract } from "../../lib/contract/load.ts";
import { makeReport } from "../../lib/judge/make-report.ts";
import { readVerdictRules, type VerdictRules, verdictOf } from "../../lib/judge/verdict.ts";
import type { Check } from "../../lib/model/check.ts";
import { apisOf } from "../../lib/model/check.ts";
import type { Exchange } from "../../lib/model/exchange.ts";
import { matches } from "../../lib/model/glob.ts";
import type { Recording, Scope } from "../../lib/model/recording.ts";
import type { Report } from "../../lib/model/report.ts";
import { SetupError, UnknownName, usingOptions } from "../../lib/model/setup-error.ts";
import type { Api } from "../../lib/model/terms.ts";
import { day } from "../../lib/model/text.ts";
import { UNFINISHED } from "../../lib/recording/journal.ts";
import { OutFolder, type Outputs, reportOutputs } from "../../lib/report/files.ts";
import { Control } from "../../lib/run/control.ts";
import type { Context } from "../../lib/run/probe.ts";
import { distinctiveSecrets, type Secrets } from "../../lib/wire/masking/secrets.ts";
import type { Options } from "./options.ts";
import { loadOwnChecks } from "./own-checks.ts";
import { type FindPrevious, previousFinder } from "./previous.ts";
import { rerunLine } from "./rerun.ts";

/** A command under way. */
export interface Job extends Context {
  command: Report["command"];
  options: Options;
  rules: VerdictRules;
  findPrevious: FindPrevious;
  control: Control;
  /** Absent when no files are wanted. */
  out?: OutFolder;
  /** What has gone wrong on our side without ending the command. */
  flaws: string[];
}

/** What a command works out from its options and the contract, before anything is sent. */
interface Work {
  checks: Check[];
  /** Replaces the options' scope. */
  scope?: Scope;
  /** The APIs that a file holds, where its scope does not say. */
  apis?: Api[];
  /** Set when the command pays for nothing, with the file that it reads. */
  free?: { input?: string };
  /**
   * The scope stored in that file, if a run wrote it. The copy in the output keeps this scope, whatever filters are
   * given now.
   */
  recordedScope?: Scope;
}

/**
 * Reads and validates every input file, so that a bad one is found before anything is paid for. Then starts the clock.
 */
export async function start<T extends Work>(
  command: Report["command"],
  options: Options,
  prepare: (context: Context) => T,
): Promise<Job & T> {
  const { scope, questions } = options;
  const contract = await usingOptions(["spec", "overlay"], () => loadContract(options));
  const context = { contract, scope, questions, ownChecks: await loadOwnChecks(options.checks) };
  const tools = contract.v3.tools.map(({ id }) => id);
  requireTools("tools", "--tools", options.tools ?? [], tools);
  requireTools("limitedTools", "--limited-tools", options.limitedTools ?? [], tools);
  requireTools("questions", "questions", Object.keys(questions ?? {}), [...tools, "none"]);
  const { unknownFormats } = contract;
  if (unknownFormats.length > 0)
    options.onNotice?.(
      `The spec has formats that are unknown, and so not checked: ${unknownFormats.join(", ")}.`,
    );
  const work = prepare(context);
  const ids = work.checks.map(({ id }) => id);
  const require = requiredOf(options, work.checks, work.apis ?? (work.scope ?? scope).apis);
  const rules = readVerdictRules({ ...options, require }, ids);
  const findPrevious = previousFinder(command, options, ids);
  const control = new Control(options);
  const { runId, startedAt } = control;
  const writer = {
    command,
    runId,
    startedAt,
    pays: !work.free && !options.mock,
    keep: options.keep,
    ...work.free,
  };
  const out = options.out === undefined ? undefined : new OutFolder(options.out, writer);
  return { ...context, ...work, command, options, rules, findPrevious, out, flaws: [], control };
}

/** A glob such as `*.stream.framing` requires nothing of an API that is left out, unless it names no other. */
function requiredOf({ require = [] }: Options, checks: Check[], apis: Api[]): string[] {
  const inScope = checks.filter((check) => apisOf(check).some((api) => apis.includes(api)));
  return require.flatMap((glob) => {
    const ids = inScope.map(({ id }) => id).filter((id) => matches(id, [glob]));
    return ids.length > 0 ? ids : glob;
  });
}

function requireTools(option: string, shown: string, named: string[], known: string[]): void {
  const unknown = named.find((tool) => !known.includes(tool));
  if (unknown !== undefined)
    throw new UnknownName(
      `${shown} names "${unknown}", which is not a tool. The tools are ${known.join(", ")}.`,
      unknown,
      known,
    ).about(option);
}

/** The run has a verdict, but something went wrong on our side: a file, a probe or a check. The exit status is 2. */
export class FlawedRun extends SetupError {
  readonly report: Report;

  constructor(report: Report, flaws: string[]) {
    const more = flaws.length > 3 ? [`There are ${flaws.length - 3} more like these.`] : [];
    super([...flaws.slice(0, 3), ...more].join(" "));
    this.report = report;
  }
}

/**
 * Stores a recording, judges it, applies the baseline and writes the reports. Onboarding passes `checklist` to add its
 * own files. Whatever goes wrong, everything that can be written is written before a FlawedRun is thrown.
 */
export function finish(
  job: Job & Work,
  given: Recording,
  checklist?: (judged: Report) => { crossed: string[]; outputs: Outputs },
): Report {
  const { out, options, flaws } = job;
  job.control.stop();
  // A run masks each exchange as it ends. A file that is judged may never have been masked.
  const keys = distinctiveSecrets(options.keys);
  const recording = job.free?.input ? withoutKeys(given, keys) : given;
  out?.record({ ...recording, scope: job.recordedScope ?? recording.scope });
  const masked = reportOf(job, recording);
  const { crossed, outputs } = checklist?.(masked) ?? {};
  const report = { ...masked, crossed, verdict: verdictOf({ ...masked, crossed }) };
  out?.write({ ...reportOutputs(report), ...outputs });
  out?.finish();
  const thrown = report.results.flatMap(({ id, error }) =>
    error === undefined ? [] : `${id} threw: ${error}.`,
  );
  const all = [...flaws, ...thrown, ...new Set(out?.failures.values())];
  if (all.length > 0) throw new FlawedRun(report, all);
  return report;
}

/** Writes the reports on what there is so far, for a command that may be killed. The baseline is left as it is. */
export function writeInterim(job: Job & Work, recording: Recording): void {
  const baseline = job.rules.baseline && { ...job.rules.baseline, update: false };
  const blockers = [...recording.blockers, UNFINISHED];
  job.out?.write(
    reportOutputs(reportOf({ ...job, rules: { ...job.rules, baseline } }, { ...recording, blockers })),
  );
}

function reportOf(job: Job & Work, recording: Recording): Report {
  const { options, out } = job;
  const rules = { ...job.rules, previous: job.findPrevious(recording.target, out?.run) };
  const judged = judgeDespiteBaseline({ ...job, rules }, recording);
  const results = judged.results.map((result) =>
    result.findings.length > 0 ? { ...result, rerun: rerunLine(result, recording, job) } : result,
  );
  // Mask once more, because a check may have decoded or joined text into a key. Every output is made from this report.
  return distinctiveSecrets(options.keys).within({ ...judged, results, config: options.config });
}

function withoutKeys(recording: Recording, keys: Secrets): Recording {
  // An exchange with no key in it stays the same object, so that what was parsed from it stays memoized.
  const masked = (exchange: Exchange): Exchange => {
    const { chunks = [], ...rest } = exchange.response ?? {};
    const texts = { ...exchange, response: exchange.response && rest };
    const clean = keys.within(texts);
    if (isDeepStrictEqual(clean, texts)) return exchange;
    return { ...clean, response: clean.response && { ...clean.response, chunks } } as Exchange;
  };
  return { ...recording, exchanges: recording.exchanges.map(masked) };
}

/**
 * If --update-baseline cannot write the file, the baseline is applied unchanged, so that the run still gets a verdict.
 */
function judgeDespiteBaseline(job: Job & Work, recording: Recording): Report {
  const { command, checks, contract, control } = job;
  const rules = { ...job.rules, today: day(control.startedAt), keepText: job.options.keepText };
  try {
    return makeReport(command, recording, checks, contract, rules);
  } catch (error) {
    if (!(error instanceof SetupError && rules.baseline?.update)) throw error;
    job.flaws.push(error.message);
    const baseline = { ...rules.baseline, update: false };
    return makeReport(command, recording, checks, contract, { ...rules, baseline });
  }
}
