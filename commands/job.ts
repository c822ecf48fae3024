// Every command that reports starts and finishes here.

import { loadContract } from "../lib/contract/load.ts";
import { makeReport } from "../lib/judge/make-report.ts";
import { readVerdictRules, type VerdictRules } from "../lib/judge/verdict.ts";
import type { Check } from "../lib/model/check.ts";
import type { Recording, Scope } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import { renderHar } from "../lib/recording/har.ts";
import { type Outputs, openOut, reportOutputs } from "../lib/report/files.ts";
import { Control } from "../lib/run/control.ts";
import type { Context } from "../lib/run/probe.ts";
import type { Options } from "./options.ts";

/** A command under way. */
export interface Job extends Context {
  command: Report["command"];
  options: Options;
  rules: VerdictRules;
  control: Control;
  write(outputs: Outputs): void;
}

/** What a command works out from its options and the contract, before anything is sent. */
interface Work {
  checks: Check[];
  /** Replaces the options' scope. */
  scope?: Scope;
  /** Set when the command pays for nothing, with the file that it reads. */
  free?: { input?: string };
}

/** Reads and vets every file, so that a bad one is found before anything is paid for, and then starts the clock. */
export async function start<T extends Work>(
  command: Report["command"],
  options: Options,
  prepare: (context: Context) => T,
): Promise<Job & T> {
  const context = { contract: await loadContract(options), scope: options.scope };
  const known = context.contract.v3.tools.map(({ id }) => id);
  const unknown = options.tools?.find((tool) => !known.includes(tool));
  if (unknown !== undefined)
    throw new SetupError(`--tools names "${unknown}", which is no tool. The tools are ${known.join(", ")}.`);
  const work = prepare(context);
  const rules = readVerdictRules(
    options,
    work.checks.map(({ id }) => id),
  );
  const write = openOut(options.out, work.free);
  return { ...context, ...work, command, options, rules, write, control: new Control(options) };
}

/** Judges a recording, applies the baseline and writes the reports. `amend` lets a command add what is its own. */
export function finish(
  job: Job & Work,
  recording: Recording,
  amend: (judged: Report) => [Report, Outputs?] = (judged) => [judged],
): Report {
  job.control.stop();
  const [report, outputs] = amend(makeReport(job.command, recording, job.checks, job.contract, job.rules));
  job.write({ ...reportOutputs(report), ...outputs, "exchanges.har": () => renderHar(recording) });
  return report;
}
