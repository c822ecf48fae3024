import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import type { KeyRole } from "../model/api/terms.ts";
import { realClock } from "../system/clock.ts";
import { type ListenOptions, listen } from "../system/listen.ts";
import type { Call } from "./call.ts";
import { MOCK_REFUSED_QUESTION } from "./content/compose.ts";
import type { Edit } from "./edits/edit.ts";
import { Endpoint } from "./endpoint.ts";
import { MOCK_KEYS } from "./route/accounts.ts";
import { DEFAULT_SETTINGS } from "./route/settings.ts";
import { socketOutlet } from "./socket-outlet.ts";

interface MockOptions extends ListenOptions {
  /** How long an answer takes: 300 by default, and 0 for instant answers. */
  answerMs?: number;
  /** Applied in order. */
  edits?: readonly Edit[];
}

export interface Mock {
  url: string;
  keys: Record<KeyRole, string>;
  refusedQuestion: string;
  /** The latest 1,000 requests, oldest first. */
  calls: Call[];
  /** Stops at once, ending open streams and timers. */
  close(): Promise<void>;
}

/** Long enough that an idle connection is not closed just as a client on a busy machine reuses it. */
const KEEP_ALIVE_MS = 120_000;

export async function serveMock(options: MockOptions = {}): Promise<Mock> {
  const { answerMs = DEFAULT_SETTINGS.answerMs, edits = [] } = options;
  const endpoint = new Endpoint({ ...DEFAULT_SETTINGS, answerMs }, edits, realClock);
  return { ...(await serveEndpoint(endpoint, options)), calls: endpoint.calls };
}

export async function serveEndpoint(
  endpoint: Pick<Endpoint, "handle" | "close">,
  options: ListenOptions,
): Promise<Omit<Mock, "calls">> {
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, async (incoming, response) => {
    const { method = "", url = "" } = incoming;
    const headers = Object.fromEntries(
      Object.entries(incoming.headers).map(([name, it]) => [name, String(it)]),
    );
    try {
      const request = {
        method,
        path: url.replace(/\?.*/s, ""),
        query: /\?.*/s.exec(url)?.[0],
        headers,
        rawBody: await text(incoming),
      };
      await endpoint.handle(request, socketOutlet(response));
    } catch (error) {
      // Most likely a bug in an edit, which must not pass for an intended 500.
      if (!incoming.errored) console.error(error);
      response.destroy();
    }
  });

  return {
    url: await listen(server, "the mock", options),
    keys: { ...MOCK_KEYS },
    refusedQuestion: MOCK_REFUSED_QUESTION,
    close: () =>
      new Promise((resolve) => {
        endpoint.close();
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}
