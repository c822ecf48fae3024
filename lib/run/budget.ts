import type { Cost, Probe } from "./probe.ts";

/** Counts requests and paid answers against their caps, and keeps back what each probe has planned. */
export class Budget {
  readonly used: Cost = { requests: 0, answers: 0 };
  readonly #caps: Cost;
  readonly #earmarks: Map<Probe, Cost>;
  /** Paid requests that are out, and have no status yet. */
  #reserved = 0;

  constructor(caps: Cost, probes: Probe[]) {
    this.#caps = { ...caps };
    this.#earmarks = new Map(
      probes.filter(({ optional }) => !optional).map((probe) => [probe, { ...probe.cost }]),
    );
  }

  /** Counts one request, or names the cap that forbids it. One beyond the plan (`spare`) must leave room for all that is still planned. */
  take(probe: Probe, paid: boolean, spare: boolean): keyof Cost | undefined {
    const kept = (what: keyof Cost): number => (spare ? this.#earmarked(what) : 0);
    if (this.used.requests + kept("requests") >= this.#caps.requests) return "requests";
    // A free request can turn out paid, so none goes once the cap is passed.
    const answers = this.used.answers + this.#reserved + (paid ? 1 + kept("answers") : 0);
    if (answers > this.#caps.answers) return "answers";

    this.used.requests++;
    if (paid) this.#reserved++;
    const earmark = spare ? undefined : this.#earmarks.get(probe);
    if (earmark) {
      earmark.requests = Math.max(0, earmark.requests - 1);
      if (paid) earmark.answers = Math.max(0, earmark.answers - 1);
    }
    return undefined;
  }

  /** Ends a request's reservation, once its status is known or never will be. */
  settle(reserved: boolean, answered: boolean): void {
    if (reserved) this.#reserved--;
    if (answered) this.used.answers++;
  }

  /** The answers that no probe is counting on. */
  get spareAnswers(): number {
    return this.#caps.answers - this.used.answers - this.#reserved - this.#earmarked("answers");
  }

  #earmarked(what: keyof Cost): number {
    return [...this.#earmarks.values()].reduce((sum, cost) => sum + cost[what], 0);
  }

  /** Makes room for a request that only trouble made necessary. */
  allowRetry(): void {
    this.#caps.requests++;
  }

  /** Frees what a finished probe did not spend. */
  release(probe: Probe): void {
    this.#earmarks.delete(probe);
  }
}
