import { pipeline, type Readable } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type Dispatcher, request } from "undici";
import { messageOf } from "../setup-error.ts";
import type { Api } from "../terms.ts";
import {
  type Chunk,
  type Ending,
  isStream,
  type RecordedRequest,
  type RecordedResponse,
} from "./exchange.ts";
import { inMib, LIMITS, tooDeep } from "./limits.ts";
import { explainUnreachable } from "./network.ts";
import { type Frame, isTerminal, SseReader } from "./sse.ts";

export type ResponseHead = Pick<RecordedResponse, "status" | "headers" | "at">;

/** Lets a probe act while a response is still arriving. Returning true hangs up. */
export interface Watcher {
  onHead?(head: ResponseHead): boolean | undefined;
  onFrame?(frame: Frame): boolean | undefined;
}

export interface Wire {
  dispatcher: Dispatcher;
  timeoutMs: number;
  /** Stops the run. */
  signal: AbortSignal;
  now(): number;
}

/** Sends one request and records what comes back, unmasked. It never throws and never follows a redirect. */
export async function send(
  wire: Wire,
  api: Api,
  { url, method, headers, body }: RecordedRequest,
  watcher: Watcher,
): Promise<{ response?: RecordedResponse; ending: Ending }> {
  const abort = new AbortController();
  const reading = new Reading(api, watcher, (kind, detail) => end(kind, detail));
  let head: ResponseHead | undefined;
  let ending: Ending | undefined;
  const end = (kind: Ending["kind"], detail?: string): Ending => {
    // Once the terminal frame is in, the answer is complete however the socket ends.
    ending ??= reading.finished ? { kind: "complete", at: wire.now() } : { kind, at: wire.now(), detail };
    if (kind !== "complete" || reading.finished) abort.abort();
    return ending;
  };
  const onStop = (): Ending => end("hung-up", "the run was stopped");
  const timer = setTimeout(() => end("limit", explainTimeout(wire, head, reading.chunks)), wire.timeoutMs);
  wire.signal.addEventListener("abort", onStop);

  try {
    const response = await request(url, {
      method,
      headers,
      body,
      dispatcher: wire.dispatcher,
      signal: abort.signal,
    });
    const joined = Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(", ")]);
    head = { status: response.statusCode, headers: Object.fromEntries(joined), at: wire.now() };
    const bytes = decompressed(response.body, head.headers["content-encoding"]);
    if (watcher.onHead?.(head)) end("hung-up", "the status was all that it needed");
    for await (const chunk of bytes) {
      if (ending) break;
      reading.push(head, chunk, wire.now());
    }
    reading.end(head);
  } catch (error) {
    const { code = "" } = error as { code?: string };
    const unreachable = head ? undefined : explainUnreachable(error);
    if (unreachable) end("unreachable", unreachable);
    else end(/^(Z_|ERR__ERROR)/.test(String(code)) ? "garbled" : "cut", messageOf(error));
  } finally {
    clearTimeout(timer);
    reading.close();
    wire.signal.removeEventListener("abort", onStop);
  }
  const final = end("complete");
  return { ending: final, response: head && { ...head, ...reading.body(final.kind === "limit") } };
}

function decompressed(body: Readable, encoding = ""): Readable {
  // A flush at the end lets a truncated body show as what it is: a stream without its ending.
  const decoder = /^(x-)?gzip$|^deflate$/i.test(encoding)
    ? createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
    : /^br$/i.test(encoding) && createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  // Errors reach the reader through the stream that it iterates.
  return decoder ? pipeline(body, decoder, () => {}) : body;
}

function explainTimeout({ timeoutMs, now }: Wire, head: ResponseHead | undefined, chunks: Chunk[]): string {
  const limit = `--timeout of ${timeoutMs / 1000} s`;
  if (!head) return `no response headers came within the ${limit}`;
  const silence = (now() - (chunks.at(-1) ?? head).at) / 1000;
  return silence > Math.min(10, timeoutMs / 2000)
    ? `the ${limit} ran out after ${silence.toFixed(1)} s of silence`
    : `the ${limit} ran out with the response still arriving`;
}

/** Collects a body within the limits, and follows it as frames when it is a stream. */
class Reading {
  readonly chunks: Chunk[] = [];
  /** The terminal frame has come. */
  finished = false;
  readonly #api: Api;
  readonly #watcher: Watcher;
  readonly #stop: (kind: Ending["kind"], detail?: string) => void;
  readonly #parts: Buffer[] = [];
  readonly #reader = new SseReader();
  #size = 0;
  #framesSeen = 0;
  #afterEnd: NodeJS.Timeout | undefined;

  constructor(api: Api, watcher: Watcher, stop: (kind: Ending["kind"], detail?: string) => void) {
    this.#api = api;
    this.#watcher = watcher;
    this.#stop = stop;
  }

  push(head: ResponseHead, chunk: Buffer, at: number): void {
    this.#parts.push(chunk);
    this.#size += chunk.length;
    this.chunks.push({ at, end: this.#size });
    if (this.#size > LIMITS.bodyBytes) {
      this.#stop(
        "limit",
        `the body passed the size limit of ${inMib(LIMITS.bodyBytes)}, after decompression`,
      );
    } else if (head.status < 300) this.#follow(chunk, at);
  }

  #follow(chunk: Buffer, at: number): void {
    this.#reader.push(chunk, at);
    const { stream } = this.#reader;
    // Taken out as they are seen: they are read again, masked, for judging.
    for (const frame of stream.frames.splice(0)) {
      if (++this.#framesSeen > LIMITS.frames) {
        this.#stop("limit", `the stream passed the limit of ${LIMITS.frames} frames`);
        return;
      }
      if (isTerminal(this.#api, frame) && !stream.tooDeep) {
        this.finished = true;
        this.#afterEnd ??= setTimeout(() => this.#stop("complete"), LIMITS.afterEndMs);
      }
      if (this.#watcher.onFrame?.(frame)) this.#stop("hung-up", "dropped on purpose");
    }
    if (stream.tooDeep) this.#tooDeep();
  }

  end(head: ResponseHead): void {
    const body = Buffer.concat(this.#parts);
    if (!isStream(head, body) && /^\s*[[{]/.test(body.toString("utf8", 0, 64)) && tooDeep(body.toString())) {
      this.#tooDeep();
    }
  }

  close(): void {
    clearTimeout(this.#afterEnd);
  }

  /** Of a body that passed a limit only the start is kept, which bounds a run's memory. */
  body(pastLimit: boolean): Pick<RecordedResponse, "body" | "chunks"> {
    const size =
      pastLimit || this.#size > LIMITS.bodyBytes ? Math.min(this.#size, LIMITS.keptBytes) : this.#size;
    const last = this.chunks.findIndex(({ end }) => end >= size);
    const chunks = this.chunks.slice(0, last + 1).map(({ at, end }) => ({ at, end: Math.min(end, size) }));
    return { body: Buffer.concat(this.#parts, size), chunks };
  }

  #tooDeep(): void {
    this.#stop("limit", `JSON passed the depth limit of ${LIMITS.jsonDepth} levels`);
  }
}
