import pLimit, { type LimitFunction } from "p-limit";
import { pointer } from "../basics/json.ts";
import type { Api } from "../model/api/terms.ts";
import type { Outgoing } from "./probe.ts";

/** What makes a request free: the one thing wrong with it, and the field or the sort of request that this is in. */
function guardOf(api: Api, { mistake, purpose, key, label, noSuchThread }: Outgoing): [string, string] {
  if (mistake) {
    const path = mistake.rule === "unknown-field" ? mistake.path.slice(0, -1) : mistake.path;
    const place = pointer(path.map((step) => (typeof step === "number" ? "*" : step)));
    return [`${api} ${mistake.rule} ${place}`, `${api} /${path[0]}`];
  }
  const isAboutKey = /key$|^no-access|^lacking-tool/.test(purpose);
  // A valid body is made free by a thread that does not exist, or else by an over-long question.
  const sort = noSuchThread && !isAboutKey ? "unknown-thread" : purpose === "valid" ? "too-long" : purpose;
  const detail = isAboutKey ? key : purpose === "unparsable" && label;
  return [`${api} ${sort} ${detail}`, `${api} ${sort}`];
}

/** Remembers which requests a server answered though they should have been free, so that each costs only once. */
export class Laxity {
  readonly #answered = new Map<string, number>();
  readonly #turns = new Map<string, LimitFunction>();
  /** The id of the first such exchange. */
  first: number | undefined;

  /** Runs `send` once no request alike this one is in flight, since a lax server would answer both. */
  inTurn<T>(api: Api, outgoing: Outgoing, send: () => Promise<T>): Promise<T> {
    const [, alike] = guardOf(api, outgoing);
    const turns = this.#turns.get(alike) ?? pLimit(1);
    this.#turns.set(alike, turns);
    return turns(send);
  }

  note(api: Api, outgoing: Outgoing, exchange: number): void {
    this.first ??= exchange;
    for (const guard of guardOf(api, outgoing))
      this.#answered.set(guard, this.#answered.get(guard) ?? exchange);
  }

  /** The exchange in which the server answered the `same` mistake as this request's, or one `alike` it. */
  before(api: Api, outgoing: Outgoing): { same?: number; alike?: number } {
    const [same, alike] = guardOf(api, outgoing).map((guard) => this.#answered.get(guard));
    return { same, alike };
  }
}
