import type { Contract } from "../../contract/contract.ts";
import type { Exchange } from "../../model/exchange.ts";
import { MASK, Secrets } from "../../wire/masking/secrets.ts";
import { Blanking } from "./blank.ts";
import { Scrubber } from "./scrub.ts";

// What may be stored and said of one exchange, once it has been judged.

/** Headers and query parameters whose values are credentials. */
const CREDENTIAL = /key|auth|token|secret|cookie|signature|session|passw|credential/i;
const MOST_KEYS = 100;

/** An exchange as it may be stored, and a way to make a check's words about it safe too. */
export interface Cleared {
  exchange: Exchange;
  text(words: string): string;
  /** The same for a bare value, which goes whole if any of it does. */
  value(words: string): string;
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
    const scrubber = blanking && new Scrubber(exchange, blanking, this.#words);
    return {
      exchange: withoutSecrets(blanking?.exchange ?? exchange, secrets),
      mask: (words) => secrets.text(words),
      text: (words) => secrets.text(scrubber?.message(words) ?? words),
      value: (words) => secrets.text(scrubber?.value(words) ?? words),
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
