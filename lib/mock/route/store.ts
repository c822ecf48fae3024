import { LRUCache } from "lru-cache";
import { API } from "../../model/api/apis.ts";
import type { Api } from "../../model/api/terms.ts";
import type { StoredTurn } from "../content/answer.ts";
import type { Settings } from "./settings.ts";

const MOST = { threads: 10_000, bytes: 32 * 2 ** 20 };

/** About the memory that a turn takes, at two bytes to a character. */
function sizeOf({ prompt, answer }: StoredTurn): number {
  return [prompt.question, ...prompt.history, answer.text].reduce(
    (sum, { length }) => sum + 2 * length,
    2000,
  );
}

/** What the mock remembers between requests. A v2 run is kept as a thread of one turn. */
export class Store {
  /** A thread counts as at least its share. `max` would set aside room for them all in each of a thousand mocks. */
  readonly #threads = new LRUCache<string, StoredTurn[]>({
    maxSize: MOST.bytes,
    sizeCalculation(turns) {
      const bytes = turns.reduce((sum, turn) => sum + sizeOf(turn), 0);
      return Math.min(Math.max(bytes, Math.floor(MOST.bytes / MOST.threads)), MOST.bytes);
    },
  });
  readonly #windows = new Map<string | undefined, { endsAt: number; used: number }>();

  get bytes(): number {
    return this.#threads.calculatedSize;
  }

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
