import { once } from "node:events";
import type { ServerResponse } from "node:http";
import { constants, createGzip, type Gzip } from "node:zlib";
import type { Outlet } from "./endpoint.ts";

/** Writes to Node's own response, because a Fetch `Response` can neither keep a header's case nor reset a connection. */
export function socketOutlet(response: ServerResponse): Outlet {
  let compressor: Gzip | undefined;
  return {
    closed: new Promise((resolve) => response.once("close", resolve)),
    open({ status, headers, gzip }) {
      response.writeHead(status, [...headers.flat(), ...(gzip ? ["content-encoding", "gzip"] : [])]);
      if (!gzip) return;
      // A pipe would stop short of the end if the client had gone.
      compressor = createGzip({ flush: gzip === "flushed" ? constants.Z_SYNC_FLUSH : constants.Z_NO_FLUSH })
        .on("data", (bytes) => response.write(bytes))
        .on("end", () => response.end());
    },
    write(bytes) {
      if (bytes.length > 0) (compressor ?? response).write(bytes);
      else response.flushHeaders();
    },
    async end() {
      (compressor ?? response).end();
      if (compressor) await once(compressor, "end");
    },
    // Node holds writes back until the next tick, so the reset waits for them.
    reset: () => setImmediate(() => response.socket?.resetAndDestroy()),
  };
}
