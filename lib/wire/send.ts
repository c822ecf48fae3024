import { pipeline, type Readable } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type Dispatcher, request } from "undici";
import type { Chunk, Ending, RecordedRequest, RecordedResponse } from "../model/exchange.ts";
import { messageOf } from "../model/setup-error.ts";
import type { Api } from "../model/terms.ts";
import { explainUnreachable } from "./network.ts";
import { Reading, type ResponseHead, type Room, type Watcher } from "./reading.ts";

export interface Transport {
  dispatcher: Dispatcher;
  timeoutMs: number;
  /** Stops the run. */
  signal: AbortSignal;
  now(): number;
  /** What the run may still keep in memory for judging. */
  room: Room;
}

/** Sends one request and records what comes back, unmasked. It never throws and never follows a redirect. */
export async function send(
  transport: Transport,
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
    ending ??= reading.finished
      ? { kind: "complete", at: transport.now() }
      : { kind, at: transport.now(), detail };
    if (kind !== "complete" || reading.finished) abort.abort();
    return ending;
  };
  const onStop = (): Ending => end("hung-up", "the run was stopped");
  const timer = setTimeout(
    () => end("limit", explainTimeout(transport, head, reading.chunks)),
    transport.timeoutMs,
  );
  transport.signal.addEventListener("abort", onStop);

  try {
    const response = await request(url, {
      method,
      headers,
      body,
      dispatcher: transport.dispatcher,
      signal: abort.signal,
    });
    const joined = Object.entries(response.headers).map(([name, value]) => [name, [value].flat().join(", ")]);
    head = { status: response.statusCode, headers: Object.fromEntries(joined), at: transport.now() };
    const bytes = decompressed(response.body, head.headers["content-encoding"]);
    if (watcher.onHead?.(head)) end("hung-up", "the status was all that it needed");
    for await (const chunk of bytes) {
      if (ending) break;
      reading.push(head, chunk, transport.now());
    }
    if (!ending) reading.end(head);
  } catch (error) {
    const { code = "" } = error as { code?: string };
    const unreachable = head ? undefined : explainUnreachable(error);
    if (unreachable) end("unreachable", unreachable);
    else end(/^(Z_|ERR__ERROR)/.test(String(code)) ? "garbled" : "cut", messageOf(error));
  } finally {
    clearTimeout(timer);
    reading.close();
    transport.signal.removeEventListener("abort", onStop);
  }
  let final = end("complete");
  const abandoned = final.kind === "limit" || (final.kind === "hung-up" && transport.signal.aborted);
  const overflow = abandoned ? undefined : reading.takeRoom(transport.room);
  if (overflow) final = { kind: "limit", at: final.at, detail: overflow };
  return {
    ending: final,
    response: head && { ...head, ...reading.body(abandoned || overflow !== undefined) },
  };
}

function decompressed(body: Readable, encoding = ""): Readable {
  // A flush at the end lets a truncated body show as what it is: a stream without its ending.
  const decoder = /^(x-)?gzip$|^deflate$/i.test(encoding)
    ? createUnzip({ finishFlush: constants.Z_SYNC_FLUSH })
    : /^br$/i.test(encoding) && createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH });
  // Errors reach the reader through the stream that it iterates.
  return decoder ? pipeline(body, decoder, () => {}) : body;
}

function explainTimeout(
  { timeoutMs, now }: Transport,
  head: ResponseHead | undefined,
  chunks: Chunk[],
): string {
  const limit = `--timeout of ${timeoutMs / 1000} s`;
  if (!head) return `no response headers came within the ${limit}`;
  const silence = (now() - (chunks.at(-1) ?? head).at) / 1000;
  return silence > Math.min(10, timeoutMs / 2000)
    ? `the ${limit} ran out after ${silence.toFixed(1)} s of silence`
    : `the ${limit} ran out with the response still arriving`;
}
