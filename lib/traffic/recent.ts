// The latest exchanges, as they came. They stay in memory only, as the context in which new ones are judged.

import { LRUCache } from "lru-cache";
import { dig } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { sentJson } from "../wire/read.ts";
import { conversationOf } from "../wire/route.ts";

const MOST = { exchanges: 1000, bytes: 8 * 2 ** 20 };
/**
 * How many earlier exchanges to include for each weaker link: the same API, the same caller's 429s, or the same
 * question.
 */
const FEW = 4;

export const conversation = memoize(({ api, request, response }: Exchange): string | undefined =>
  conversationOf(api, request, response?.headers),
);

interface Links {
  conversation: string | undefined;
  /** Its keys for the weaker links: caller and question, caller and status, and API. */
  topics: string[];
}

function sizeOf({ request, response }: Exchange): number {
  return 1 + (request.body?.length ?? 0) + (response?.body.length ?? 0) + 50 * (response?.chunks.length ?? 0);
}

function topicsOf(exchange: Exchange, status = exchange.response?.status): string[] {
  const { api, intent } = exchange;
  const question = JSON.stringify(dig(sentJson(exchange), "question"))?.slice(-200);
  return [`${intent.caller} ${question}`, `${intent.caller} ${api} ${status}`, api];
}

export class Recent {
  /**
   * Each key is a copy that no check reads. Whatever is parsed from an exchange is memoized, and would stay in memory as
   * long as it does.
   */
  readonly #earlier = new LRUCache<Exchange, Links>({ max: MOST.exchanges, maxSize: MOST.bytes });
  /** The last batch with its context, by id, as the checks read them. The next batch needs many of the same. */
  #parsed = new Map<number, Exchange>();

  /** New exchanges with the earlier ones that bear on them, in the order they were sent. */
  around(fresh: Exchange[]): Exchange[] {
    const conversations = new Set<string | undefined>(fresh.flatMap((it) => conversation(it) ?? []));
    const wanted = new Map(fresh.flatMap((it) => topicsOf(it, 429)).map((topic) => [topic, FEW]));
    const take = (topic: string): boolean => {
      const left = wanted.get(topic) ?? 0;
      if (left > 0) wanted.set(topic, left - 1);
      return left > 0;
    };
    const related = [...this.#earlier].filter(
      ([, it]) => it.topics.filter(take).length > 0 || conversations.has(it.conversation),
    );
    const all = [...related.map(([exchange]) => this.#parsed.get(exchange.id) ?? { ...exchange }), ...fresh];
    this.#parsed = new Map(all.map((it) => [it.id, it]));
    return all.sort((a, b) => a.id - b.id);
  }

  add(fresh: Exchange[]): void {
    for (const exchange of fresh) {
      const links = { conversation: conversation(exchange), topics: topicsOf(exchange) };
      this.#earlier.set({ ...exchange }, links, { size: sizeOf(exchange) });
    }
  }
}
