// Every command that reports starts here: its contract and input files are read, and its output folder is opened.

import { matches } from "../../lib/basics/glob.ts";
import { SetupError, usingOptions } from "../../lib/basics/setup-error.ts";
import { day } from "../../lib/basics/text.ts";
import { uncheckedIn } from "../../lib/contract/contract.ts";
import { suggestion } from "../../lib/contract/explain/meant.ts";
import { loadContract } from "../../lib/contract/load.ts";
import type { ReportRules } from "../../lib/judge/make-report.ts";
import { readVerdictRules } from "../../lib/judge/verdict.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { apisOf, type Check } from "../../lib/model/checks/check.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import type { Outlined } from "../../lib/model/reports/shape.ts";
import type { Scope } from "../../lib/model/runs/recording.ts";
import { Privacy } from "../../lib/privacy/privacy.ts";
import { OutFolder } from "../../lib/report/files.ts";
import { Control } from "../../lib/run/control.ts";
import { selectChecks } from "../../lib/run/plan.ts";
import type { Context } from "../../lib/run/probe.ts";
import type { Options } from "./options.ts";
import { loadOwnChecks } from "./own-checks.ts";
import { type FindPrevious, previousFinder } from "./previous.ts";
import { rehearse, requireOperations } from "./rehearse.ts";

/** A command under way. */
export interface Job extends Context {
  command: Report["command"];
  options: Options;
  /** The checks that the filters select. */
  selected: Check[];
  rules: ReportRules;
  findPrevious: FindPrevious;
  control: Control;
  /** Absent when no files are wanted. */
  out?: OutFolder;
  /** What has gone wrong on our side without ending the command. */
  flaws: string[];
}

/** What a command prepares from its options and the contract, before anything is sent. */
export interface Work {
  checks: Check[];
  /** For traffic: what drift is judged on, as it was read before any text was removed. */
  responses?: Outlined[];
  /** Replaces the options' scope. */
  scope?: Scope;
  /** The APIs that a file holds, where its scope does not say. */
  apis?: Api[];
  /** Set when the command pays for no answers. `input` is the file that it reads. */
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
  const contract = await usingOptions(["spec", "overlays"], () => loadContract(options));
  const context = { contract, scope, questions, ownChecks: await loadOwnChecks(options.checks) };
  const tools = contract.v3.tools.map(({ id }) => id);
  requireTools("tools", "--tools", options.tools ?? [], tools);
  requireTools("limitedTools", "--limited-tools", options.limitedTools ?? [], tools);
  requireTools("questions", "questions", Object.keys(questions ?? {}), [...tools, "none"]);
  const unchecked = uncheckedIn(contract);
  if (unchecked.length > 0)
    options.onNotice?.(`These parts of the spec are not checked: ${unchecked.join("; ")}.`);
  if (contract.builtIn) rehearse(contract);
  requireOperations(context);
  const work = prepare(context);
  const selected = selectChecks(work.checks, work.scope ?? scope);
  const ids = work.checks.map(({ id }) => id);
  const require = requiredOf(options, work.checks, work.apis ?? (work.scope ?? scope).apis);
  const verdictRules = readVerdictRules({ ...options, require }, { checks: ids, tools });
  const findPrevious = previousFinder(command, options, ids);
  const control = new Control(options);
  const { runId, startedAt } = control;
  const privacy = new Privacy(contract, command === "client" ? "client" : "run", options.keepText);
  const rules = { ...verdictRules, today: day(startedAt), privacy };
  const pays = !work.free && !options.mock;
  const writer = { command, runId, startedAt, pays, keep: options.keep, ...work.free };
  const out = options.out === undefined ? undefined : new OutFolder(options.out, writer);
  return { ...context, ...work, command, options, selected, rules, findPrevious, out, flaws: [], control };
}

/**
 * Expands --require to the checks of the APIs in scope. A glob that matches only checks of another API is kept, so the
 * run reports it as unmet.
 */
function requiredOf({ require = [] }: Options, checks: Check[], apis: Api[]): string[] {
  const inScope = checks.filter((check) => apisOf(check).some((api) => apis.includes(api)));
  return require.flatMap((glob) => {
    const ids = inScope.map(({ id }) => id).filter((id) => matches(id, [glob]));
    return ids.length > 0 ? ids : glob;
  });
}

function requireTools(option: string, shown: string, named: string[], known: string[]): void {
  const unknown = named.find((tool) => !known.includes(tool));
  if (unknown === undefined) return;
  const remedy = `The tools are ${known.join(", ")}.${suggestion(unknown, known)}`;
  throw new SetupError(`${shown} names "${unknown}", which is not a tool. ${remedy}`).about(option);
}
