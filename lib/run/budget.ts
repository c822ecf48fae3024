import type { Cost, Probe } from "./probe.ts";

/** What one request asks of the budget. */
export interface Claim {
  probe: Probe;
  paid: boolean;
  /** It is beyond the plan, so it must leave room for all that is still planned. */
  spare: boolean;
  /**
   * It is a retry, or is otherwise needed only because of the target's state. It counts against the request cap only if
   * the user set that cap.
   */
  repeat: boolean;
}

/** Counts requests and paid answers against their caps, and reserves for each probe what it has planned. */
export class Budget {
  readonly used: Cost = { requests: 0, answers: 0 };
  readonly #caps: Cost;
  readonly #countsRepeats: boolean;
  readonly #earmarks: Map<Probe, Cost>;
  /** Requests in flight that may turn out to be paid, each with the probe's reservation that it was taken from. */
  readonly #reserved = new Map<Claim, Cost | undefined>();

  /** Set once a request that should have been free was answered. From then on, every request may be paid for. */
  #lax = false;

  constructor(caps: Cost, probes: Probe[], countsRepeats = false) {
    this.#caps = { ...caps };
    this.#countsRepeats = countsRepeats;
    this.#earmarks = new Map(
      probes.filter(({ optional }) => !optional).map((probe) => [probe, { ...probe.cost }]),
    );
  }

  /** Counts one request, or names the cap that forbids it. */
  take(claim: Claim): keyof Cost | undefined {
    const { probe, paid, spare, repeat } = claim;
    const kept = (what: keyof Cost): number => (spare ? this.#earmarked(what) : 0);
    const uncapped = repeat && !this.#countsRepeats;
    if (!uncapped && this.used.requests + kept("requests") >= this.#caps.requests) return "requests";
    // A free request can turn out paid, so none goes once the cap is passed.
    const answers = this.used.answers + this.#reserved.size + (paid ? 1 + kept("answers") : 0);
    if (answers > this.#caps.answers) return "answers";

    this.used.requests++;
    if (uncapped) this.#caps.requests++;
    const earmark = spare ? undefined : this.#earmarks.get(probe);
    if (earmark && !repeat) earmark.requests = Math.max(0, earmark.requests - 1);
    const planned = paid && earmark && earmark.answers > 0 ? earmark : undefined;
    if (planned) planned.answers--;
    if (paid || this.#lax) this.#reserved.set(claim, planned);
    return undefined;
  }

  /**
   * Ends a request's reservation. If it was only `put-off`, as by a 429, its planned answer stays reserved for the next
   * try.
   */
  settle(claim: Claim, outcome: "answered" | "put-off" | "refused"): void {
    const planned = this.#reserved.get(claim);
    this.#reserved.delete(claim);
    if (outcome === "answered") this.used.answers++;
    if (outcome === "answered" && !claim.paid) this.#lax = true;
    if (outcome === "put-off" && planned) planned.answers++;
  }

  /** The answers that no probe is counting on. */
  get spareAnswers(): number {
    return this.#caps.answers - this.used.answers - this.#reserved.size - this.#earmarked("answers");
  }

  #earmarked(what: keyof Cost): number {
    return [...this.#earmarks.values()].reduce((sum, cost) => sum + cost[what], 0);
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
  }
}
