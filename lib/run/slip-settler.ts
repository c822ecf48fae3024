import type { Check, Evidence, Observation } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import type { Api } from "../model/terms.ts";
import { HABIT, type Tally, tallySlips } from "./slips.ts";

/** Asks the same in other words. Undefined when the budget has no room. */
export type AskAgain = () => Promise<Exchange | undefined>;

/** A kind of answer that has shown a check's slip every time so far. */
interface Doubt extends Tally {
  /** How often the check's answers slip, over all kinds. */
  rate: number;
}

/** One question that can be asked again, and how often it still may be: an answer may show nothing either way. */
interface Lead {
  askAgain: AskAgain;
  tries: number;
}

const slips = ({ breaches }: Observation): boolean => breaches.some(({ slip }) => slip);

/**
 * Tells slips from habits with the few answers that a run has to spare. It waits until the planned answers are in,
 * since those clear most slips for nothing, and show which of the rest is likeliest to be a habit.
 */
export class SlipSettler {
  readonly #checks: Check[];
  readonly #evidenceOf: (api: Api) => Evidence;
  /** By each answer that the question got. */
  readonly #waiting = new Map<Exchange, Lead>();

  constructor(checks: Check[], evidenceOf: (api: Api) => Evidence) {
    this.#checks = checks.filter(({ slip, level }) => slip && level === "MUST");
    this.#evidenceOf = evidenceOf;
  }

  /** Keeps the way to ask again, in case this answer turns out to have slipped. */
  note(exchange: Exchange, askAgain: AskAgain): void {
    this.#waiting.set(exchange, { askAgain, tries: HABIT + 1 });
  }

  async settle(spareAnswers: () => number): Promise<void> {
    for (let lead = this.#next(spareAnswers()); lead; lead = this.#next(spareAnswers())) {
      const again = await lead.askAgain();
      lead.tries = again ? lead.tries - 1 : 0;
      if (again) this.#waiting.set(again, lead);
    }
  }

  /** First comes a kind that would fail the server as it stands. Then the highest rate, and the longest run. */
  #next(spare: number): Lead | undefined {
    const wouldFail = ({ count }: Doubt): number => Number(count === HABIT);
    return (
      this.#doubts()
        // Three slips in a row fail a server. Ask for the third only if the budget allows a fourth, which could clear it.
        .filter(({ count }) => spare >= (count === HABIT - 1 ? 2 : 1))
        .sort((a, b) => wouldFail(b) - wouldFail(a) || b.rate - a.rate || b.count - a.count)
        .flatMap(({ slipped }) => [...slipped].flatMap((exchange) => this.#waiting.get(exchange) ?? []))
        .find(({ tries }) => tries > 0)
    );
  }

  /** A run asks once more than a habit needs, since among dozens of kinds three slips in a row do come by chance. */
  #doubts(): Doubt[] {
    const apis = new Set([...this.#waiting.keys()].map(({ api }) => api));
    return [...apis].flatMap((api) => {
      const evidence = this.#evidenceOf(api);
      return this.#checks
        .filter((check) => check.api === api)
        .flatMap((check) => {
          const seen = check.judge(evidence).filter(({ unseen }) => !unseen);
          const answers = (some: Observation[]): number =>
            new Set(some.map((it) => it.subject.exchange)).size;
          // One more is counted as clean, so that one slip in one answer ranks below four in four.
          const rate = answers(seen.filter(slips)) / (answers(seen) + 1);
          const open = [...tallySlips(seen).values()].filter(({ cleared }) => !cleared);
          const isSettled = open.some(({ count }) => count > HABIT);
          return isSettled ? [] : open.map((tally) => ({ ...tally, rate }));
        });
    });
  }
}
