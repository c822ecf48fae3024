import { LRUCache } from "lru-cache";
import { API } from "../../model/api/apis.ts";
import type { Api } from "../../model/api/terms.ts";
import type { StoredTurn } from "../content/answer.ts";
import type { Settings } from "./settings.ts";

const MAX_THREADS = 10_000;

/** What the mock remembers between requests. A v2 run is kept as a thread of one turn. */
export class Store {
  /** Bounded by size, since `max` would set aside room for them all in each of a thousand mocks. */
  readonly #threads = new LRUCache<string, StoredTurn[]>({ maxSize: MAX_THREADS, sizeCalculation: () => 1 });
  readonly #windows = new Map<string | undefined, { endsAt: number; used: number }>();

  /** The turns under a v3 thread id or a v2 run id: none when the id is unknown. */
  turns(api: Api, id: string | undefined): readonly StoredTurn[] {
    return (id !== undefined && this.#threads.get(`${api} ${id}`)) || [];
  }

  add(api: Api, turn: StoredTurn): void {
    const id = API[api].threads ? turn.answer.threadId : turn.answer.runId;
    this.#threads.set(`${api} ${id}`, [...this.turns(api, id), turn]);
  }

  /** Counts a request against a key's quota. Returns the seconds to wait, or 0 when it is allowed. */
  spend(key: string | undefined, { requests, windowMs }: Settings["quota"], now: number): number {
    const open = this.#windows.get(key);
    const window = open && now < open.endsAt ? open : { endsAt: now + windowMs, used: 0 };
    this.#windows.set(key, window);
    window.used += 1;
    // Round first, so that a floating-point error does not add a second.
    return window.used > requests ? Math.max(1, Math.ceil(Math.round(window.endsAt - now) / 1000)) : 0;
  }
}
