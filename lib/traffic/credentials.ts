// Learns the credentials that traffic carries, and masks them.

import type { Contract } from "../contract/contract.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { MASK, Secrets } from "../wire/masking/secrets.ts";

/** Headers and query parameters whose values are credentials. */
const CREDENTIAL = /key|auth|token|secret|cookie|signature|session|passw|credential/i;
const MOST_KEYS = 100;

export class TrafficCredentials {
  readonly #words: Set<string>;
  readonly #given: string[];
  /** The latest credentials in the traffic, since a server may show one caller another's. */
  readonly #seen = new Set<string>();
  #secrets: Secrets | undefined;

  /** `given` are the secrets that are known beforehand. */
  constructor(contract: Contract, given: string[]) {
    this.#words = contract.words;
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

  /** The keys that are known so far. */
  get secrets(): Secrets {
    this.#secrets ??= new Secrets([...this.#given, ...this.#seen], (word) =>
      this.#words.has(word.toLowerCase()),
    );
    return this.#secrets;
  }
}

export function withoutSecrets({ request, response, intent, ...rest }: Exchange, secrets: Secrets): Exchange {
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
