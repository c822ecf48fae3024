import type { Contract } from "../../contract/contract.ts";
import type { Exchange } from "../../model/exchange.ts";
import { MASK, Secrets } from "../../wire/secrets.ts";
import { Blanking } from "./blank.ts";

// What may be stored and said of one exchange, once it has been judged.

/** Headers and query parameters whose values are credentials. */
const CREDENTIAL = /key|auth|token|secret|cookie|signature|session|passw|credential/i;
const MOST_KEYS = 100;

/** An exchange as it may be stored, and a way to make a check's words about it safe too. */
export interface Cleared {
  exchange: Exchange;
  text(words: string): string;
  /** Hides only keys. */
  mask(words: string): string;
}

export class Privacy {
  readonly keepsText: boolean;
  readonly #words: Set<string>;
  readonly #given: string[];
  /** The latest credentials in the traffic, since a server may show one caller another's. */
  readonly #seen = new Set<string>();
  #secrets: Secrets | undefined;

  /** `given` are the secrets that are known beforehand. */
  constructor({ words }: Contract, keepsText: boolean, given: string[]) {
    this.#words = words;
    this.keepsText = keepsText;
    this.#given = given;
  }

  /** Learns the credentials that a request carries. */
  notice({ request }: Pick<Exchange, "request">): void {
    const { searchParams, password } = new URL(request.url);
    const named = [...Object.entries(request.headers), ...searchParams].filter(([name]) =>
      CREDENTIAL.test(name),
    );
    for (const value of [...named.map(([, it]) => it), password].filter((it) => it && it !== MASK)) {
      if (!this.#seen.delete(value)) this.#secrets = undefined;
      this.#seen.add(value);
      if (this.#seen.size > MOST_KEYS) this.#seen.delete(this.#seen.values().next().value as string);
    }
  }

  clear(exchange: Exchange): Cleared {
    this.notice(exchange);
    this.#secrets ??= new Secrets([...this.#given, ...this.#seen], (word) =>
      this.#words.has(word.toLowerCase()),
    );
    const secrets = this.#secrets;
    const blanking = this.keepsText ? undefined : new Blanking(exchange, this.#words);
    return {
      exchange: withoutSecrets(blanking?.exchange ?? exchange, secrets),
      mask: (words) => secrets.text(words),
      text: (words) => secrets.text(blanking ? scrubbed(words, blanking, exchange, this.#words) : words),
    };
  }
}

function withoutSecrets({ request, response, intent, ...rest }: Exchange, secrets: Secrets): Exchange {
  const masked = (headers: Record<string, string>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(headers).map(([name, value]) => [
        name,
        value && CREDENTIAL.test(name) && !/^www-/.test(name) ? MASK : value,
      ]),
    );
  const { origin, pathname } = new URL(request.url);
  return {
    ...rest,
    intent: secrets.within(intent),
    request: secrets.within({
      ...request,
      url: origin + secrets.text(pathname),
      headers: masked(request.headers),
    }),
    response: response && {
      ...response,
      headers: secrets.within(masked(response.headers)),
      body: secrets.bytes(response.body),
    },
  };
}

/** A JSON string, or the start of one that a length limit cut off. */
const QUOTED = /"((?:[^"\\]|\\.)*)("|\\?$)/gs;
/** A number where a value would stand, or one long enough to identify someone. */
const NUMBER = /(?<=":|":\[|\d,| as )-?\d[\d.eE+-]*|\d[\d.]{3,}/g;
/** So much of a value, in a message, shows that the value was put there. */
const TELLING = 12;
const GONE = "…";

/** A check's words without what they took from the exchange: anything in quotes goes, unless it is known to be harmless. */
function scrubbed(
  message: string,
  { hidden, kept }: Blanking,
  exchange: Exchange,
  words: Set<string>,
): string {
  let text = message;
  for (const value of hidden) {
    const start = value.slice(0, TELLING);
    if (value.length < 4 || !text.includes(start) || words.has(value.toLowerCase())) continue;
    const [before = "", ...rests] = text.split(start);
    text = rests.reduce((done, rest) => {
      let same = 0;
      while (same < rest.length && rest[same] === value[TELLING + same]) same++;
      const isInWord = value.length < TELLING && (/\w$/.test(done) || /^\w/.test(rest));
      return done + (isInWord ? start : GONE) + rest.slice(same);
    }, before);
  }
  const isInBodies = (found: string): boolean =>
    Boolean(exchange.request.body?.includes(found) || exchange.response?.body.includes(found));
  return text
    .replace(QUOTED, (quoted, inner: string) => {
      const isHarmless =
        kept.has(inner) ||
        inner === "" ||
        (!hidden.has(inner) && (words.has(inner.toLowerCase()) || /^\d{1,3}(-\d{1,3})?$/.test(inner)));
      return isHarmless ? quoted : `"${GONE}"`;
    })
    .replace(NUMBER, (found) => {
      const isKept = [...kept].some((it) => it.includes(found) && text.includes(it));
      return !isKept && isInBodies(found) ? GONE : found;
    });
}
