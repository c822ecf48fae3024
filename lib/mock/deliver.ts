import { once } from "node:events";
import type { ServerResponse } from "node:http";
import type { Writable } from "node:stream";
import { setTimeout } from "node:timers/promises";
import { constants, createGzip } from "node:zlib";
import type { Wire } from "./render/reply.ts";

/**
 * Plays a wire onto a response, to its end even if the client has gone, as a real answer goes on being generated.
 * It writes to Node's response because a Fetch `Response` can neither keep a header's case nor reset a connection.
 */
export async function deliver(wire: Wire, response: ServerResponse, signal: AbortSignal): Promise<void> {
  let body: Writable | undefined;
  for (const { bytes, delayMs } of wire.pieces) {
    if (delayMs > 0) await setTimeout(delayMs, undefined, { signal });
    body ??= openBody(wire, response);
    if (bytes.length > 0) body.write(bytes);
    else response.flushHeaders();
  }
  if (wire.ending === "end") {
    body ??= openBody(wire, response);
    body.end();
    if (wire.gzip) await once(body, "end");
  }
  // Node holds writes back until the next tick, so the reset waits for them.
  if (wire.ending === "reset") setImmediate(() => response.socket?.resetAndDestroy());
}

function openBody({ status, headers, gzip }: Wire, response: ServerResponse): Writable {
  response.writeHead(status, [...headers.flat(), ...(gzip ? ["content-encoding", "gzip"] : [])]);
  if (!gzip) return response;
  const compressor = createGzip({
    flush: gzip === "flushed" ? constants.Z_SYNC_FLUSH : constants.Z_NO_FLUSH,
  });
  // A pipe would stop short of the end if the client had gone.
  return compressor.on("data", (bytes) => response.write(bytes)).on("end", () => response.end());
}
