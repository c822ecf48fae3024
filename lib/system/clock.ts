import { randomUUID } from "node:crypto";

/** The source of time and of random ids. Runs and the mock take theirs from here, so a simulation can supply its own. */
export interface Clock {
  /** Milliseconds since 1970. It never goes back. */
  now(): number;
  /** Acts after so many milliseconds. Returns a function that calls it off. */
  after(ms: number, act: () => void): () => void;
  /** A UUID that this clock has not given before. */
  newId(): string;
}

export const realClock: Clock = {
  now: () => performance.timeOrigin + performance.now(),
  after(ms, act) {
    const timer = setTimeout(act, ms);
    return () => clearTimeout(timer);
  },
  newId: randomUUID,
};

/** Rejects when the signal aborts. */
export function sleep(clock: Clock, ms: number, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const end = (): void => {
      cancel();
      signal.removeEventListener("abort", end);
      if (signal.aborted) reject(signal.reason);
      else resolve();
    };
    const cancel = clock.after(Math.max(0, Math.ceil(ms)), end);
    signal.addEventListener("abort", end);
  });
}
