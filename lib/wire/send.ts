import { messageOf } from "../basics/setup-error.ts";
import type { Api } from "../model/api/terms.ts";
import type { Chunk, Ending, RecordedRequest, RecordedResponse } from "../model/runs/exchange.ts";
import type { Clock } from "../system/clock.ts";
import { LIMITS } from "./limits.ts";
import { Reading, type ResponseHead, type Watcher } from "./reading.ts";
import { type Room, takeRoom } from "./room.ts";
import { type Transport, TransportError } from "./transport.ts";

const RAISE = "If the target is only slow, raise --timeout";

/** What all the requests of a run share. */
export interface Channel {
  transport: Transport;
  clock: Clock;
  timeoutMs: number;
  /** Stops the run. */
  signal: AbortSignal;
  /** Milliseconds since the run began. */
  now(): number;
  /** What the run may still keep in memory for judging. */
  room: Room;
}

/** Sends one request and records what comes back, unmasked. It never throws. */
export async function send(
  channel: Channel,
  api: Api,
  request: RecordedRequest,
  watcher: Watcher,
): Promise<{ response?: RecordedResponse; ending: Ending }> {
  const { transport, clock, signal, now } = channel;
  const abort = new AbortController();
  const reading = new Reading(api, watcher, (kind, detail) => end(kind, detail));
  let head: ResponseHead | undefined;
  let ending: Ending | undefined;
  const end = (kind: Ending["kind"], detail?: string): Ending => {
    // Once the terminal frame is in, the answer is complete however the socket ends.
    ending ??= reading.finished ? { kind: "complete", at: now() } : { kind, at: now(), detail };
    if (kind !== "complete" || reading.finished) abort.abort();
    return ending;
  };
  const onStop = (): Ending => end("hung-up", "the run was stopped");
  const timers = [
    clock.after(channel.timeoutMs, () => end("limit", explainTimeout(channel, head, reading.chunks))),
  ];
  if (watcher.patienceMs)
    timers.push(clock.after(watcher.patienceMs, () => end("hung-up", "dropped on purpose")));
  signal.addEventListener("abort", onStop);

  try {
    const { status, headers, body } = await transport.open(request, abort.signal);
    head = { status, headers, at: now() };
    if (watcher.onHead?.(head)) end("hung-up", "only its status was needed");
    for await (const chunk of body) {
      if (ending) break;
      const { finished } = reading;
      reading.push(head, chunk, now());
      if (reading.finished && !finished) timers.push(clock.after(LIMITS.afterEndMs, () => end("complete")));
    }
    if (!ending) reading.end(head);
  } catch (error) {
    end(error instanceof TransportError ? error.kind : "cut", messageOf(error));
  } finally {
    for (const cancel of timers) cancel();
    signal.removeEventListener("abort", onStop);
  }
  let final = end("complete");
  const abandoned = final.kind === "limit" || (final.kind === "hung-up" && signal.aborted);
  const overflow = abandoned ? undefined : takeRoom(channel.room, reading.share);
  if (overflow) final = { kind: "limit", at: final.at, detail: overflow };
  return {
    ending: final,
    response: head && { ...head, ...reading.body(abandoned || overflow !== undefined) },
  };
}

function explainTimeout(
  { timeoutMs, now }: Channel,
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
