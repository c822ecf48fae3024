import { apiOf } from "../model/apis.ts";
import { type Exchange, isPaid, mediaType } from "../model/exchange.ts";
import type { Api } from "../model/terms.ts";
import type { Watcher } from "../wire/reading.ts";
import { isServerTrouble, mayBeBlock, retryAfterMs, troubleOf } from "../wire/trouble.ts";
import { type Availability, Halt } from "./availability.ts";
import type { Budget } from "./budget.ts";
import type { Control } from "./control.ts";
import type { Pacer } from "./pacer.ts";
import type { Outgoing, Probe } from "./probe.ts";
import type { Recorder } from "./recorder.ts";
import { type patience, pauseAfter, THROTTLED_TIMEOUTS, TRIES } from "./retry.ts";

interface SenderParts {
  recorder: Pick<Recorder, "record">;
  budget: Budget;
  pacer: Pacer;
  control: Control;
  availability: Availability;
  patience: ReturnType<typeof patience>;
  /** Reports progress. */
  tell(event?: string): void;
  /** For each API, plain requests that show whether it is up, the most telling first. */
  witnesses: Partial<Record<Api, Outgoing[]>>;
}

/** The wait after a 429 that names none. */
const UNTOLD_WAIT_MS = 1000;

/** Takes each request through the budget, the pace and the retry policy. */
export class Sender {
  readonly #run: SenderParts;
  /** Kinds of trouble that outlasted every try at a paid question. No later question pays or waits to confirm them. */
  readonly #confirmed = new Set<string>();

  constructor(run: SenderParts) {
    this.#run = run;
  }

  /** Returns the last try, or undefined when a spare request has no room, or its moment has passed. */
  async send(probe: Probe, outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    const { availability, control, patience } = this.#run;
    let last: Exchange | undefined;
    let [tries, outages, answered] = [0, 0, false];
    for (;;) {
      // A second answer was not planned, and must not take one that was.
      const exchange = await this.#unthrottled(probe, outgoing, spare || answered, last);
      if (!exchange) return last;
      last = exchange;
      answered ||= isPaid(exchange);
      const trouble = troubleOf(exchange);
      if (trouble === "throttled" || exchange.ending.kind === "limit") return exchange;
      if (!trouble && !mayBeBlock(exchange)) return exchange;

      const plain = (which: number): Promise<Exchange | undefined> => this.plain(probe, {}, which);
      // A try that fell in an outage says nothing of the request, so it does not count.
      if ((await availability.wasDown(exchange.api, plain)) && ++outages < TRIES) continue;
      if (!trouble) return exchange;
      const kind = outgoing.paid && isServerTrouble(trouble) ? `${exchange.api} ${trouble}` : undefined;
      const isKnown = kind !== undefined && this.#confirmed.has(kind);
      if (++tries === TRIES || (isKnown && answered)) {
        if (kind) this.#confirmed.add(kind);
        if (!isServerTrouble(trouble) || !availability.reached) availability.neverGotThrough(exchange);
        return exchange;
      }
      await control.sleep(Math.max(pauseAfter(tries), kind && !isKnown ? patience.recovery : 0));
    }
  }

  /** Sends one of the API's plain requests, which cost nothing. */
  async plain(probe: Probe, changes: Partial<Outgoing>, which = 0): Promise<Exchange | undefined> {
    const plain = this.#run.witnesses[apiOf(probe.id)]?.[which];
    const label = "a plain request, to see whether the API is up";
    const usual = { purpose: "witness", label, urgent: true, repeat: true } as const;
    return plain && this.#unthrottled(probe, { ...plain, ...usual, ...changes }, false);
  }

  async #unthrottled(
    probe: Probe,
    outgoing: Outgoing,
    spare: boolean,
    before?: Exchange,
  ): Promise<Exchange | undefined> {
    const { control, pacer, patience, tell } = this.#run;
    let last: Exchange | undefined;
    for (let [tries, waitedMs] = [1, 0]; ; tries++) {
      const exchange = await this.#attempt(probe, outgoing, spare, last ?? before);
      if (!exchange) return last;
      last = exchange;
      if (troubleOf(exchange) !== "throttled" || outgoing.wantsThrottle) return exchange;

      const told = retryAfterMs(exchange.response?.headers["retry-after"], control.clock.now());
      const ms = Math.max(told ?? UNTOLD_WAIT_MS, pauseAfter(tries));
      waitedMs += ms;
      if (Math.max(waitedMs, pacer.pausedMs + ms) > patience.throttled) {
        control.stop(
          `Gave up: waiting on 429s would pass ${THROTTLED_TIMEOUTS} times --timeout. Lower --rate, or try later.`,
        );
        throw new Halt();
      }
      tell(`429: waiting ${ms / 1000} s`);
      // A question that is refused again has met a cap on answers at once, which is no reason to hold the rest back.
      if (outgoing.paid && tries > 1) await control.sleep(ms);
      else pacer.pause(ms);
      if (!outgoing.paid) pacer.slowDown();
    }
  }

  async #attempt(
    probe: Probe,
    outgoing: Outgoing,
    spare: boolean,
    last?: Exchange,
  ): Promise<Exchange | undefined> {
    const { availability, budget, control, pacer, recorder, tell } = this.#run;
    const api = apiOf(probe.id);
    if (outgoing.purpose !== "witness") await availability.outages.get(api);
    await pacer.turn(
      outgoing.urgent ? "urgent" : probe.cost.answers > 0 ? "next" : "rest",
      outgoing.wantsThrottle,
    );
    control.signal.throwIfAborted();
    if (availability.closed.has(api)) throw new Halt();
    if (outgoing.isTooLate?.()) return undefined;
    const claim = { probe, paid: outgoing.paid === true, spare, repeat: Boolean(outgoing.repeat || last) };
    const cap = budget.take(claim);
    if (cap && spare) return undefined;
    if (cap) {
      control.block(`The budget of ${cap} ran out before the plan's end (--max-${cap}).`);
      throw new Halt();
    }

    const watcher: Watcher = {
      ...outgoing.watcher,
      onHead(head) {
        const answered = (outgoing.method ?? "POST") === "POST" && head.status >= 200 && head.status < 300;
        const putOff = head.status === 409 || head.status >= 429;
        // A login page is no answer, though it may come with a 200.
        const costs = answered && (claim.paid || mediaType(head.headers) !== "text/html");
        budget.settle(claim, costs ? "answered" : putOff ? "put-off" : "refused");
        return (answered && !outgoing.paid) || outgoing.watcher?.onHead?.(head);
      },
    };
    const exchange = await recorder.record(probe.id, outgoing, watcher, last?.id);
    if (!exchange.response) budget.settle(claim, isPaid(exchange) ? "answered" : "put-off");
    tell();
    control.signal.throwIfAborted();
    availability.observe(exchange);
    return exchange;
  }
}
