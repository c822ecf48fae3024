// The mock's own routes, and a mock of its own for each /s/NAME.

import { LRUCache } from "lru-cache";
import { type Json, parseJson } from "../../lib/basics/json.ts";
import { whyNotJson } from "../../lib/contract/explain/explain.ts";
import type { Incoming, Outlet } from "../../lib/mock/endpoint.ts";
import { tooDeep } from "../../lib/wire/limits.ts";
import { Double, type DoubleSetup } from "./double.ts";
import { STUBS_LIMIT_MIB } from "./stubs-file.ts";

const MIB = 2 ** 20;
/** Past `names` or `bytes`, the least recently used named mocks are forgotten. */
const LIMITS = { names: 1000, bytes: 128 * MIB, bytesCountedForOne: 16 * MIB };
/** About what the mock keeps of one request, besides its body. */
const BYTES_FOR_A_REQUEST = 16_000;

export class Doubles {
  /** The one at the base URL, which is never forgotten. */
  readonly main: Double;
  readonly #setup: DoubleSetup;
  readonly #closing = new AbortController();
  readonly #named = new LRUCache<string, { double: Double; bytes: number }>({
    max: LIMITS.names,
    maxSize: LIMITS.bytes,
    sizeCalculation: ({ bytes }) => Math.min(bytes, LIMITS.bytes),
  });

  constructor(setup: DoubleSetup) {
    this.#setup = setup;
    this.main = new Double(setup, this.#closing);
  }

  async handle(incoming: Incoming, outlet: Outlet): Promise<void> {
    const [, name, path = incoming.path] = /^\/s\/([^/]+)(.*)$/.exec(incoming.path) ?? [];
    const double = name === undefined ? this.main : this.#use(name, incoming.rawBody.length);
    if (!path.startsWith("/__mock/")) return double.endpoint.handle({ ...incoming, path }, outlet);
    const [status, json] = control(double, { ...incoming, path });
    outlet.open({ status, headers: json === undefined ? [] : [["content-type", "application/json"]] });
    if (json !== undefined) outlet.write(Buffer.from(JSON.stringify(json)));
    await outlet.end();
  }

  close(): void {
    this.#closing.abort();
  }

  #use(name: string, bodyLength: number): Double {
    const named = this.#named;
    const { double, bytes } = named.get(name) ?? { double: new Double(this.#setup, this.#closing), bytes: 0 };
    // One mock bounds its own requests and threads, so a busy name must not push out all the others.
    const grown = Math.min(
      bytes + BYTES_FOR_A_REQUEST + 2 * bodyLength,
      Math.max(bytes, LIMITS.bytesCountedForOne, 2 * bodyLength),
    );
    named.set(name, { double, bytes: grown });
    return double;
  }
}

function control(double: Double, { method, path, rawBody }: Incoming): [status: number, json?: object] {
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
      return [404, { error: { code: "mock_error", message } }];
    }
  }
}

export function addStub(double: Double, text: string): string[] {
  if (text.length > STUBS_LIMIT_MIB * MIB)
    return [`the stub is larger than the limit of ${STUBS_LIMIT_MIB} MiB`];
  const stub: Json | undefined = parseJson(text);
  if (stub === undefined) return [`the stub is not JSON: ${whyNotJson(text)}`];
  return tooDeep(text) ? ["the stub nests too deeply"] : double.stub(stub);
}
