import type { Json, JsonObject } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import { settingsOf } from "../../../lib/generate/settings.ts";

/** Offers compression, under which some proxies hold a stream back. */
export const GZIP = { "accept-encoding": "gzip" };

/** What common HTTP libraries add. The body alone picks the lane, so each `accept` meets both. */
export const CLIENT_HEADERS: Record<string, string>[] = [
  {},
  { accept: "application/json", "content-type": "application/json; charset=utf-8" },
  { accept: "text/event-stream", "cache-control": "no-cache", "accept-language": "fr-FR,fr;q=0.9" },
  { accept: "application/json, text/plain, */*", "content-type": "application/json;charset=UTF-8" },
];

/**
 * For the fields of a request that the walks do not set themselves, which only a newer spec has. Each call gives every
 * field its next value, so the first paid turns try them all.
 */
export function newSettings(request: Schema, taken: string[]): () => JsonObject {
  const columns = Object.entries(settingsOf(request, taken));
  let turn = -1;
  return () => {
    turn++;
    return Object.fromEntries(columns.map(([name, values]) => [name, values[turn % values.length]]));
  };
}

type Row = Record<string, Json | undefined>;

/**
 * Chooses settings so that few turns cover many pairs of values. It is greedy and not random, so every run sends the
 * same and baselines stay valid.
 */
export class CoveringTable {
  readonly #columns: [string, (Json | undefined)[]][];
  readonly #uses = new Map<string, number>();

  constructor(columns: Record<string, (Json | undefined)[]>) {
    this.#columns = Object.entries(columns);
  }

  /**
   * A value for each column. Each differs from its value in `before`, to show a setting that wrongly carries over to
   * the next turn.
   */
  next(fixed: Row, before?: Row): Row {
    const row = { ...fixed };
    for (const [name, values] of this.#columns) {
      const others = [...Object.entries(row), Object.values(fixed).slice(0, 2)];
      const pairs = (value: Json | undefined): string[] =>
        others.map((other) => JSON.stringify([name, value, other]));
      // A fixed setting, such as a tool, has the fewest turns in which to meet each value.
      const weight = (at: number): number => (at < Object.keys(fixed).length ? 3 : 1);
      const worth = (value: Json | undefined): number =>
        pairs(value).reduce((sum, pair, at) => sum + weight(at) * 0.1 ** (this.#uses.get(pair) ?? 0), 0);
      const open = values.filter((value) => !before || value !== before[name]);
      row[name] = open.reduce((best, value) => (worth(value) > worth(best) ? value : best));
      for (const pair of pairs(row[name])) this.#uses.set(pair, (this.#uses.get(pair) ?? 0) + 1);
    }
    return row;
  }
}
