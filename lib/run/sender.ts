import { apiOf } from "../model/apis.ts";
import { describeEnding, type Exchange, isPaid, isSuccess, mediaType } from "../model/exchange.ts";
import { TargetError } from "../model/setup-error.ts";
import type { Api } from "../model/terms.ts";
import { KEY_VARIABLES } from "../model/terms.ts";
import { CERTIFICATE_REMEDY, wantsCertificate } from "../wire/connection/certificate.ts";
import { LIMITS } from "../wire/limits.ts";
import type { Watcher } from "../wire/reading.ts";
import { isServerTrouble, retryAfterMs, type Trouble, troubleOf } from "../wire/trouble.ts";
import type { Budget } from "./budget.ts";
import type { Control } from "./control.ts";
import type { Pacer } from "./pacer.ts";
import type { Outgoing, Probe } from "./probe.ts";
import type { Recorder } from "./recorder.ts";

/** Ends a probe that can go no further. The reason is already among the run's blockers. */
export class Halt extends Error {}

interface SenderParts {
  recorder: Pick<Recorder, "record">;
  budget: Budget;
  pacer: Pacer;
  control: Control;
  /** Reports progress. */
  tell(event?: string): void;
  /** For each API, plain requests that show whether it is up, the most telling first. */
  witnesses: Partial<Record<Api, Outgoing[]>>;
  /** How long to wait for a target that is down. */
  outageMs: number;
  /** How long to give a model's provider to recover, before the last try at a question. */
  recoveryMs: number;
  /** With `--max-requests`, retries count against the cap like any request. */
  hardCap: boolean;
}

/** Attempts at a request that meets trouble: fewer when each is a paid answer. */
const ATTEMPTS = { free: 3, paid: 2 };
const BACKOFF_MS = 250;
const LONGEST_BACKOFF_MS = 5000;

/** The policy around every request: budget, pace, retries, and when to give a target up. */
export class Sender {
  readonly #run: SenderParts;
  /** Kinds of trouble that a second paid try already confirmed. No later request pays to confirm them again. */
  readonly #confirmed = new Set<string>();
  /** The APIs on which a question's trouble has outlasted `recoveryMs`. No later one waits that long. */
  readonly #outwaited = new Set<Api>();
  /** The APIs to which nothing more is sent. */
  readonly closed = new Set<Api>();
  /** The wait for each API that is down, which all its probes share. */
  readonly #outages = new Map<Api, Promise<void>>();
  readonly #hits = new Map<Api | "run", number>();
  #reached = false;
  #keyAccepted = false;

  constructor(run: SenderParts) {
    this.#run = run;
  }

  /** Returns the last attempt, or undefined when a spare request has no room. */
  async send(probe: Probe, outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    if (outgoing.repeat) this.#allowExtra();
    let last: Exchange | undefined;
    for (let troubles = 1; ; troubles++) {
      // A second answer was not planned, and must not take one that was.
      const exchange = await this.#patiently(
        probe,
        outgoing,
        spare || (last !== undefined && isPaid(last)),
        last,
      );
      if (!exchange) return last;
      last = exchange;
      const trouble = troubleOf(exchange);
      if (isKeyRefused(exchange)) await this.#doubtKey(probe);
      if (!trouble || trouble === "throttled" || exchange.ending.kind === "limit") return exchange;
      if (this.#lasts(exchange, trouble, troubles)) {
        if (mayBeModel(outgoing, exchange)) this.#outwaited.add(exchange.api);
        return exchange;
      }
      await this.#run.control.sleep(this.#pause(outgoing, exchange, troubles));
      if (this.#reached) await this.#awaitTarget(probe);
      this.#allowExtra();
    }
  }

