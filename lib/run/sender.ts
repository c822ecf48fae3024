// Sends one request for a probe. From the outside in: retries after errors, waits after a 429, then pacing and the
// budget.

import pLimit from "p-limit";
import { setAt } from "../basics/json.ts";
import type { Api } from "../model/api/terms.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { isCharged, isQuestion, wasAnswered } from "../wire/charge.ts";
import { laneOf } from "../wire/read.ts";
import type { Watcher } from "../wire/reading.ts";
import { courseOf, isServerTrouble, mayBeBlock, retryAfterMs, TRIES, troubleOf } from "../wire/trouble.ts";
import { type Availability, Halt } from "./availability.ts";
import type { Budget, Claim } from "./budget.ts";
import type { Control } from "./control.ts";
import { Laxity } from "./laxity.ts";
import type { Pacer } from "./pacer.ts";
import type { ApiProbe, Outgoing } from "./probe.ts";
import { QuestionsInFlight } from "./questions-in-flight.ts";
import type { Recorder } from "./recorder.ts";
import { type patience, pauseAfter, THROTTLED_TIMEOUTS } from "./retry.ts";

const LAX = " Some went to requests that the server should have turned away, so fix those first.";

interface SenderParts {
  record: Recorder;
  budget: Budget;
  pacer: Pacer;
  control: Control;
  availability: Availability;
  patience: ReturnType<typeof patience>;
  /** Reports progress. */
  tell(event?: string): void;
  /** They have the plain requests that show whether each API and its model are up. */
  contacts: ApiProbe[];
  evidenceOf(api: Api): Exchange[];
}

/** One try at a request. `failed` means that a retry may help. `inOutage` means that a plain request failed too. */
interface Try {
  exchange: Exchange;
  failed: boolean;
  inOutage: boolean;
}

/** The wait after a 429 that names none. */
const UNTOLD_WAIT_MS = 1000;

