import type { Report } from "../lib/model/report.ts";
import { makePlan, type Plan } from "../lib/run/plan.ts";
import type { Catalogue } from "../lib/run/probe.ts";
import type { Target } from "../lib/run/recorder.ts";
import { runPlan } from "../lib/run/run.ts";
import { catalogue } from "../suites/catalogue.ts";
import { finish, type Job, start } from "./job.ts";
import { knownOfMock, startMock } from "./mock.ts";
import { type RunOptions, resolveOptions } from "./options.ts";
import { refuseProduction, requireKey, targetArguments, targetOf } from "./target.ts";

export type PreparedRun = Job & Catalogue & { target: Target; plan: Plan };

/** Vets everything and plans the run. Nothing is sent. */
export async function prepareRun(given: RunOptions): Promise<PreparedRun> {
  const options = resolveOptions(given, given.mock ? knownOfMock(given) : {});
  const target = targetOf(options);
  return start("run", options, (context) => {
    if (!options.mock && !options.allowProduction) refuseProduction(target.baseUrl, context.contract);
    const all = catalogue(context);
    return { ...all, target, plan: makePlan(all, context.scope, target.credentials, options) };
  });
}

/**
 * Runs the suite and returns its report, whatever the verdict. Rejects, with a one-line message, only when it
 * cannot run: a bad option or file, no key or a refused one, an unreachable target.
 */
export async function runConformance(given: RunOptions = {}): Promise<Report> {
  const job = await prepareRun(given);
  const { options, target, plan, control } = job;
  requireKey(target);
  const { fault, scenario } = options;
  const mock = options.mock ? await startMock({ fault, scenario }) : undefined;
  const baseUrl = mock?.url ?? target.baseUrl;
  const sent = await runPlan(plan, job, { ...target, baseUrl }, options, control).finally(mock?.close);
  return finish(job, { ...sent, command: "run", targetArguments: targetArguments(options, baseUrl) });
}
