// The mock without its sockets: requests in, timed bytes out.

import { setMaxListeners } from "node:events";
import { parseJson } from "../basics/json.ts";
import { API } from "../model/api/apis.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import { type Clock, sleep } from "../system/clock.ts";
import type { Call } from "./call.ts";
import type { StoredTurn } from "./content/answer.ts";
import type { Edit } from "./edits/edit.ts";
import type { Wire } from "./render/reply.ts";
import { roleOf } from "./route/accounts.ts";
import { readFields } from "./route/fields.ts";
import { type Handled, respond, type State } from "./route/respond.ts";
import type { Settings } from "./route/settings.ts";
import { Store } from "./route/store.ts";

export const MAX_CALLS = 1000;
const MAX_CALL_BYTES = 32 * 2 ** 20;

/** About the memory that a call takes. It holds each body twice: as text, and parsed. */
function sizeOf({ rawBody, wire }: Call): number {
  const sent = wire?.pieces.reduce((sum, { bytes }) => sum + 2 * bytes.length + 200, 0) ?? 0;
  return 6000 + 4 * rawBody.length + sent;
}

export type Incoming = Pick<Call, "method" | "path" | "query" | "headers" | "rawBody">;

/** Where one response goes. */
export interface Outlet {
  /** Called once, before the first write or a clean end. */
  open(head: Pick<Wire, "status" | "headers" | "gzip">): void;
  /** With no bytes, it sends the headers. */
  write(bytes: Buffer): void;
  /** Resolves once all is written. */
  end(): Promise<void>;
  reset(): void;
  /** Resolves when the response has ended, or the client has gone. */
  closed: Promise<unknown>;
}

export class Endpoint {
  /** The latest requests, oldest first. */
  readonly calls: Call[] = [];
  readonly #state: State;
  readonly #clock: Clock;
  readonly #closing: AbortController;
  /** For each turn, the closing of the connection that asked. */
  readonly #hangUps = new WeakMap<StoredTurn, Promise<unknown>>();
  #count = 0;
  #callBytes = 0;

  /** Endpoints that share `closing` close together. */
  constructor(settings: Settings, edits: readonly Edit[], clock: Clock, closing = new AbortController()) {
    this.#state = { settings, edits, store: new Store(), calls: this.calls, newId: clock.newId };
    [this.#clock, this.#closing] = [clock, closing];
    // Every open stream listens to it.
    setMaxListeners(0, this.#closing.signal);
  }

  /** About the memory that its requests and threads take. */
  get bytes(): number {
    return this.#callBytes + this.#state.store.bytes;
  }

  /** Decides the response to a request, and sends nothing. */
  take(incoming: Incoming): Handled & { call: Call } {
    const call = this.#read(incoming);
    const handled = respond(call, this.#state);
    const { calls } = this;
    calls.push(call);
    this.#callBytes += sizeOf(call);
    while (calls.length > MAX_CALLS || (calls.length > 1 && this.#callBytes > MAX_CALL_BYTES))
      this.#callBytes -= sizeOf(calls.shift() as Call);
    return { ...handled, call };
  }

  /** Resolves when the answer is over. Rejects only on a bug in an edit. */
  async handle(incoming: Incoming, outlet: Outlet): Promise<void> {
    const { call, wire, turn, lingerMs } = this.take(incoming);
    if (turn && call.route === "chat")
      this.#hangUps.set(
        turn,
        outlet.closed.then(() => Object.assign(turn, { dropped: true })),
      );

    try {
      await this.#deliver(wire, outlet);
      // A reconnect can finish before the first connection does. The thread stays busy until that one has closed too.
      if (turn && call.route === "resume") await this.#hangUps.get(turn);
      if (turn?.running && lingerMs > 0) await sleep(this.#clock, lingerMs, this.#closing.signal);
    } catch (error) {
      if (!this.#closing.signal.aborted) throw error;
    }
    // No request is read between the last write and this line, so whoever saw the end finds the thread free.
    if (turn) turn.running = false;
  }

  /** Forgets every request, thread and quota. Answers under way go on to their end. */
  reset(): void {
    [this.calls.length, this.#count, this.#callBytes, this.#state.store] = [0, 0, 0, new Store()];
  }

  /** Ends every timer. */
  close(): void {
    this.#closing.abort();
  }

  /** Sends every piece at its time, even if the client has gone, as a real server goes on generating an answer. */
  async #deliver(wire: Wire, outlet: Outlet): Promise<void> {
    for (const [at, { bytes, delayMs }] of wire.pieces.entries()) {
      if (delayMs > 0) await sleep(this.#clock, delayMs, this.#closing.signal);
      if (at === 0) outlet.open(wire);
      outlet.write(bytes);
    }
    if (wire.ending === "reset") outlet.reset();
    if (wire.ending !== "end") return;
    if (wire.pieces.length === 0) outlet.open(wire);
    await outlet.end();
  }

  #read(incoming: Incoming): Call {
    const api = APIS.find((it) => `${incoming.path}/`.startsWith(`${API[it].path}/`));
    const body = parseJson(incoming.rawBody);
    const key = incoming.headers["x-api-key"];
    const { lane, threadId } = readFields(api, body);
    return {
      ...incoming,
      ...routeOf(api, incoming),
      index: this.#count++,
      id: this.#clock.newId(),
      time: this.#clock.now(),
      api,
      lane,
      key,
      role: roleOf(key),
      body,
      followUp: threadId !== undefined,
    };
  }
}

function routeOf(api: Api | undefined, { method, path }: Incoming): Pick<Call, "route" | "resumeId"> {
  const resumeId =
    api && method === "GET" && new RegExp(`^${API[api].resume.path("([^/]+)")}$`).exec(path)?.[1];
  if (resumeId) return { route: "resume", resumeId };
  return { route: api && method === "POST" && path === API[api].path ? "chat" : "other" };
}
