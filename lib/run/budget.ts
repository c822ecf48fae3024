import type { Cost, Probe } from "./probe.ts";

/** What one request asks of the budget. */
export interface Claim {
  probe: Probe;
  /** It is `sure` to be paid for, or `may` be if the server is lax, or `cannot` be, as a reconnect cannot. */
  pays: "sure" | "may" | "cannot";
  /** It is beyond the plan, so it must leave room for all the requests that are still planned. */
  spare: boolean;
  /** Its answer, if it gets one, must not be one that is planned for another request. */
  spareAnswer: boolean;
  /**
   * It is a retry, or is otherwise needed only because of the target's state. It counts against the request cap only if
   * the user set that cap.
   */
  repeat: boolean;
}

/**
 * Holds a run to its caps. Each request that a server could answer takes room for one answer before it is sent, and
 * gives it back if it turns out free. Each probe has a reservation for what it has planned.
 */
export class Budget {
  readonly used: Cost = { requests: 0, answers: 0 };
  readonly #caps: Cost;
  readonly #countsRepeats: boolean;
  readonly #earmarks: Map<Probe, Cost>;
  /** The requests in flight that hold room, each with the probe's reservation that it was taken from. */
  readonly #held = new Map<Claim, Cost | undefined>();
  /** Wakes the requests that are waiting for room. */
  #waiting: (() => void)[] = [];

  constructor(caps: Cost, probes: Probe[], countsRepeats = false) {
    this.#caps = { ...caps };
    this.#countsRepeats = countsRepeats;
    this.#earmarks = new Map(
      probes.filter(({ optional }) => !optional).map((probe) => [probe, { ...probe.cost }]),
    );
  }

  /** Whether the room that a request lacks may yet come free. If so, `changed` says when to ask again. */
  mustWait({ probe, pays, spareAnswer }: Claim): boolean {
    if (pays === "cannot" || (spareAnswer && this.spareAnswers < 1)) return false;
    if (this.#room < 1) return this.#held.size > 0;
    // Free requests need room too, so the last answer waits until the free probes have ended.
    return pays === "sure" && this.#unpromised === 1 && probe.cost.answers > 0 && this.#hasFreeProbes;
  }

  changed(): Promise<void> {
    return new Promise((resolve) => this.#waiting.push(resolve));
  }

  /** Counts one request, or names the cap that forbids it. */
  take(claim: Claim): keyof Cost | undefined {
    const { probe, pays, spare, spareAnswer, repeat } = claim;
    const uncapped = repeat && !this.#countsRepeats;
    const kept = spare ? this.#earmarked("requests") : 0;
    if (!uncapped && this.used.requests + kept >= this.#caps.requests) return "requests";
    if (pays !== "cannot" && (this.#room < 1 || (spareAnswer && this.spareAnswers < 1))) return "answers";

    this.used.requests++;
    if (uncapped) this.#caps.requests++;
    const earmark = spare ? undefined : this.#earmarks.get(probe);
    if (earmark && !repeat) earmark.requests = Math.max(0, earmark.requests - 1);
    const planned = pays === "sure" && earmark && earmark.answers > 0 ? earmark : undefined;
    if (planned) planned.answers--;
    if (pays !== "cannot") this.#held.set(claim, planned);
    return undefined;
  }

  /** Ends a request's hold. If it was only `put-off`, as by a 429, its planned answer stays reserved for the next try. */
  settle(claim: Claim, outcome: "charged" | "put-off" | "free"): void {
    const planned = this.#held.get(claim);
    this.#held.delete(claim);
    if (outcome === "charged") this.used.answers++;
    if (outcome === "put-off" && planned) planned.answers++;
    this.#wake();
  }

  /** The answers that no probe is counting on. */
  get spareAnswers(): number {
    return this.#unpromised - this.#earmarked("answers");
  }

  /** Reserves an optional probe's cost, if the budget has room for all of it. */
  earmark(probe: Probe): boolean {
    const room = this.#caps.requests - this.used.requests - this.#earmarked("requests");
    const fits = probe.cost.answers <= this.spareAnswers && probe.cost.requests <= room;
    if (fits) this.#earmarks.set(probe, { ...probe.cost });
    return fits;
  }

  /** Frees what a finished probe did not spend. */
  release(probe: Probe): void {
    this.#earmarks.delete(probe);
    this.#wake();
  }

  get #room(): number {
    return this.#caps.answers - this.used.answers - this.#held.size;
  }

  /** The room there will be if every request in flight costs what it should. */
  get #unpromised(): number {
    const isFree = ({ pays, spareAnswer }: Claim): boolean => pays === "may" && !spareAnswer;
    return this.#room + [...this.#held.keys()].filter(isFree).length;
  }

  get #hasFreeProbes(): boolean {
    return [...this.#earmarks.keys()].some(({ cost, round }) => cost.answers === 0 && round !== "closing");
  }

  #earmarked(what: keyof Cost): number {
    return [...this.#earmarks.values()].reduce((sum, cost) => sum + cost[what], 0);
  }

  #wake(): void {
    for (const resolve of this.#waiting.splice(0)) resolve();
  }
}