  /** A plain request needs no model, so it gets through while the model's provider is down. Only time tells that from a bug. */
  #pause(outgoing: Outgoing, exchange: Exchange, attempts: number): number {
    const isLast = attempts === ATTEMPTS[isPaid(exchange) ? "paid" : "free"] - 1;
    const decides = isLast && mayBeModel(outgoing, exchange);
    return Math.max(
      BACKOFF_MS * attempts,
      decides && !this.#outwaited.has(exchange.api) ? this.#run.recoveryMs : 0,
    );
  }

  /** Sends a request until it is not throttled. */
  async #patiently(
    probe: Probe,
    outgoing: Outgoing,
    spare: boolean,
    before?: Exchange,
  ): Promise<Exchange | undefined> {
    let last: Exchange | undefined;
    for (let throttles = 0; ; throttles++) {
      const exchange = await this.#attempt(probe, outgoing, spare, last ?? before);
      if (!exchange) return last;
      last = exchange;
      this.#observe(exchange);
      if (troubleOf(exchange) !== "throttled" || outgoing.wantsThrottle) return exchange;
      this.#waitOut(exchange, throttles);
      this.#allowExtra();
    }
  }

  #allowExtra(): void {
    if (!this.#run.hardCap) this.#run.budget.allowRetry();
  }

  async #witness(probe: Probe, which = 0): Promise<Exchange | undefined> {
    const plain = this.#run.witnesses[apiOf(probe.id)]?.[which];
    if (!plain) return undefined;
    this.#allowExtra();
    return this.#patiently(
      probe,
      { ...plain, purpose: "witness", label: "a plain request, to see whether the API is up" },
      false,
    );
  }

  /** Resolves once a plain request gets through. That tells a request's own trouble from an outage. */
  async #awaitTarget(probe: Probe): Promise<void> {
    const api = apiOf(probe.id);
    if (!this.#outages.has(api) && !isDown(await this.#witness(probe))) return;
    if (!this.#outages.has(api))
      this.#outages.set(
        api,
        this.#outlast(probe).finally(() => this.#outages.delete(api)),
      );
    await this.#outages.get(api);
  }

  async #outlast(probe: Probe): Promise<void> {
    const { control, outageMs, witnesses, tell } = this.#run;
    const [api, until] = [apiOf(probe.id), control.now() + outageMs];
    tell(`${api} is down: waiting up to ${outageMs / 1000} s`);
    let last: Exchange | undefined;
    for (
      let wait = BACKOFF_MS;
      !last || control.now() < until;
      wait = Math.min(2 * wait, LONGEST_BACKOFF_MS)
    ) {
      await control.sleep(Math.min(wait, until - control.now()));
      last = await this.#witness(probe);
      if (!isDown(last)) return;
    }
    // The plain request may be the very one that this target cannot take.
    const plainer = await this.#witness(probe, 1);
    if (plainer && !isDown(plainer)) witnesses[api] = witnesses[api]?.slice(1);
    else
      this.#close(
        api,
        `${describeTrouble(last)} Nothing got through to ${api} for ${outageMs / 1000} s, so it was given up.`,
      );
  }

  /** A 401 for a key that worked is a breach only if a plain request with that key still gets through. */
  async #doubtKey(probe: Probe): Promise<void> {
    const witness = await this.#witness(probe);
    if (!witness || !isKeyRefused(witness)) return;
    this.#close(
      witness.api,
      `The target began refusing ${KEY_VARIABLES.main} (401) during the run. Check whether it was revoked.`,
    );
  }

  #close(api: Api, reason: string): never {
    this.#run.control.block(reason);
    this.closed.add(api);
    throw new Halt();
  }

  async #attempt(
    probe: Probe,
    outgoing: Outgoing,
    spare: boolean,
    last?: Exchange,
  ): Promise<Exchange | undefined> {
    await this.#run.pacer.turn(outgoing.urgent, outgoing.wantsThrottle);
    this.#run.control.signal.throwIfAborted();
    if (this.closed.has(apiOf(probe.id))) throw new Halt();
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
        return (answered && !outgoing.paid) || outgoing.watcher?.onHead?.(head);
      },
    };
    const exchange = await this.#run.recorder.record(probe.id, outgoing, watcher, last?.id);
    if (!settled) this.#run.budget.settle(paid, isPaid(exchange));
    this.#run.tell();
    this.#run.control.signal.throwIfAborted();
    return exchange;
  }

  #observe(exchange: Exchange): void {
    const { response, ending, intent, request } = exchange;
    if (ending.kind === "limit") this.#hit("run", `A request ended early: ${ending.detail}.`);
    this.#reached ||= ending.kind !== "unreachable" && !isShutOut(exchange);
    if (!response) return;
    if (!this.#keyAccepted && wantsCertificate(response)) {
      const refusal = `A gateway in front of the API wants a client certificate (${response.status}).`;
      throw new TargetError("network", `${refusal} ${CERTIFICATE_REMEDY}.`);
    }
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
          "x-api-key" in request.headers
            ? `The target refused ${KEY_VARIABLES.main} (401). Check the key and its environment.`
            : "The target wants a key (401). With --keyless, a gateway must add a valid x-api-key.",
        );
  }

  #waitOut({ response }: Exchange, earlier: number): void {
    const asked = retryAfterMs(response?.headers["retry-after"], this.#run.control.clock.now());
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
    if (!this.#reached) {
      const hint = isShutOut(exchange) ? ` It may want a client certificate. ${CERTIFICATE_REMEDY}.` : "";
      throw new TargetError("network", describeTrouble(exchange) + hint);
    }
    if (!isServerTrouble(trouble)) this.#hit(exchange.api, describeTrouble(exchange));
    return true;
  }

  /** Counts a request that showed nothing, and after several gives up its API, or the whole run. */
  #hit(what: Api | "run", reason: string): void {
    this.#run.control.block(reason);
    const hits = (this.#hits.get(what) ?? 0) + 1;
    this.#hits.set(what, hits);
    if (hits < LIMITS.hits) return;
    if (what === "run") this.#run.control.stop(`Gave up after ${LIMITS.hits} such requests.`);
    else this.#close(what, `Gave up ${what} after ${LIMITS.hits} such requests.`);
  }
}

/** Whether the trouble may be the model's. A follow-up that is meant to meet a busy thread cannot wait, unless it got in. */
function mayBeModel({ paid, purpose }: Outgoing, exchange: Exchange): boolean {
  return paid === true && (purpose !== "busy" || isPaid(exchange)) && isServerTrouble(troubleOf(exchange));
}

function isDown(witness: Exchange | undefined): witness is Exchange {
  return witness !== undefined && (troubleOf(witness) !== undefined || !witness.response);
}

/** Some servers just close a connection that brings no certificate that they trust. */
function isShutOut({ request, response, ending }: Exchange): boolean {
  return !response && ending.kind === "cut" && request.url.startsWith("https:");
}

function isKeyRefused({ intent, request, response }: Exchange): boolean {
  return intent.key === "main" && request.method === "POST" && response?.status === 401;
}

function describeTrouble({ ending, response, request, api }: Exchange): string {
  if (ending.kind === "unreachable") return `Cannot reach ${new URL(request.url).origin}: ${ending.detail}.`;
  if (!response) return `On ${api}, ${describeEnding(ending)}.`;
  return `${response.status === 500 ? "The target" : "A gateway"} kept answering ${response.status} on ${api}.`;
}
