// The mock's own routes, and a mock of its own for each /s/NAME.

import { LRUCache } from "lru-cache";
import { type Json, parseJson } from "../../lib/basics/json.ts";
import { whyNotJson } from "../../lib/contract/explain/explain.ts";
import type { Incoming, Outlet } from "../../lib/mock/endpoint.ts";
import { mockError } from "../../lib/mock/render/errors.ts";
import { tooDeep } from "../../lib/wire/limits.ts";
import { Double, type DoubleSetup } from "./double.ts";
import { STUBS_LIMIT_MIB } from "./stubs-file.ts";

const MIB = 2 ** 20;
/** The limits for all named mocks together. Those that were used longest ago give way. */
const MOST = { names: 1000, stubBytes: 64 * MIB, requestBytes: 128 * MIB, forgottenBytes: 8 * MIB };
const FORGOTTEN =
  "The mock has forgotten this name's stubs, to make room for those of other names. Reset each name when its test ends, or use fewer names.";

export class Doubles {
  /** The one at the base URL, which is never forgotten. */
  readonly main: Double;
  readonly #setup: DoubleSetup;
  readonly #closing = new AbortController();
  readonly #named = new LRUCache<string, Double>({
    max: MOST.names,
    maxSize: MOST.stubBytes,
    dispose: (double, name, reason) => {
      if (reason !== "evict") return;
      this.#remembering.delete(name);
      if (double.hasOwnStubs) this.#forgotten.set(name, true);
    },
  });
  /** Requests and threads have a limit of their own, so that they never push out a stub. */
  readonly #remembering = new LRUCache<string, Double>({
    maxSize: MOST.requestBytes,
    dispose: ({ endpoint }, _, reason) => reason === "evict" && endpoint.reset(),
  });
  /** Names that lost stubs. They give an error until their next stub or reset, and never a canned answer. */
  readonly #forgotten = new LRUCache<string, true>({
    maxSize: MOST.forgottenBytes,
    sizeCalculation: (_, name) => 100 + name.length,
  });

  constructor(setup: DoubleSetup) {
    this.#setup = setup;
    this.main = new Double(setup, this.#closing);
  }

  async handle(incoming: Incoming, outlet: Outlet): Promise<void> {
    const [, name, path = incoming.path] = /^\/s\/([^/]+)(.*)$/.exec(incoming.path) ?? [];
    if (name === undefined) return serve(this.main, incoming, outlet);
    if (incoming.method === "POST" && path.startsWith("/__mock/")) this.#forgotten.delete(name);
    if (this.#forgotten.has(name)) return send(outlet, 410, mockError(410, FORGOTTEN).json);
    const double = this.#named.get(name) ?? new Double(this.#setup, this.#closing);
    // The request has been taken, and is counted, before its answer is over.
    const served = serve(double, { ...incoming, path }, outlet);
    resize(this.#named, name, double, double.stubBytes);
    resize(this.#remembering, name, double, double.endpoint.bytes);
    return served;
  }

  close(): void {
    this.#closing.abort();
  }
}

/** The cache reads an entry's size only when it is new. */
function resize(cache: LRUCache<string, Double>, name: string, double: Double, bytes: number): void {
  cache.delete(name);
  cache.set(name, double, { size: Math.min(1 + bytes, cache.maxSize) });
}

function serve(double: Double, incoming: Incoming, outlet: Outlet): Promise<void> {
  if (!incoming.path.startsWith("/__mock/")) return double.endpoint.handle(incoming, outlet);
  return send(outlet, ...control(double, incoming));
}

function send(outlet: Outlet, status: number, json?: unknown): Promise<void> {
  outlet.open({ status, headers: json === undefined ? [] : [["content-type", "application/json"]] });
  if (json !== undefined) outlet.write(Buffer.from(JSON.stringify(json)));
  return outlet.end();
}

function control(double: Double, { method, path, rawBody }: Incoming): [status: number, json?: unknown] {
  switch (`${method} ${path}`) {
    case "POST /__mock/stubs": {
      const mistakes = addStub(double, rawBody);
      return [mistakes.length > 0 ? 400 : 201, { mistakes }];
    }
    case "GET /__mock/requests":
      return [200, { requests: double.requests() }];
    case "POST /__mock/reset":
      double.reset();
      return [204];
    default: {
      const message =
        "The mock's own routes are POST /__mock/stubs, GET /__mock/requests and POST /__mock/reset.";
      return [404, mockError(404, message).json];
    }
  }
}

export function addStub(double: Double, text: string): string[] {
  if (text.length > STUBS_LIMIT_MIB * MIB)
    return [`the stub is larger than the limit of ${STUBS_LIMIT_MIB} MiB`];
  const stub: Json | undefined = parseJson(text);
  if (stub === undefined) return [`the stub is not JSON: ${whyNotJson(text)}`];
  return tooDeep(text) ? ["the stub nests too deeply"] : double.stub(stub, 2 * text.length);
}
