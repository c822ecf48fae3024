import { maxHeaderSize } from "node:http";
import { type Dispatcher, request } from "undici";
import type { Chunk, Ending, RecordedRequest, RecordedResponse } from "../model/exchange.ts";
import { messageOf } from "../model/setup-error.ts";
import type { Api } from "../model/terms.ts";
import { explainUnreachable } from "./connection/network.ts";
import { decompressed } from "./decompress.ts";
import { Reading, type ResponseHead, type Watcher } from "./reading.ts";
import type { Room } from "./room.ts";
import { takeRoom } from "./room.ts";

const RAISE = "If the target is only slow, raise --timeout";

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
  const patience =
    watcher.patienceMs && setTimeout(() => end("hung-up", "dropped on purpose"), watcher.patienceMs);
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
    const bytes = decompressed(response.body, head.headers["content-encoding"], (why) => end("garbled", why));
    if (watcher.onHead?.(head)) end("hung-up", "the status was all that it needed");
    for await (const chunk of bytes) {
      if (ending) break;
      reading.push(head, chunk, transport.now());
    }
    if (!ending) reading.end(head);
  } catch (error) {
    const { code = "" } = error as { code?: string };
    const unreachable = head ? undefined : explainUnreachable(error);
    const unreadable = explainUnreadable(code, messageOf(error));
    if (unreachable) end("unreachable", unreachable);
    else if (unreadable) end("limit", unreadable);
    else end(/^(Z_|ERR__ERROR)/.test(String(code)) ? "garbled" : "cut", messageOf(error));
  } finally {
    clearTimeout(timer);
    clearTimeout(patience);
    reading.close();
    transport.signal.removeEventListener("abort", onStop);
  }
  let final = end("complete");
  const abandoned = final.kind === "limit" || (final.kind === "hung-up" && transport.signal.aborted);
  const overflow = abandoned ? undefined : takeRoom(transport.room, reading.share);
  if (overflow) final = { kind: "limit", at: final.at, detail: overflow };
  return {
    ending: final,
    response: head && { ...head, ...reading.body(abandoned || overflow !== undefined) },
  };
}

/** A response that is legal HTTP, but that undici does not read. It must not pass for a cut connection. */
function explainUnreadable(code: string, message: string): string | undefined {
  if (code === "UND_ERR_HEADERS_OVERFLOW")
    return `the response's headers passed the limit of ${maxHeaderSize / 1024} KiB, which Node's clients share. Make them smaller, or set NODE_OPTIONS=--max-http-header-size=BYTES`;
  if (code === "UND_ERR_SOCKET" && message === "bad response")
    return "the target sent a 100 Continue that was not asked for, which neither the suite nor Node's fetch can read. Turn it off in the server or its gateway";
  return undefined;
}

function explainTimeout(
  { timeoutMs, now }: Transport,
  head: ResponseHead | undefined,
  chunks: Chunk[],
): string {
  const limit = `--timeout of ${timeoutMs / 1000} s`;
  if (!head) return `no response headers came within the ${limit}. ${RAISE}`;
  const silence = (now() - (chunks.at(-1) ?? head).at) / 1000;
  return silence > Math.min(10, timeoutMs / 2000)
    ? `the ${limit} ran out after ${silence.toFixed(1)} s of silence. ${RAISE}`
    : `the ${limit} ran out with the response still arriving. ${RAISE}`;
}
