import { Readable } from "node:stream";
import { messageOf } from "../basics/setup-error.ts";
import { decompressed } from "./decompress.ts";
import { inChunks, type Transport } from "./transport.ts";

/** A route handler, such as Hono's `app.fetch`. */
export type Fetch = (request: Request) => Response | Promise<Response>;

/** Calls a handler in this process. One that throws gives a bare 500, as it would in a server. */
export function fetchTransport(handler: Fetch, onThrow: (message: string) => void): Transport {
  return {
    async open({ url, ...rest }, signal) {
      const hungUp = new Promise<never>((_, reject) =>
        signal.addEventListener("abort", () => reject(signal.reason)),
      );
      const handle = async (): Promise<Response> => {
        try {
          const response = await handler(
            new Request(url, { ...rest, ...inChunks(rest), duplex: "half", signal, redirect: "manual" }),
          );
          if (typeof response?.status !== "number") throw new TypeError("it returned no Response");
          return response;
        } catch (error) {
          if (!signal.aborted) onThrow(messageOf(error));
          return new Response("Internal Server Error", { status: 500 });
        }
      };
      const response = await Promise.race([handle(), hungUp]);
      const headers = Object.fromEntries(response.headers);
      const body = response.body ? Readable.fromWeb(response.body, { signal }) : Readable.from([]);
      // Hanging up on a body that nobody has begun to read must not be an unhandled error.
      body.on("error", () => {});
      // A response that came from the real fetch has a URL, and has been decompressed already.
      const coding = response.url ? undefined : headers["content-encoding"];
      return { status: response.status, headers, body: decompressed(body, coding) };
    },
    close: async () => {},
  };
}
