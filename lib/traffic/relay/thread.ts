// The worker thread that forwards the proxy's traffic. Judging runs in the main thread, so it cannot delay or break a
// request.

import { createServer } from "node:http";
import { parentPort, workerData } from "node:worker_threads";
import { listen } from "../../system/listen.ts";
import { Copier } from "./copier.ts";
import { forward, refuse } from "./forward.ts";
import type { RelayNews, RelayOrder, RelaySettings } from "./relay.ts";
import { MOST_HEADER_BYTES, upstreamOf } from "./upstream.ts";

/** How long open answers may go on once the proxy is stopped. */
const GRACE_MS = 2000;

const { baseUrl, headers, clockStart }: RelaySettings = workerData;
const post = (news: RelayNews): void => parentPort?.postMessage(news);
const now = (): number => Math.round((performance.timeOrigin + performance.now() - clockStart) * 10) / 10;

const upstream = upstreamOf(workerData, headers);
const copier = new Copier(now, (copy) => post({ copy }));
let open = 0;
let onIdle: (() => void) | undefined;

// How long a request may take is for the caller and the target to say.
const limits = { requestTimeout: 0, keepAliveTimeout: 75_000, maxHeaderSize: MOST_HEADER_BYTES };
const server = createServer(limits, (request, response) => {
  // A whole URL in place of a path comes from a client that has this as its HTTP_PROXY, and may be for any host.
  if (!request.url?.startsWith("/"))
    return refuse(
      response,
      400,
      "it forwards only to its one target. Use its URL as the base URL, and not as HTTP_PROXY.",
    );
  forward(request, response, upstream, copier.tap(request, baseUrl));
  open++;
  response.on("close", () => --open === 0 && onIdle?.());
});

async function stop(): Promise<void> {
  const idle = new Promise<void>((resolve) => {
    onIdle = resolve;
  });
  server.close();
  setTimeout(() => server.closeAllConnections(), GRACE_MS);
  // A pipelined request that never had its turn is never closed.
  setTimeout(() => onIdle?.(), 2 * GRACE_MS);
  if (open > 0) await idle;
  post({ missed: copier.missed });
}

parentPort?.on("message", (order: RelayOrder) => (order === "stop" ? stop() : copier.release(order.release)));
post({ url: await listen(server, "the proxy", workerData) });
