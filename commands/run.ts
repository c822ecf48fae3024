import { messageOf, SetupError, usingOptions } from "../lib/basics/setup-error.ts";
import { counted } from "../lib/basics/text.ts";
import { loadContract } from "../lib/contract/load.ts";
import { NEEDS } from "../lib/model/api/terms.ts";
import type { Report } from "../lib/model/reports/report.ts";
import type { Carried } from "../lib/model/runs/carried.ts";
import { type Exchange, holdsAnswer } from "../lib/model/runs/exchange.ts";
import type { Recording } from "../lib/model/runs/recording.ts";
import { makePlan, type Plan } from "../lib/run/plan.ts";
import type { Catalogue, Context } from "../lib/run/probe.ts";
import type { Target } from "../lib/run/recorder.ts";
import { rateFor, runPlan } from "../lib/run/run.ts";
import { waitForTarget } from "../lib/run/wait.ts";
import { fetchTransport } from "../lib/wire/fetch-transport.ts";
import { distinctiveSecrets, fingerprint } from "../lib/wire/masking/secrets.ts";
import { catalogue } from "../suites/catalogue.ts";
import { withConfig } from "./config/apply.ts";
import { failureAfter } from "./job/bail.ts";
import { finish, writeNotRun } from "./job/finish.ts";
import { type Job, start } from "./job/job.ts";
import { lastFailed } from "./job/last-failed.ts";
import { type RunOptions, resolveOptions, vetEntry, WITHOUT_FLAGS } from "./job/options.ts";
import { targetArguments } from "./job/rerun.ts";
import { refuseProduction, requireKey, targetOf } from "./job/target.ts";

export type PreparedRun = Job & Catalogue & { target: Target; plan: Plan };

/** The mock and its faults are a quarter of the modules, and a run on a real target needs none of them. */
const loadMock = () => import("./mock.ts");

/** The options that were given, with those of the config file and of the run that `--last-failed` repeats. */
export function runOptionsOf(entry: string, asked: RunOptions): RunOptions {
  vetEntry(entry, "run", asked, WITHOUT_FLAGS);
  const merged = withConfig(asked);
  const given = merged.lastFailed ? lastFailed(merged) : merged;
  vetEntry(entry, "run", given, WITHOUT_FLAGS);
  return given;
}

/** Validates the options and files, and plans the run. Nothing is sent. */
export async function prepareRun(asked: RunOptions): Promise<PreparedRun> {
  return prepare(runOptionsOf("runConformance", asked));
}

async function prepare(given: RunOptions): Promise<PreparedRun> {
  const followed = given.mock
    ? await usingOptions(["spec", "overlays"], () => loadContract(given))
    : undefined;
  const options = resolveOptions(given, followed ? (await loadMock()).knownOfMock(given, followed) : {});
  const target = targetOf(options);
  const planned = (context: Context): Catalogue & { plan: Plan } => {
    const all = catalogue(context);
    const limits = { ...options, unpaced: rateFor(target, options) === undefined };
    return { ...all, plan: makePlan(all, context.scope, target.credentials, limits) };
  };
  const job = await start("run", options, (context) => {
    if (!options.mock && !options.allowProduction) refuseProduction(target.baseUrl, context.contract);
    return { ...planned(context), target };
  });
  // Each start of the mock is a new server, which has nothing of the run before.
  if (options.mock) return job;
  const carried = carriedTo(target, job.findPrevious(target.baseUrl));
  const dated = { ...job, scope: { ...job.scope, carried } };
  return carried.thread ? { ...dated, ...planned(dated) } : dated;
}

/** What the previous run passes on. It must be of the same target, and its thread is kept only for the same key. */
function carriedTo({ baseUrl, credentials }: Target, previous: Report | undefined): Carried {
  const key = credentials.main && fingerprint(credentials.main);
  const earlier = previous?.target === baseUrl ? previous.carried : undefined;
  return { key, thread: earlier?.key === key ? earlier?.thread : undefined };
}

