// Every command that reports ends here: its recording is stored and judged, and the reports are written.

import { isDeepStrictEqual } from "node:util";
import { messageOf, SetupError } from "../../lib/basics/setup-error.ts";
import { abridged } from "../../lib/basics/text.ts";
import { makeReport } from "../../lib/judge/make-report.ts";
import { spentNotes, verdictOf } from "../../lib/judge/verdict.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Recording } from "../../lib/model/runs/recording.ts";
import { UNFINISHED } from "../../lib/recording/journal.ts";
import { OutFolder, type Outputs, reportOutputs } from "../../lib/report/files.ts";
import { notRunOutputs } from "../../lib/report/not-run.ts";
import { realClock } from "../../lib/system/clock.ts";
import { distinctiveSecrets, keysInEnvironment, Secrets } from "../../lib/wire/masking/secrets.ts";
import { driftOf } from "../../suites/drift/drift.ts";
import { carriedBy } from "../../suites/threads/saved.ts";
import type { Job, Work } from "./job.ts";
import type { Options } from "./options.ts";
import { rerunLine, rerunOptions } from "./rerun.ts";
import { resendOf } from "./resend.ts";

/** The run has a verdict, but something must be put right on our side: a file, a probe, a check or the baseline. The exit status is 2. */
export class FlawedRun extends SetupError {
  readonly report: Report;

  constructor(report: Report, flaws: string[]) {
    super(abridged(flaws, 3, (more) => `There are ${more} more like these.`).join(" "));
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
  checklist?: (judged: Report) => Pick<Report, "crossed" | "checklist"> & { outputs: Outputs },
): Report {
  const { out, options, flaws } = job;
  job.control.stop();
  // A run masks each exchange as it ends. A file that is judged may never have been masked.
  const keys = distinctiveSecrets(options.keys);
  const recording = job.free?.input ? withoutKeys(given, keys) : given;
  out?.record({ ...recording, scope: job.recordedScope ?? recording.scope });
  const masked = reportOf(job, recording);
  const { outputs, ...status } = checklist?.(masked) ?? {};
  const report = { ...masked, ...status, verdict: verdictOf({ ...masked, ...status }) };
  out?.write({ ...reportOutputs(report), ...outputs });
  out?.finish();
  const thrown = report.results.flatMap(({ id, error }) =>
    error === undefined ? [] : `${id} threw: ${error}.`,
  );
  const spent = spentNotes(report).map(({ message }) => message);
  const all = [...flaws, ...thrown, ...spent, ...new Set(out?.failures.values())];
  if (all.length > 0) throw new FlawedRun(report, all);
  return report;
}

/** Puts the cause of a run that ended with no verdict at the top of `--out`, in place of an earlier run's reports. */
export function writeNotRun({ out, keys, headers, clock = realClock }: Options, error: unknown): void {
  if (out === undefined || error instanceof FlawedRun) return;
  const given = [...Object.values(keys ?? {}), ...Object.values(headers)].map((it) => it?.trim() ?? "");
  const cause = new Secrets([...keysInEnvironment(), ...given]).text(messageOf(error));
  const startedAt = new Date(clock.now()).toISOString();
  try {
    const folder = new OutFolder(out, { command: "run", runId: clock.newId(), startedAt, pays: false });
    folder.write(notRunOutputs(cause, startedAt));
    folder.finish();
  } catch {
    // The folder cannot be used, which may be the very cause. The caller reports the first error.
  }
}

/** Writes the reports on what there is so far, for a command that may be killed. The baseline is left as it is. */
export function writeInterim(job: Job & Work, recording: Recording): void {
  const blockers = [...recording.blockers, UNFINISHED];
  job.out?.write(reportOutputs(reportOf(job, { ...recording, blockers }, false)));
}

function reportOf(job: Job & Work, stored: Recording, updateBaseline = job.rules.updateBaseline): Report {
  const { command, checks, contract, options } = job;
  const recording = { ...stored, name: options.name };
  const rules = {
    ...job.rules,
    updateBaseline,
    onNotice: options.onNotice,
    previous: job.findPrevious(recording.target),
  };
  try {
    const { checks: dated, shape } = driftOf(checks, recording, contract, rules.previous, job.responses);
    const judged = makeReport(command, recording, dated, contract, rules);
    const results = judged.results.map((found) => {
      const check = dated.find(({ id }) => id === found.id);
      if (!check || found.findings.length === 0) return found;
      const isOurs = recording.command === "run" && recording.targetArguments.length > 0;
      const result = { ...found, resend: isOurs ? resendOf(found, check, recording, rules) : undefined };
      return { ...result, rerun: rerunLine(result, recording, options) };
    });
    // Mask once more, because a check may have decoded or joined text into a key. Every output is made from this report.
    return distinctiveSecrets(options.keys).within({
      ...judged,
      results,
      shape,
      carried: carriedBy(recording),
      config: options.config,
      ...(command === "run" && {
        rerunOptions: rerunOptions(options, recording.target),
        headerNames: recording.headerNames,
        inProcess: recording.scope.inProcess,
      }),
    });
  } catch (error) {
    if (!(error instanceof SetupError && updateBaseline)) throw error;
    // The baseline could not be written. It is applied unchanged, so that the run still gets a verdict.
    job.flaws.push(error.message);
    return reportOf(job, recording, false);
  }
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
