import { maxHeaderSize } from "node:http";
import { Readable } from "node:stream";
import { Agent, type Dispatcher, ProxyAgent, request } from "undici";
import { messageOf } from "../basics/setup-error.ts";
import { type Ending, isChunked, type RecordedRequest } from "../model/runs/exchange.ts";
import { type Address, explainUnreachable, networkProxyFor } from "./connection/network.ts";
import { decompressed } from "./decompress.ts";

/** A response whose headers have come. */
export interface OpenResponse {
  status: number;
  /** Names in lower case; repeated headers are joined with commas. */
  headers: Record<string, string>;
  /** The body as it arrives, decompressed. */
  body: AsyncIterable<Buffer>;
}

/**
 * The network, behind an interface that a simulation can replace. Opening and reading fail with a TransportError.
 * Aborting the signal hangs up.
 */
export interface Transport {
  open(request: RecordedRequest, signal: AbortSignal): Promise<OpenResponse>;
  close(): Promise<void>;
}

export class TransportError extends Error {
  readonly kind: Ending["kind"];

  constructor(kind: Ending["kind"], message: string) {
    super(message);
    this.kind = kind;
  }
}

/**
 * For a request that asks to be chunked: its body in three pieces, which are cut by bytes and so may split a character.
 * An HTTP client sets that header itself, for any body that it cannot measure.
 */
export function inChunks(
  request: Pick<RecordedRequest, "headers" | "body">,
): { headers: Record<string, string>; body: Readable } | undefined {
  if (!isChunked(request)) return undefined;
  const { "transfer-encoding": _, ...headers } = request.headers;
  const bytes = Buffer.from(request.body ?? "");
  const size = Math.ceil(bytes.length / 3);
  return { headers, body: Readable.from([0, 1, 2].map((at) => bytes.subarray(at * size, (at + 1) * size))) };
}

/** Real sockets, through undici. It never follows a redirect. */
export function socketTransport(address: Address): Transport {
  const dispatcher = createDispatcher(address);
  return {
    async open({ url, ...rest }, signal) {
      const response = await request(url, { ...rest, ...inChunks(rest), dispatcher, signal }).catch(
        (error: unknown) => {
          const unreachable = explainUnreachable(error);
          throw unreachable ? new TransportError("unreachable", unreachable) : explained(error);
        },
      );
      const joined = Object.entries(response.headers).map(([name, it]) => [name, [it].flat().join(", ")]);
      const headers: Record<string, string> = Object.fromEntries(joined);
      async function* body(): AsyncIterable<Buffer> {
        try {
          yield* decompressed(response.body, headers["content-encoding"]);
        } catch (error) {
          throw explained(error);
        }
      }
      // Hanging up on a body that nobody has begun to read must not be an unhandled error.
      response.body.on("error", () => {});
      return { status: response.statusCode, headers, body: body() };
    },
    close: () => dispatcher.destroy(),
  };
}

/** Node itself adds NODE_EXTRA_CA_CERTS. */
function createDispatcher(address: Address): Dispatcher {
  // One timer in send() bounds the whole request; undici's own are off.
  const timeouts = { headersTimeout: 0, bodyTimeout: 0 };
  const connect = { ...address.certificate, timeout: 0 };
  const uri = networkProxyFor(address);
  return uri
    ? new ProxyAgent({ ...timeouts, uri, requestTls: connect, proxyTls: { timeout: 0 } })
    : new Agent({ ...timeouts, connect });
}

/** Classifies an error of undici's. It cannot read some legal HTTP, and that must not be reported as a cut connection. */
function explained(error: unknown): TransportError {
  const [code, message] = [String((error as { code?: string }).code), messageOf(error)];
  if (code === "UND_ERR_HEADERS_OVERFLOW")
    return new TransportError(
      "limit",
      `the response's headers passed the limit of ${maxHeaderSize / 1024} KiB, which Node's clients share. Make them smaller, or set NODE_OPTIONS=--max-http-header-size=BYTES`,
    );
  if (code === "UND_ERR_SOCKET" && message === "bad response")
    return new TransportError(
      "limit",
      "the target sent a 100 Continue that was not asked for, which neither the suite nor Node's fetch can read. Turn it off in the server or its gateway",
    );
  return new TransportError(/^(Z_|ERR__ERROR)/.test(code) ? "garbled" : "cut", message);
}
