// Copies what the proxy passes on, for judging, within a fixed amount of memory.

import type { IncomingMessage } from "node:http";
import type { Chunk, RecordedRequest } from "../../model/runs/exchange.ts";
import { LIMITS } from "../../wire/limits.ts";
import type { ResponseHead } from "../../wire/reading.ts";
import { byName, conversationOf, type Overheard, routeOf } from "../../wire/route.ts";
import { pairs, type Tap } from "./forward.ts";

export interface Copy {
  /** As it crossed the proxy, with its body still compressed. */
  exchange: Overheard;
  /** Another request of its conversation is still open, and judging needs that one too. */
  waits: boolean;
  /** Its share of the memory, to `release` once it is judged. */
  size: number;
}

/** The memory for all copies that are open or waiting to be judged. Past it, exchanges are forwarded but not judged. */
const MOST_BYTES = 64 * 2 ** 20;
/** The approximate memory that each takes beyond its bytes. */
const OVERHEAD = { exchange: 2000, chunk: 100 };

export class Copier {
  /** Exchanges that were too large, or came faster than they could be judged. */
  missed = 0;
  readonly #now: () => number;
  readonly #deliver: (copy: Copy) => void;
  readonly #open = new Set<{ conversation?: string }>();
  #bytes = 0;
  #lastId = 0;

  constructor(now: () => number, deliver: (copy: Copy) => void) {
    this.#now = now;
    this.#deliver = deliver;
  }

  release(bytes: number): void {
    this.#bytes -= bytes;
  }

  /** Undefined for a request that is not to Vera's API. */
  tap({ method = "GET", url = "", rawHeaders }: IncomingMessage, baseUrl: string): Tap | undefined {
    const api = routeOf(url)?.api;
    if (!api) return undefined;
    const [id, sentAt] = [++this.#lastId, this.#now()];
    const request: RecordedRequest = { method, url: baseUrl + url, headers: byName(pairs(rawHeaders)) };
    const [sent, received, chunks]: [Buffer[], Buffer[], Chunk[]] = [[], [], []];
    const open: { conversation?: string } = {};
    let head: ResponseHead | undefined;
    let [size, isMissed, isRead] = [0, false, false];
    const keep = (parts: Buffer[], bytes: Buffer, overhead = OVERHEAD.chunk): boolean => {
      if (isMissed) return false;
      parts.push(bytes);
      size += bytes.length + overhead;
      this.#bytes += bytes.length + overhead;
      if (this.#bytes <= MOST_BYTES && size <= 2 * LIMITS.bodyBytes) return true;
      this.release(size);
      [isMissed, sent.length, received.length, chunks.length] = [true, 0, 0, 0];
      return false;
    };
    keep(sent, Buffer.of(), OVERHEAD.exchange);
    this.#open.add(open);

    return {
      requestPart: (bytes) => this.#open.has(open) && keep(sent, bytes),
      requestEnd: () => {
        isRead = !request.headers["content-encoding"];
        request.body = new TextDecoder().decode(Buffer.concat(sent.splice(0))) || undefined;
        open.conversation ??= conversationOf(api, request);
      },
      head: (status, headers) => {
        head = { status, headers: byName(headers), at: this.#now() };
        open.conversation ??= conversationOf(api, request, head.headers);
      },
      responsePart: (bytes) => {
        const [at, last] = [this.#now(), chunks.at(-1)];
        const end = (last?.end ?? 0) + bytes.length;
        // Parts that come together share one time.
        const isTogether = last !== undefined && at - last.at < 1;
        if (!keep(received, bytes, isTogether ? 0 : OVERHEAD.chunk)) return;
        if (isTogether) last.end = end;
        else chunks.push({ at, end });
      },
      end: (kind, detail) => {
        this.#open.delete(open);
        if (isMissed) return void this.missed++;
        const { conversation } = open;
        const waits =
          conversation !== undefined && [...this.#open].some((it) => it.conversation === conversation);
        const response = head && { ...head, body: Buffer.concat(received), chunks };
        const ending = { kind, at: this.#now(), detail };
        const exchange = { id, api, request, sentAt, response, ending, bodyOnly: !isRead || undefined };
        this.#deliver({ exchange, waits, size });
      },
    };
  }
}
