import type { Control } from "./control.ts";

/** Follows one API's questions, so that a failed one can be tried again beside another, which is then its control. */
export class QuestionsInFlight {
  readonly #open = new Set<Promise<unknown>>();
  #waiting: (() => void)[] = [];

  /** Called as a question is sent for the first time. */
  sent(ended: Promise<unknown>): void {
    const over: Promise<unknown> = ended.catch(() => {}).then(() => this.#open.delete(over));
    this.#open.add(over);
    for (const resolve of this.#waiting.splice(0)) resolve();
  }

  /** Resolves as the next question is sent. It is false if those in flight have ended, and none followed. */
  async next(control: Control): Promise<boolean> {
    const followed = new Promise<boolean>((resolve) => this.#waiting.push(() => resolve(true)));
    const noneLeft = Promise.all(this.#open).then(() => control.sleep(1));
    return Promise.race([followed, noneLeft.then(() => false)]);
  }
}
