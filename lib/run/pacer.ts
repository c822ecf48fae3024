import type { Control } from "./control.ts";

/** Spaces the requests of a whole run, by `--rate` and by the target's `Retry-After`. */
export class Pacer {
  readonly #control: Control;
  readonly #intervalMs: number;
  readonly #pauseBudgetMs: number;
  #nextAt = 0;
  #pausedUntil = 0;
  #pausedMs = 0;

  constructor(control: Control, perMinute: number | undefined, pauseBudgetMs: number) {
    this.#control = control;
    this.#intervalMs = perMinute ? 60_000 / perMinute : 0;
    this.#pauseBudgetMs = pauseBudgetMs;
  }

  /**
   * Resolves when a request may go. An urgent one belongs with another that is open, so it does not wait for its
   * turn; those after it wait that much longer, and the rate still holds. An `unpaused` one is about a limit of its own.
   */
  async turn(urgent = false, unpaused = false): Promise<void> {
    const wait = (): number =>
      Math.max(urgent ? 0 : this.#nextAt, unpaused ? 0 : this.#pausedUntil) - this.#control.now();
    while (wait() > 0) await this.#control.sleep(wait());
    this.#nextAt = Math.max(this.#nextAt, this.#control.now()) + this.#intervalMs;
  }

  /** Holds every request back. False, with no pause, when that would pass the run's budget for waiting. */
  pause(ms: number): boolean {
    const now = this.#control.now();
    const added = Math.max(0, now + ms - Math.max(now, this.#pausedUntil));
    if (this.#pausedMs + added > this.#pauseBudgetMs) return false;
    this.#pausedMs += added;
    this.#pausedUntil = Math.max(this.#pausedUntil, now + ms);
    return true;
  }
}