/**
 * Runs the suite and returns its report, whatever the verdict. Rejects, with a one-line message, only when it
 * cannot run: a bad option or file, no key or a refused one, an unreachable target.
 */
export async function runConformance(asked: RunOptions = {}): Promise<Report> {
  const given = runOptionsOf("runConformance", asked);
  const understood = resolveOptions(given);
  try {
    return await run(await prepare(given));
  } catch (error) {
    writeNotRun(understood, error);
    throw error;
  }
}

async function run(job: PreparedRun): Promise<Report> {
  const { options, target } = job;
  requireKey(target);
  const { fault, scenario } = options;
  if (options.probes?.length || options.lastFailed)
    options.onNotice?.(
      `The plan has ${counted(job.plan.cost.answers, options.mock ? "mock answer" : "paid answer")}, and the cap is ${job.plan.caps.answers}.`,
    );
  const mock = options.mock
    ? await (await loadMock()).startMockOf(job.contract, { fault, scenario })
    : undefined;
  const baseUrl = mock?.url ?? target.baseUrl;
  const report = finish(job, await record({ ...job, target: { ...target, baseUrl } }).finally(mock?.close));
  if (mock && job.contract.builtIn && !(fault ?? scenario) && report.verdict === "non-conformant")
    options.onNotice?.(
      "The mock follows your spec only in the requests it accepts, its tools and its required fields. These failures are about the rest of the spec, and say nothing about a real server.",
    );
  return report;
}

/** Sends the plan, and keeps each exchange on disk as it ends. Rejects only if the run could not start. */
export async function record(job: PreparedRun): Promise<Recording> {
  const { command, options, scope, target, plan, control, out } = job;
  const run = {
    command,
    runId: control.runId,
    startedAt: control.startedAt,
    durationMs: 0,
    target: target.baseUrl,
    mock: options.mock || undefined,
    scope,
    targetArguments: targetArguments(command, options, target.baseUrl),
    headerNames: Object.keys(target.headers),
    tried: plan.checks.map(({ id }) => id).filter((id) => !(id in plan.skipped)),
    skipped: plan.skipped,
    missing: NEEDS.filter((need) => target.credentials[need] === undefined),
    optionalProbes: plan.probes.filter(({ optional }) => optional).map(({ id }) => id),
    blockers: [],
  };
  const exchanges: Exchange[] = [];
  const onExchange = (exchange: Exchange): void => {
    exchanges.push(exchange);
    out?.append(exchange);
    const failure = options.bail && !control.draining && failureAfter(exchange, job, { ...run, exchanges });
    if (failure) control.drain(`--bail stopped the run when ${failure} failed.`);
  };
  const thrown = new Set<string>();
  const onThrow = (message: string): void => {
    if (!thrown.has(message))
      options.onNotice?.(`The fetch function threw: ${distinctiveSecrets(options.keys).text(message)}`);
    thrown.add(message);
  };
  const transport = options.fetch ? fetchTransport(options.fetch, onThrow) : options.transport;
  const wasAnswered = await waitForTarget(target, scope.apis, { ...options, transport }, control);
  const caps = { ...plan.caps, answers: plan.caps.answers - Number(wasAnswered) };
  out?.begin(run);
  try {
    await runPlan({ ...plan, caps }, job, target, { ...options, transport, onExchange }, control);
  } catch (error) {
    if (error instanceof SetupError && !exchanges.some(holdsAnswer)) {
      out?.discard();
      throw error;
    }
    const bug = "A probe stopped because of a bug in the suite; please report it: ";
    const flaw = `${error instanceof SetupError ? "" : bug}${messageOf(error)}`;
    job.flaws.push(flaw);
    control.block(flaw);
  }
  return { ...run, ...control.end(), exchanges: exchanges.sort((a, b) => a.id - b.id) };
}
