import { setMaxListeners } from "node:events";
import type { Recording } from "../model/runs/recording.ts";
import { type Clock, realClock, sleep } from "../system/clock.ts";

/** A run's identity, its clock, and its one way to stop: on a signal, at the deadline, or by giving up. */
export class Control {
  readonly clock: Clock;
  readonly runId: string;
  readonly startedAt: string;
  draining = false;
  readonly #start: number;
  readonly #abort = new AbortController();
  readonly #blockers = new Set<string>();
  readonly #withheld: NonNullable<Recording["withheld"]> = {};
  readonly signal: AbortSignal = this.#abort.signal;

  /** `deadline` is in seconds. */
  constructor({
    deadline,
    signal,
    clock = realClock,
  }: { deadline?: number; signal?: AbortSignal; clock?: Clock } = {}) {
    [this.clock, this.runId, this.#start] = [clock, clock.newId(), clock.now()];
    this.startedAt = new Date(this.#start).toISOString();
    setMaxListeners(0, this.signal);
    const interrupt = (): void => this.stop("The run was interrupted.");
    signal?.addEventListener("abort", interrupt, { signal: this.signal });
    if (signal?.aborted) interrupt();
    if (deadline)
      this.sleep(deadline * 1000).then(
        () => this.stop(`The --deadline of ${deadline} s was reached.`),
        () => {},
      );
  }

  /** Milliseconds since the run began, at a reading of its clock. */
  now(reading = this.clock.now()): number {
    return Math.round((reading - this.#start) * 10) / 10;
  }

  /** Rejects when the run stops. */
  sleep(ms: number): Promise<void> {
    return sleep(this.clock, ms, this.signal);
  }

  /** Makes the run inconclusive, unless something fails. */
  block(reason: string): void {
    this.#blockers.add(reason);
  }

  /** Lets the requests in flight end, and allows no new one. */
  drain(reason: string): void {
    this.block(reason);
    this.draining = true;
  }

  /** Notes that a probe left a request unsent, because the server had answered this exchange. */
  withhold(probe: string, exchange: number | undefined): undefined {
    if (exchange) this.#withheld[probe] ??= exchange;
  }

  /** Ends every request. Only the first reason is kept, since the rest follow from it. */
  stop(reason?: string): void {
    if (reason && !this.signal.aborted) this.block(reason);
    this.#abort.abort();
  }

  /** Ends the run, and gives what a recording says of it. */
  end(): Pick<Recording, "runId" | "startedAt" | "durationMs" | "blockers" | "withheld"> {
    this.stop();
    const { runId, startedAt } = this;
    const withheld = Object.keys(this.#withheld).length > 0 ? this.#withheld : undefined;
    return { runId, startedAt, durationMs: Math.round(this.now()), blockers: [...this.#blockers], withheld };
  }
}
