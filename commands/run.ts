import { loadContract } from "../lib/contract/load.ts";
import { makeReport } from "../lib/judge/make-report.ts";
import { readVerdictRules, type VerdictRules } from "../lib/judge/verdict.ts";
import { MOCK_KEYS, MOCK_REFUSED_QUESTION } from "../lib/mock/server.ts";
import type { Recording } from "../lib/model/recording.ts";
import type { Report } from "../lib/model/report.ts";
import { SetupError } from "../lib/model/setup-error.ts";
import { renderHar } from "../lib/recording/har.ts";
import { openOut, reportOutputs } from "../lib/report/files.ts";
import { makePlan, type Plan } from "../lib/run/plan.ts";
import type { Catalogue, Context } from "../lib/run/probe.ts";
import type { Target } from "../lib/run/recorder.ts";
import { runPlan } from "../lib/run/run.ts";
import { catalogue } from "../suites/catalogue.ts";
import { knownOfMock, startMock } from "./mock.ts";
import { type RunOptions, resolveHeaders, resolveScope } from "./options.ts";
import { refuseProduction, refuseUnknownTools, remoteTarget, requireKey, targetArguments } from "./target.ts";

export interface PreparedRun extends Catalogue {
  context: Context;
  target: Target;
  plan: Plan;
  rules: VerdictRules;
}

/** Reads and vets everything, and plans the run. Nothing is sent or written. */
export async function prepareRun(options: RunOptions): Promise<PreparedRun> {
  const target = options.mock ? mockTarget(options) : remoteTarget(options);
  const given = Object.fromEntries(Object.entries(options).filter(([, value]) => value !== undefined));
  const scope = resolveScope(options.mock ? { ...knownOfMock(options), ...given } : options);
  const context = { contract: await loadContract(options), scope };
  if (!options.mock && !options.allowProduction) refuseProduction(target.baseUrl, context.contract);
  if (options.tools) refuseUnknownTools(context);
  const all = catalogue(context);
  const plan = makePlan(all, scope, target.credentials, options);
  const rules = readVerdictRules(
    options,
    all.checks.map(({ id }) => id),
  );
  return { ...all, context, target, plan, rules };
}

/** The real keys and the proxy have no business with the mock. */
function mockTarget({ baseUrl, headers }: RunOptions): Target {
  if (baseUrl !== undefined) throw new SetupError("Give either --base-url or --mock, not both.");
  const credentials = { ...MOCK_KEYS, refusedQuestion: MOCK_REFUSED_QUESTION };
  return { baseUrl: "the mock", credentials, headers: resolveHeaders(headers), direct: true };
}

/**
 * Runs the suite and returns its report, whatever the verdict. Rejects, with a one-line message, only when it
 * cannot run: a bad option or file, no key or a refused one, an unreachable target.
 */
export async function runConformance(options: RunOptions = {}): Promise<Report> {
  const { context, target, plan, rules, checks } = await prepareRun(options);
  const write = openOut(options.out);
  requireKey(target);
  const mock = options.mock
    ? await startMock({ fault: options.fault, scenario: options.scenario })
    : undefined;
  const baseUrl = mock?.url ?? target.baseUrl;
  const recording: Recording = {
    ...(await runPlan(plan, context, { ...target, baseUrl }, options).finally(mock?.close)),
    command: "run",
    targetArguments: targetArguments(options, context, baseUrl),
  };
  const report = makeReport("run", recording, checks, context.contract, rules);
  write({ ...reportOutputs(report), "exchanges.har": () => renderHar(recording) });
  return report;
}
