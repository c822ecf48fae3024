import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { SendOptions } from "../../commands/options.ts";
import { deriveSeed } from "../generate/seed.ts";
import { apiOf } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import type { Recording } from "../model/recording.ts";
import type { Api } from "../model/terms.ts";
import { LIMITS } from "../wire/limits.ts";
import { createDispatcher, isLoopback } from "../wire/network.ts";
import { Pacer } from "../wire/pacer.ts";
import { Budget } from "./budget.ts";
import type { Plan } from "./plan.ts";
import type { Context, Probe, Session } from "./probe.ts";
import { Recorder, type Target } from "./recorder.ts";
import { Halt, type RunControl, Sender } from "./sender.ts";
import { Slots } from "./slots.ts";

export const DEFAULTS = { timeout: 300, concurrency: 4, rate: 60 };

/** Sends a plan's probes and records what comes back. Throws a SetupError when the target cannot be used. */
export async function runPlan(
  plan: Plan,
  { contract, scope }: Context,
  target: Target,
  options: SendOptions,
): Promise<Omit<Recording, "command" | "targetArguments">> {
  const { timeout = DEFAULTS.timeout, concurrency = DEFAULTS.concurrency, deadline, signal } = options;
  const rate = options.rate ?? (isLoopback(target.baseUrl) ? undefined : DEFAULTS.rate);
  const [runId, startedAt, start] = [randomUUID(), new Date().toISOString(), performance.now()];
  const now = (): number => Math.round((performance.now() - start) * 10) / 10;

  const abort = new AbortController();
  setMaxListeners(0, abort.signal);
  const blockers = new Set<string>();
  const budget = new Budget(plan.caps, plan.probes);
  let probesDone = 0;
  const run: RunControl = {
    signal: abort.signal,
    block: (reason) => blockers.add(reason),
    stop: (reason) => {
      if (!abort.signal.aborted) blockers.add(reason);
      abort.abort();
    },
    tell: (event) => options.onProgress?.({ probesDone, probes: plan.probes.length, ...budget.used, event }),
  };

  const dispatcher = createDispatcher(target.direct);
  const room = { bytes: LIMITS.runBytes, frames: LIMITS.frames };
  const wire = { dispatcher, timeoutMs: timeout * 1000, signal: abort.signal, now, room };
  const recorder = new Recorder(target, contract, wire, runId);
  const pacer = new Pacer(rate, LIMITS.throttledTimeouts * wire.timeoutMs);
  const sender = new Sender(recorder, budget, pacer, run, options.maxRequests !== undefined);
  const slots = new Slots(concurrency);
  const openApis = new Set(plan.probes.map(({ id }) => apiOf(id)));
  const evidenceOf = (api: Api): Exchange[] =>
    recorder.exchanges.filter((exchange) => exchange.api === api).sort((a, b) => a.id - b.id);
  const errors: unknown[] = [];
  let firstFatal: Error | undefined;

  const openSession = (probe: Probe, endOverlap: () => void): Session => {
    const api = apiOf(probe.id);
    return {
      seed: deriveSeed(scope.seed, probe.id),
      credentials: target.credentials,
      evidence: () => evidenceOf(api),
      send: async (call) => (await sender.send(probe, call, false)) as Exchange,
      sendSpare: (call) => sender.send(probe, call, true),
      wants: (checkId) => plan.checks.some(({ id }) => id === checkId) && !(checkId in plan.skipped),
      isLoneSlip: (exchange) => isLoneSlip(plan, evidenceOf(api), exchange),
      sleep: (ms) => sleep(ms, undefined, { signal: abort.signal }),
      endOverlap,
      block: run.block,
      abandonApi: (reason, fatal) => {
        run.block(reason);
        openApis.delete(api);
        firstFatal ??= fatal;
        if (fatal && openApis.size === 0) throw firstFatal;
      },
    };
  };

  const runProbe = async (probe: Probe): Promise<void> => {
    let second = probe.overlaps && concurrency > 1 ? 1 : 0;
    const endOverlap = (): void => {
      slots.give(second);
      second = 0;
    };
    await slots.take(1 + second);
    try {
      if (abort.signal.aborted || !openApis.has(apiOf(probe.id))) return;
      await probe.run(openSession(probe, endOverlap));
      probesDone++;
      run.tell(probe.id);
    } catch (error) {
      if (error instanceof Halt || (error as Error).name === "AbortError") return;
      errors.push(error);
      abort.abort();
    } finally {
      budget.release(probe);
      slots.give(1 + second);
    }
  };

  const onSignal = (): void => run.stop("The run was interrupted.");
  const timer =
    deadline && setTimeout(run.stop, deadline * 1000, `The --deadline of ${deadline} s was reached.`);
  signal?.addEventListener("abort", onSignal);
  if (signal?.aborted) onSignal();
  try {
    for (const probe of plan.probes.filter(({ round }) => round === "contact")) await runProbe(probe);
    await Promise.all(plan.probes.filter(({ round }) => round !== "contact").map(runProbe));
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", onSignal);
    await dispatcher.destroy();
  }
  if (errors.length > 0) throw errors[0];

  return {
    runId,
    startedAt,
    durationMs: Math.round(now()),
    target: target.baseUrl,
    scope,
    headerNames: Object.keys(target.headers),
    tried: plan.checks.map(({ id }) => id).filter((id) => !(id in plan.skipped)),
    skipped: plan.skipped,
    blockers: [...blockers],
    exchanges: recorder.exchanges.sort((a, b) => a.id - b.id),
  };
}

function isLoneSlip({ checks }: Plan, evidence: Exchange[], exchange: Exchange): boolean {
  return checks
    .filter(({ slip, api }) => slip && api === exchange.api)
    .some((check) => {
      const slips = check.judge(evidence).filter(({ breaches }) => breaches.length > 0);
      return slips.length > 0 && slips.every(({ subject }) => subject.exchange === exchange);
    });
}
