import type { Api } from "../model/api/terms.ts";
import { apisOf, type Check, type Evidence, type Observation } from "../model/checks/check.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { askedAlike, extraSlips, HABIT, isHabit, type Tally, tallySlips } from "./slips.ts";

/** Asks the same in other words. Undefined when the budget has no room. */
export type AskAgain = () => Promise<Exchange | undefined>;

/** A group of answers that has had a check's slip every time so far. */
interface Doubt extends Tally {
  /** How often the check's answers slip, over all kinds. */
  rate: number;
}

/**
 * A question that can be asked again, and how many more times. Tries are limited because an answer may settle nothing.
 */
interface Lead {
  first: Exchange;
  askAgain: AskAgain;
  tries: number;
}

const slips = ({ breaches }: Observation): boolean => breaches.some(({ slip }) => slip);

/**
 * Uses a run's spare answers to tell slips from habits. It starts after the planned answers, since those clear most
 * slips at no extra cost, and show which of the rest is most likely a habit.
 */
export class SlipSettler {
  readonly #checks: Check[];
  readonly #evidenceOf: (api: Api) => Evidence;
  /** Each question, under every answer that it has had. */
  readonly #waiting = new Map<Exchange, Lead>();

  constructor(checks: Check[], evidenceOf: (api: Api) => Evidence) {
    this.#checks = checks.filter(({ slip }) => slip);
    this.#evidenceOf = evidenceOf;
  }

  /** Keeps the way to ask again, in case this answer turns out to have slipped. */
  note(exchange: Exchange, askAgain: AskAgain): void {
    this.#waiting.set(exchange, { first: exchange, askAgain, tries: HABIT + 1 });
  }

  async settle(spareAnswers: () => number): Promise<void> {
    for (let lead = this.#next(spareAnswers()); lead; lead = this.#next(spareAnswers())) {
      const again = await lead.askAgain();
      // A question that is like the first may clear a slip, but can never make a habit, so one try is enough.
      lead.tries = again && !askedAlike(again, lead.first) ? lead.tries - 1 : 0;
      if (again) this.#waiting.set(again, lead);
    }
  }

  /**
   * The next question to ask again: first one whose slips would now fail the server, then by the most slips, then by
   * the highest rate.
   */
  #next(spare: number): Lead | undefined {
    const wouldFail = (doubt: Doubt): number => Number(isHabit(doubt));
    return (
      this.#doubts()
        // Three slips in a row fail a server. Ask for the third only if the budget allows a fourth, which could clear it.
        .filter(({ count }) => spare >= (count === HABIT - 1 ? 2 : 1))
        .sort((a, b) => wouldFail(b) - wouldFail(a) || b.count - a.count || b.rate - a.rate)
        .flatMap(({ slipped }) => [...slipped].flatMap((exchange) => this.#waiting.get(exchange) ?? []))
        .find(({ tries }) => tries > 0)
    );
  }

  /**
   * The groups of answers that have slipped every time. A run asks until there are four slips, since among dozens of
   * kinds, three slips in a row do come by chance. It asks for more if the model slips often.
   */
  #doubts(): Doubt[] {
    const judged = this.#checks.map((check) => ({
      check,
      observed: apisOf(check).flatMap((api) => check.judge(this.#evidenceOf(api))),
    }));
    const enough = HABIT + 1 + extraSlips(judged.map(({ observed }) => observed));
    const answers = (some: Observation[]): number => new Set(some.map((it) => it.subject.exchange)).size;
    return judged.flatMap(({ check, observed }) => {
      const seen = check.level === "MUST" ? observed.filter(({ unseen }) => !unseen) : [];
      // One more is counted as clean, so that one slip in one answer ranks below four in four.
      const rate = answers(seen.filter(slips)) / (answers(seen) + 1);
      const open = [...tallySlips(seen).values()].filter(({ cleared }) => !cleared);
      return open.some(({ count }) => count >= enough) ? [] : open.map((tally) => ({ ...tally, rate }));
    });
  }
}
