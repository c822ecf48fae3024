import { type Exchange, isPaid, isSuccess, mediaType } from "../model/exchange.ts";
import { TargetError } from "../model/setup-error.ts";
import { KEY_VARIABLES } from "../model/terms.ts";
import { sleep } from "../system/sleep.ts";
import { LIMITS } from "../wire/limits.ts";
import type { Pacer } from "../wire/pacer.ts";
import type { Watcher } from "../wire/reading.ts";
import { retryAfterMs, type Trouble, troubleOf } from "../wire/trouble.ts";
import type { Budget } from "./budget.ts";
import type { Control } from "./control.ts";
import type { Outgoing, Probe } from "./probe.ts";
import type { Recorder } from "./recorder.ts";

/** Ends a probe that can go no further. The reason is already among the run's blockers. */
export class Halt extends Error {}

interface Parts {
  recorder: Pick<Recorder, "record">;
  budget: Budget;
  pacer: Pacer;
  control: Control;
  /** Reports progress. */
  tell(event?: string): void;
  /** With `--max-requests`, retries count against the cap like any request. */
  hardCap: boolean;
}

/** Attempts at a request that meets trouble: fewer when each is a paid answer. */
const ATTEMPTS = { free: 3, paid: 2 };
const BACKOFF_MS = 250;

/** The policy around every request: budget, pace, retries, and when to give a target up. */
export class Sender {
  readonly #run: Parts;
  /** Kinds of trouble that a second paid try already confirmed. No later request pays to confirm them again. */
  readonly #confirmed = new Set<string>();
  #hits = 0;
  #reached = false;
  #served = false;
  #keyAccepted = false;

  constructor(run: Parts) {
    this.#run = run;
  }

  /** Returns the last attempt, or undefined when a spare request has no room. */
  async send(probe: Probe, outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    let last: Exchange | undefined;
    let [troubles, throttles] = [0, 0];
    for (;;) {
      const exchange = await this.#attempt(probe, outgoing, spare, last);
      if (!exchange) return last;
      last = exchange;
      const trouble = troubleOf(exchange);
      this.#observe(exchange, trouble);
      if (!trouble || exchange.ending.kind === "limit") return exchange;
      if (trouble === "throttled") {
        if (outgoing.wantsThrottle) return exchange;
        this.#waitOut(exchange, throttles++);
      } else if (this.#lasts(exchange, trouble, ++troubles)) return exchange;
      else await sleep(BACKOFF_MS * troubles, this.#run.control.signal);
      if (trouble === "throttled" && !this.#run.hardCap) this.#run.budget.allowRetry();
    }
  }

  async #attempt(
    probe: Probe,
    outgoing: Outgoing,
    spare: boolean,
    last?: Exchange,
  ): Promise<Exchange | undefined> {
    await this.#run.pacer.turn(this.#run.control.signal, outgoing.urgent);
    this.#run.control.signal.throwIfAborted();
    const paid = outgoing.paid === true;
    const cap = this.#run.budget.take(probe, paid, spare);
    if (cap && spare) return undefined;
    if (cap) {
      this.#run.control.block(`The budget of ${cap} ran out before the plan's end (--max-${cap}).`);
      throw new Halt();
    }

    let settled = false;
    const watcher: Watcher = {
      ...outgoing.watcher,
      onHead: (head) => {
        const answered = (outgoing.method ?? "POST") === "POST" && head.status >= 200 && head.status < 300;
        this.#run.budget.settle(paid, answered);
        settled = true;
        return (answered && !paid) || outgoing.watcher?.onHead?.(head);
      },
    };
    const exchange = await this.#run.recorder.record(probe.id, outgoing, watcher, last?.id);
    if (!settled) this.#run.budget.settle(paid, false);
    this.#run.tell();
    this.#run.control.signal.throwIfAborted();
    return exchange;
  }

  #observe(exchange: Exchange, trouble: Trouble | undefined): void {
    const { response, ending, intent, request } = exchange;
    if (ending.kind === "limit") this.#hit(`A request ended early: ${ending.detail}.`);
    this.#reached ||= ending.kind !== "unreachable";
    if (!response) return;
    this.#served ||= !trouble;
    if (intent.key !== "main" || request.method !== "POST") return;
    // A 400 proves nothing: a server may validate before it looks at the key.
    this.#keyAccepted ||= isSuccess(exchange) || [403, 404].includes(response.status);
    if (response.status !== 401 || this.#keyAccepted) return;
    throw response.headers["www-authenticate"]?.startsWith("Basic") ||
      mediaType(response.headers) === "text/html"
      ? new TargetError(
          "network",
          "A gateway in front of the API wants a login (401). Pass it with --header.",
        )
      : new TargetError(
          "key",
          `The target refused ${KEY_VARIABLES.main} (401). Check the key and its environment.`,
        );
  }

  #waitOut({ response }: Exchange, earlier: number): void {
    const asked = retryAfterMs(response?.headers["retry-after"], Date.now());
    const ms = Math.max(asked ?? 1000, Math.min(BACKOFF_MS * 2 ** earlier, 30_000));
    if (this.#run.pacer.pause(ms)) {
      this.#run.tell(`429: waiting ${ms / 1000} s`);
      return;
    }
    this.#run.control.stop(
      `Gave up: waiting on 429s would pass ${LIMITS.throttledTimeouts} times --timeout. Lower --rate, or try later.`,
    );
    throw new Halt();
  }

  /** Whether the trouble has had all its attempts. */
  #lasts(exchange: Exchange, trouble: Trouble, attempts: number): boolean {
    if (isPaid(exchange)) {
      const kind = `${exchange.api} ${trouble}`;
      if (attempts >= ATTEMPTS.paid) this.#confirmed.add(kind);
      return this.#confirmed.has(kind);
    }
    if (attempts < ATTEMPTS.free) return false;
    const { ending, response, request } = exchange;
    const unreachable = `Cannot reach ${new URL(request.url).origin}: ${ending.detail}.`;
    if (!this.#reached) throw new TargetError("network", unreachable);
    if (trouble === "unreachable") this.#hit(unreachable);
    else if (trouble === "gateway") this.#hit(`A gateway kept answering ${response?.status}.`);
    else if (!this.#served) this.#hit("The target failed every request.");
    return true;
  }

  #hit(reason: string): void {
    this.#run.control.block(reason);
    if (++this.#hits >= LIMITS.hits) this.#run.control.stop(`Gave up after ${LIMITS.hits} such requests.`);
  }
}
