import { Endpoint } from "../../lib/mock/endpoint.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { realClock } from "../../lib/system/clock.ts";

/** Calls `use` with the mock as a function from Request to Response. Answers are instant. */
export async function withMockHandler(edits, use) {
  const endpoint = new Endpoint({ ...DEFAULT_SETTINGS, answerMs: 0 }, [edits].flat(), realClock);
  async function fetch(request) {
    const { method, url, headers } = request;
    const incoming = { method, path: new URL(url).pathname, headers: Object.fromEntries(headers) };
    const { wire, turn } = endpoint.take({ ...incoming, rawBody: await request.text() });
    if (turn) turn.running = false;
    const body = wire.status === 204 ? null : Buffer.concat(wire.pieces.map(({ bytes }) => bytes));
    return new Response(body, { status: wire.status, headers: wire.headers });
  }
  return use(fetch).finally(() => endpoint.close());
}
