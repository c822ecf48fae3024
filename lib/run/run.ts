import pLimit from "p-limit";
import { SetupError } from "../basics/setup-error.ts";
import { deriveSeed } from "../generate/seed.ts";
import type { Api } from "../model/api/terms.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { isLoopback } from "../wire/connection/network.ts";
import { emptyRoom } from "../wire/room.ts";
import { socketTransport } from "../wire/transport.ts";
import { Availability, Halt } from "./availability.ts";
import { Budget } from "./budget.ts";
import type { Control } from "./control.ts";
import { Pacer } from "./pacer.ts";
import type { Plan } from "./plan.ts";
import type { ApiProbe, Context, SendOptions, Session } from "./probe.ts";
import { type Recorder, recorderOf, type Target } from "./recorder.ts";
import { patience } from "./retry.ts";
import { Sender } from "./sender.ts";
import { SlipSettler } from "./slip-settler.ts";

/** Requests a minute, anywhere but on loopback. */
export const DEFAULT_RATE = 60;

/** The rate in force, if any. */
export function rateFor(
  { baseUrl, direct }: Target,
  { rate }: Pick<SendOptions, "rate">,
): number | undefined {
  return rate ?? (direct || isLoopback(baseUrl) ? undefined : DEFAULT_RATE);
}

/** Sends a plan's probes and gives each exchange to `onExchange`. Throws a SetupError when the target cannot be used. */
export async function runPlan(
  plan: Plan,
  { contract, scope }: Context,
  target: Target,
  options: SendOptions,
  control: Control,
): Promise<void> {
  const { timeout, concurrency } = options;
  const rate = rateFor(target, options);
  const { signal } = control;
  const budget = new Budget(plan.caps, plan.probes, options.maxRequests !== undefined);
  let probesDone = 0;
  const tell = (event?: string): void =>
    options.onProgress?.({ probesDone, probes: plan.probes.length, ...budget.used, event });

  const { transport = socketTransport(target) } = options;
  const timeoutMs = timeout * 1000;
  const channel = {
    transport,
    clock: control.clock,
    timeoutMs,
    signal,
    now: () => control.now(),
    room: emptyRoom(),
  };
  const recorder = recorderOf(target, contract, channel, control.runId);
  const exchanges: Exchange[] = [];
  const sent: Promise<Exchange>[] = [];
  const record: Recorder = (...request) => {
    const ended = recorder(...request).then((exchange) => {
      options.onExchange?.(exchange);
      exchanges.push(exchange);
      return exchange;
    });
    sent.push(ended);
    return ended;
  };
  const pacer = new Pacer(control, rate);

  const waits = patience(timeoutMs, rate !== undefined);
  const availability = new Availability(control, waits.outage, tell);
  const { closed } = availability;
  const evidenceOf = (api: Api): Exchange[] =>
    exchanges.filter((exchange) => exchange.api === api).sort((a, b) => a.id - b.id);
  const contacts = plan.probes.filter(({ round }) => round === "contact");
  const sender = new Sender({
    record,
    budget,
    pacer,
    control,
    availability,
    patience: waits,
    tell,
    contacts,
    evidenceOf,
  });
  const settler = new SlipSettler(plan.checks, evidenceOf);
  const errors: unknown[] = [];
  let firstFatal: Error | undefined;

  const openSession = (probe: ApiProbe): Session => {
    const { api, cases, upTo } = probe;
    let place = 0;
    return {
      api,
      seed: deriveSeed(scope.seed, probe.id),
      credentials: target.credentials,
      evidence: () => evidenceOf(api),
      planned: probe.cost.requests,
      upTo,
      async send(call) {
        if (!cases) return sender.send(probe, call, false);
        return ++place === (upTo ?? place) ? sender.send(probe, { ...call, place }, false) : undefined;
      },
      sendSpare: (call) => sender.send(probe, cases ? { ...call, place } : call, true),
      sendPlain: (changes) => sender.plain(probe, changes),
      timeoutMs,
      spareAnswers: () => budget.spareAnswers,
      noteSlips: (exchange, askAgain) => settler.note(exchange, () => guarded(api, askAgain)),
      sleep: (ms) => control.sleep(ms),
      now: control.clock.now,
      paced: rate !== undefined,
      block: (reason) => control.block(reason),
      abandonApi: (fatal) => {
        closed.add(api);
        firstFatal ??= fatal;
        if (fatal && plan.probes.every((it) => closed.has(it.api))) throw firstFatal;
      },
    };
  };

  const guarded = async <Value>(api: Api, work: () => Promise<Value>): Promise<Value | undefined> => {
    try {
      return signal.aborted || control.draining || closed.has(api) ? undefined : await work();
    } catch (error) {
      if (!(error instanceof Halt || (error as Error).name === "AbortError")) errors.push(error);
      // A bug in one probe must not cut off the answers that others are paying for.
      if (error instanceof SetupError) control.stop();
      return undefined;
    }
  };

  const runProbe = async (probe: ApiProbe): Promise<void> => {
    await guarded(probe.api, async () => {
      if (probe.optional && !budget.earmark(probe)) return;
      await probe.run(openSession(probe));
      probesDone++;
      tell(probe.id);
    });
    budget.release(probe);
  };

  try {
    for (const probe of contacts) await runProbe(probe);
    const rest = plan.probes.filter(({ round }) => round !== "contact" && round !== "closing");
    const runAll = (keep: (probe: ApiProbe) => boolean): Promise<unknown> =>
      pLimit(concurrency).map(rest.filter(keep), runProbe);
    const settleSlips = (): Promise<unknown> =>
      settler.settle(() => budget.spareAnswers).catch((error) => errors.push(error));
    // Spare answers go first to settling slips, and then to the optional probes.
    const converse = async (): Promise<void> => {
      await runAll(({ cost, optional }) => cost.answers > 0 && !optional);
      await settleSlips();
      await runAll(({ optional }) => optional === true);
      await settleSlips();
    };
    // A lax server is asked each thing once, and that must be as a known case, which later runs send too.
    const sendFree = async (): Promise<void> => {
      await runAll(({ cost, round }) => cost.answers === 0 && round !== "last");
      await runAll(({ cost, round }) => cost.answers === 0 && round === "last");
    };
    // Conversations are slow and send few requests, so the free requests run at the same time.
    await Promise.all([converse(), sendFree()]);
    for (const probe of plan.probes.filter(({ round }) => round === "closing")) await runProbe(probe);
  } finally {
    // A probe that was halted may have left an answer in flight, which is paid for and must not be cut.
    await Promise.allSettled(sent);
    await transport.close();
  }
  if (errors.length > 0) throw errors[0];
}