/** Takes each request through the budget, the pace and the retry policy. */
export class Sender {
  readonly #run: SenderParts;
  /**
   * The kinds of transient error that some request met on every try. Later requests do not pay or wait to confirm them
   * again.
   */
  readonly #confirmed = new Set<string>();
  /** Failed answers are retried one at a time, so that at least one of them gets all its tries from the spare answers. */
  readonly #oneAtATime = pLimit(1);
  readonly #laxity = new Laxity();
  /** Fixed when the budget first runs out, so that the run has one such reason. */
  #whySpent: string | undefined;
  readonly #questions: Record<Api, QuestionsInFlight> = {
    v3: new QuestionsInFlight(),
    v2: new QuestionsInFlight(),
  };

  constructor(run: SenderParts) {
    this.#run = run;
  }

  /** Returns the last try, or undefined if the request was not sent. */
  async send(probe: ApiProbe, outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    const first = await this.#try(probe, outgoing, spare);
    if (!first?.failed) return first?.exchange;
    const retry = (): Promise<Exchange> => this.#retry(probe, outgoing, spare, first);
    return outgoing.paid && isCharged(first.exchange) && !first.inOutage ? this.#oneAtATime(retry) : retry();
  }

  async #retry(probe: ApiProbe, outgoing: Outgoing, spare: boolean, first: Try): Promise<Exchange> {
    const { availability, control, patience } = this.#run;
    let [tries, outages, answered] = [0, 0, false];
    for (let last = first; ; ) {
      const { exchange, failed, inOutage } = last;
      const trouble = troubleOf(exchange);
      const kind = `${exchange.api} ${trouble} ${outgoing.paid}`;
      const isOwn = isServerTrouble(trouble) && availability.reached;
      answered ||= isCharged(exchange);
      // A try during an outage says nothing about the request, so it does not count.
      const counts = !inOutage || ++outages >= TRIES;
      if (counts) {
        if (!failed || !trouble || (answered && this.#confirmed.has(kind))) return exchange;
        if (++tries === TRIES) {
          if (!isOwn) availability.neverGotThrough(exchange);
          else if (!isQuestion(outgoing) || courseOf(exchange, this.#run.evidenceOf(probe.api)) === "lasting")
            this.#confirmed.add(kind);
          return exchange;
        }
        await control.sleep(
          Math.max(pauseAfter(tries), isOwn && !this.#confirmed.has(kind) ? patience.recovery : 0),
        );
      }
      // If an earlier try was paid for, the retry must use a spare answer, and not one that is planned for another
      // request.
      const tryAgain = (): Promise<Try | undefined> =>
        this.#try(probe, outgoing, spare || answered, exchange);
      const needsControl = counts && isOwn && isQuestion(outgoing);
      const next = await (needsControl
        ? this.#besideControl(probe, exchange, tries + 1, tryAgain)
        : tryAgain());
      if (!next) return exchange;
      last = next;
    }
  }

  /**
   * Tries a question again just after another is sent. The run's own next question will do. If none comes, and this may
   * be the last try, a plain one is paid for.
   */
  async #besideControl(
    probe: ApiProbe,
    failed: Exchange,
    nth: number,
    tryAgain: () => Promise<Try | undefined>,
  ): Promise<Try | undefined> {
    const { budget, control, contacts } = this.#run;
    const plain = contacts.find(({ api }) => api === probe.api)?.control;
    if (budget.spareAnswers < 1) return undefined;
    const isAccompanied = await this.#questions[probe.api].next(control);
    const isLast = nth === TRIES || budget.spareAnswers < 3;
    if (isAccompanied || !isLast || !plain || budget.spareAnswers < 2) return tryAgain();
    // The other lane, in case the whole of this one is broken.
    const body = setAt(plain.body, ["stream"], laneOf(failed) === "json");
    const [, next] = await Promise.all([this.#unthrottled(probe, { ...plain, body }, true), tryAgain()]);
    return next;
  }

  async #try(
    probe: ApiProbe,
    outgoing: Outgoing,
    spare: boolean,
    before?: Exchange,
  ): Promise<Try | undefined> {
    const exchange = await this.#unthrottled(probe, outgoing, spare, before);
    if (!exchange) return undefined;
    const trouble = troubleOf(exchange);
    const isFinal =
      trouble === "throttled" || exchange.ending.kind === "limit" || !(trouble || mayBeBlock(exchange));
    const inOutage =
      !isFinal &&
      (await this.#run.availability.wasDown(exchange.api, (which) => this.plain(probe, {}, which)));
    return { exchange, inOutage, failed: inOutage || (!isFinal && trouble !== undefined) };
  }

  /** Sends one of the API's plain requests, which cost nothing. */
  async plain(probe: ApiProbe, changes: Partial<Outgoing>, which = 0): Promise<Exchange | undefined> {
    const plain = this.#run.contacts.find(({ api }) => api === probe.api)?.witnesses?.[which];
    const label = "a plain request, to see whether the API is up";
    const usual = { purpose: "witness", label, urgent: true, repeat: true } as const;
    return plain && this.#unthrottled(probe, { ...plain, ...usual, ...changes }, false);
  }

  async #unthrottled(
    probe: ApiProbe,
    outgoing: Outgoing,
    spare: boolean,
    before?: Exchange,
  ): Promise<Exchange | undefined> {
    const { control, pacer, patience, tell } = this.#run;
    let last: Exchange | undefined;
    for (let [tries, waitedMs] = [1, 0]; ; tries++) {
      const attempt = (): Promise<Exchange | undefined> =>
        this.#attempt(probe, outgoing, spare, last ?? before);
      const exchange = await (outgoing.paid || outgoing.urgent
        ? attempt()
        : this.#laxity.inTurn(probe.api, outgoing, attempt));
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
      // A question that gets a second 429 has probably met a limit on concurrent answers, so only it waits.
      if (outgoing.paid && tries > 1) await control.sleep(ms);
      else pacer.pause(ms);
      if (!outgoing.paid) pacer.slowDown();
    }
  }

  async #attempt(
    probe: ApiProbe,
    outgoing: Outgoing,
    spare: boolean,
    last?: Exchange,
  ): Promise<Exchange | undefined> {
    const { availability, budget, control, pacer, record, tell } = this.#run;
    const { api } = probe;
    const { paid, method = "POST" } = outgoing;
    const pays = paid ? "sure" : method === "POST" ? "may" : "cannot";
    const lax = (): ReturnType<Laxity["before"]> =>
      pays === "may" ? this.#laxity.before(api, outgoing) : {};
    const claimed = (): Claim => ({
      probe,
      pays,
      spare,
      spareAnswer: paid ? spare : lax().alike !== undefined,
      repeat: Boolean(outgoing.repeat || last),
    });
    if (lax().same) return control.withhold(probe.id, lax().same);
    if (outgoing.purpose !== "witness") await availability.outages.get(api);
    await pacer.turn(
      outgoing.urgent ? "urgent" : probe.cost.answers > 0 ? "next" : "rest",
      outgoing.wantsThrottle,
    );
    while (budget.mustWait(claimed())) await budget.changed();
    control.signal.throwIfAborted();
    if (control.draining || availability.closed.has(api)) throw new Halt();
    if (outgoing.isTooLate?.()) return undefined;
    const claim = claimed();
    const cap = lax().same ? "answers" : budget.take(claim);
    if (cap === "answers" && lax().alike) return control.withhold(probe.id, lax().alike);
    // The free steps around a conversation's last answer are lost with it, when that is the last of the run.
    if (cap && (spare || (cap === "answers" && !paid && probe.cost.answers > 0))) return undefined;
    if (cap) {
      this.#whySpent ??= this.#laxity.first ? LAX : "";
      control.block(
        `The budget of ${cap} ran out before the plan's end (--max-${cap}).${cap === "answers" ? this.#whySpent : ""}`,
      );
      control.withhold(probe.id, this.#laxity.first);
      throw new Halt();
    }

    const watcher: Watcher = {
      ...outgoing.watcher,
      onHead: (head) =>
        (pays === "may" && head.status < 300 && !outgoing.readsOn) || outgoing.watcher?.onHead?.(head),
    };
    const ended = record(probe, outgoing, watcher, last?.id);
    outgoing.onTry?.(ended);
    if (isQuestion(outgoing) && outgoing.step !== "drop" && !(last && isCharged(last)))
      this.#questions[api].sent(ended);
    const exchange = await ended.catch((error: unknown) => {
      budget.settle(claim, "charged");
      throw error;
    });
    const { status = 429 } = exchange.response ?? {};
    if (pays === "may" && wasAnswered(exchange)) this.#laxity.note(api, outgoing, exchange.id);
    budget.settle(
      claim,
      isCharged(exchange) ? "charged" : status === 409 || status >= 429 ? "put-off" : "free",
    );
    tell();
    control.signal.throwIfAborted();
    availability.observe(exchange);
    return exchange;
  }
}
