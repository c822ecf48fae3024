import type { Control } from "./control.ts";

const MINUTE_MS = 60_000;
/** After a 429, the run goes on at this share of the rate that got through. */
const SLOWDOWN = 0.95;

/**
 * The order of paced requests. An `urgent` one must overlap another, so it goes at once, and later ones wait longer to
 * keep the rate. A step of a conversation takes the `next` free slot. The `rest` fill the gaps.
 */
export type Priority = "urgent" | "next" | "rest";

/** Spaces the requests of a whole run, by `--rate` and by the target's 429s. */
export class Pacer {
  /** How long the run has been paused in all. */
  pausedMs = 0;
  readonly #control: Control;
  #intervalMs: number;
  #nextAt = 0;
  #pausedUntil = 0;
  /** When the last minute's requests went. */
  #sent: number[] = [];

  constructor(control: Control, perMinute: number | undefined) {
    this.#control = control;
    this.#intervalMs = perMinute ? MINUTE_MS / perMinute : 0;
  }

  /**
   * Resolves when a request may be sent. An `unpaused` one tests another key's limit, so it ignores the pause after a
   * 429.
   */
  async turn(priority: Priority, unpaused = false): Promise<void> {
    const control = this.#control;
    const left = (until: number): number => Math.max(until, unpaused ? 0 : this.#pausedUntil) - control.now();
    const inQueue = (): number => left(priority === "rest" ? this.#nextAt : 0);
    while (inQueue() > 0) await control.sleep(inQueue());
    const slot = Math.max(this.#nextAt, control.now());
    this.#nextAt = slot + this.#intervalMs;
    while (priority === "next" && left(slot) > 0) await control.sleep(left(slot));
    const now = control.now();
    if (this.#intervalMs > 0) this.#sent = [...this.#sent.filter((at) => at > now - MINUTE_MS), now];
  }

  /** Holds every request back. */
  pause(ms: number): void {
    const now = this.#control.now();
    this.pausedMs += Math.max(0, now + ms - Math.max(now, this.#pausedUntil));
    this.#pausedUntil = Math.max(this.#pausedUntil, now + ms);
  }

  /**
   * After a 429, assumes that the last minute's requests are the target's limit, and slows to just below that.
   * Otherwise the run would be paused most of the time, and could send nothing during an answer.
   */
  slowDown(): void {
    if (this.#sent.length < 2) return;
    const spanMs = Math.min(MINUTE_MS, this.#pausedUntil);
    this.#intervalMs = Math.max(this.#intervalMs, spanMs / (this.#sent.length - 1) / SLOWDOWN);
  }
}
