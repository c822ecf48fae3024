import { isTerminal } from "../model/api/apis.ts";
import type { Api } from "../model/api/terms.ts";
import {
  type Chunk,
  type Ending,
  type Frame,
  isStream,
  type RecordedResponse,
} from "../model/runs/exchange.ts";
import { LIMITS, PAST_LIMIT, tooDeep } from "./limits.ts";
import { contentBeyondBytes, type Room } from "./room.ts";
import { SseReader } from "./sse.ts";

export type ResponseHead = Pick<RecordedResponse, "status" | "headers" | "at">;

/** Lets a probe act while a response is still arriving. Returning true hangs up. */
export interface Watcher {
  /** Hangs up after this long. */
  patienceMs?: number;
  onHead?(head: ResponseHead): boolean | undefined;
  onFrame?(frame: Frame): boolean | undefined;
}

type Stop = (kind: Ending["kind"], detail?: string) => void;

/** Collects a body within the limits, and follows it as frames when it is a stream. */
export class Reading {
  readonly chunks: Chunk[] = [];
  /** The terminal frame has come. */
  finished = false;
  /** Once that frame has come, the size at which reading stops. */
  #enough = Number.POSITIVE_INFINITY;
  readonly #api: Api;
  readonly #watcher: Watcher;
  readonly #stop: Stop;
  readonly #parts: Buffer[] = [];
  readonly #reader = new SseReader();
  #size = 0;
  #framesSeen = 0;
  #beyondBytes = 0;

  constructor(api: Api, watcher: Watcher, stop: Stop) {
    this.#api = api;
    this.#watcher = watcher;
    this.#stop = stop;
  }

  push(head: ResponseHead, chunk: Buffer, at: number): void {
    this.#parts.push(chunk);
    this.#size += chunk.length;
    this.chunks.push({ at, end: this.#size });
    if (this.#size > LIMITS.bodyBytes) this.#stop("limit", PAST_LIMIT.body);
    else if (this.#size > this.#enough) this.#stop("complete");
    else if (head.status < 300) this.#follow(chunk, at);
  }

  #follow(chunk: Buffer, at: number): void {
    this.#reader.push(chunk, at);
    const { stream } = this.#reader;
    // Frames are dropped once seen. Judging parses them again from the masked body.
    for (const frame of stream.frames.splice(0)) {
      if (++this.#framesSeen > LIMITS.frames) {
        this.#stop("limit", PAST_LIMIT.frames);
        return;
      }
      this.#beyondBytes += contentBeyondBytes(frame);
      if (isTerminal(this.#api, frame) && !stream.tooDeep) {
        this.finished = true;
        this.#enough = Math.min(this.#enough, this.#size + LIMITS.keptBytes);
      }
      if (this.#watcher.onFrame?.(frame)) this.#stop("hung-up", "dropped on purpose");
    }
    if (stream.tooDeep) this.#stop("limit", PAST_LIMIT.depth);
  }

  end(head: ResponseHead): void {
    const start = Buffer.concat(this.#parts, Math.min(this.#size, 64));
    const isJson = !isStream(head, start) && /^\s*[[{]/.test(start.toString());
    if (isJson && tooDeep(Buffer.concat(this.#parts).toString())) this.#stop("limit", PAST_LIMIT.depth);
  }

  /** How much of the run's memory limits this body takes. */
  get share(): Room {
    const content = Math.max(0, this.#size + this.#beyondBytes);
    return { bytes: this.#size, content, frames: Math.max(this.#framesSeen, this.chunks.length) };
  }

  /** Of an abandoned body only the start is kept, which bounds a run's memory. */
  body(abandoned: boolean): Pick<RecordedResponse, "body" | "chunks"> {
    const size =
      abandoned || this.#size > LIMITS.bodyBytes ? Math.min(this.#size, LIMITS.keptBytes) : this.#size;
    const last = this.chunks.findIndex(({ end }) => end >= size);
    const chunks = this.chunks.slice(0, last + 1).map(({ at, end }) => ({ at, end: Math.min(end, size) }));
    return { body: Buffer.concat(this.#parts, size), chunks };
  }
}
