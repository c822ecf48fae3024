import type { Exchange } from "../model/exchange.ts";
import { dig } from "../model/json.ts";
import { once, sentJson } from "../wire/read.ts";
import { conversationOf } from "./route.ts";

// The latest exchanges, as they came. They stay in memory only, as the context in which new ones are judged.

const MOST = { exchanges: 1000, bytes: 8 * 2 ** 20 };
/** Of those that are related only by being recent, throttled or the same question. */
const FEW = 4;

export const conversation = once(({ api, request, response }: Exchange): string | undefined =>
  conversationOf(api, request, response?.headers),
);

const askedBy = once(
  (exchange: Exchange): string =>
    `${exchange.intent.caller} ${JSON.stringify(dig(sentJson(exchange), "question"))}`,
);

function sizeOf({ request, response }: Exchange): number {
  return (request.body?.length ?? 0) + (response?.body.length ?? 0) + 50 * (response?.chunks.length ?? 0);
}

export class Recent {
  readonly #exchanges: Exchange[] = [];
  #bytes = 0;

  /** New exchanges with the earlier ones that bear on them, in the order they were sent. */
  around(fresh: Exchange[]): Exchange[] {
    const conversations = new Set(fresh.flatMap((it) => conversation(it) ?? []));
    const wanted = new Map(
      fresh.flatMap((it) =>
        [it.api, askedBy(it), `${it.intent.caller} ${it.api} 429`].map(
          (key) => [key, FEW] as [string, number],
        ),
      ),
    );
    const take = (key: string): boolean => {
      const left = wanted.get(key) ?? 0;
      if (left > 0) wanted.set(key, left - 1);
      return left > 0;
    };
    const related = this.#exchanges
      .toReversed()
      .filter(
        (it) =>
          conversations.has(conversation(it) ?? "") ||
          take(askedBy(it)) ||
          take(`${it.intent.caller} ${it.api} ${it.response?.status}`) ||
          take(it.api),
      );
    return [...related, ...fresh].sort((a, b) => a.id - b.id);
  }

  add(fresh: Exchange[]): void {
    for (const exchange of fresh) {
      this.#exchanges.push(exchange);
      this.#bytes += sizeOf(exchange);
    }
    while (this.#exchanges.length > MOST.exchanges || this.#bytes > MOST.bytes)
      this.#bytes -= sizeOf(this.#exchanges.shift() as Exchange);
  }
}
