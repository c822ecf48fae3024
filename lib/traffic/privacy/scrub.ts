import type { Exchange } from "../../model/exchange.ts";
import { responseText, streamOf } from "../../wire/read.ts";
import type { Blanking } from "./blank.ts";

// A check may put anything from an exchange into its words. This takes out again what blanking took out of the exchange.

/** A JSON string, or the start of one that a length limit cut off. */
const QUOTED = /"((?:[^"\\]|\\.)*)("|\\?$)/gs;
const CITATION = /^\d{1,3}(-\d{1,3})?$/;
/** A number where a value would stand. */
const NUMBER = /(?<=":|":\[|\d,| as )-?\d[\d.eE+-]*/g;
const WORD = /[\p{L}\p{N}_-]{4,}/gu;
/** Words of our messages that the spec does not have. */
const OURS = /^(fffd|utf-8|done)$/;
/** So much of a value, in a message, shows that the value was put there. */
const TELLING = 12;
const GONE = "…";

export class Scrubber {
  readonly #exchange: Exchange;
  readonly #blanking: Blanking;
  readonly #words: Set<string>;
  #text: string | undefined;

  /** `words` are the contract's. */
  constructor(exchange: Exchange, blanking: Blanking, words: Set<string>) {
    this.#exchange = exchange;
    this.#blanking = blanking;
    this.#words = words;
  }

  /** Out go whole values, whatever is quoted, numbers, and any word of the exchange that is not plain lower case. */
  message(text: string): string {
    return this.#withoutValues(text)
      .replace(QUOTED, (quoted, inner: string) => (this.#isHarmless(inner) ? quoted : `"${GONE}"`))
      .replace(NUMBER, (number) => (this.#isPrivate(number) ? GONE : number))
      .replace(WORD, (word) => (!/^[a-z-]+$/.test(word) && this.#isPrivate(word) ? GONE : word));
  }

  value(text: string): string {
    const scrubbed = this.message(text);
    return scrubbed.match(WORD)?.some((word) => this.#isPrivate(word)) ? GONE : scrubbed;
  }

  #isHarmless(quoted: string): boolean {
    const { kept, hidden } = this.#blanking;
    if (quoted === "" || kept.has(quoted)) return true;
    return !hidden.has(quoted) && (this.#words.has(quoted.toLowerCase()) || CITATION.test(quoted));
  }

  /** Whether a word is in the exchange, and not in what is kept of it. */
  #isPrivate(word: string): boolean {
    const [lower, { kept, hidden }] = [word.toLowerCase(), this.#blanking];
    const isNumber = /^-?\d/.test(word);
    if ((!isNumber && this.#words.has(lower)) || OURS.test(lower)) return false;
    if (
      [...kept].some(
        (it) => it === word || (!isNumber && it.match(WORD)?.some((part) => part.toLowerCase() === lower)),
      )
    )
      return false;
    const deltas = (): string =>
      (streamOf(this.#exchange)?.frames ?? [])
        .map(({ json }) => (typeof json?.delta === "string" ? json.delta : ""))
        .join("");
    this.#text ??= [this.#exchange.request.body, responseText(this.#exchange), deltas(), ...hidden]
      .join("\n")
      .toLowerCase();
    return this.#text.includes(lower);
  }

  #withoutValues(message: string): string {
    let text = message;
    for (const value of this.#blanking.hidden) {
      const start = value.slice(0, TELLING);
      if (value.length < 4 || !text.includes(start) || this.#words.has(value.toLowerCase())) continue;
      const [before = "", ...rests] = text.split(start);
      text = rests.reduce((done, rest) => {
        let same = 0;
        while (same < rest.length && rest[same] === value[TELLING + same]) same++;
        const isInWord = value.length < TELLING && (/\w$/.test(done) || /^\w/.test(rest));
        return done + (isInWord ? start : GONE) + rest.slice(same);
      }, before);
    }
    return text;
  }
}
