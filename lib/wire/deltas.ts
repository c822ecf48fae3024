// Stores deltas compactly. They are nearly all of a stream's frames, and one run's could fill the heap if each were
// kept parsed.

import type { JsonObject } from "../basics/json.ts";
import type { Frame } from "../model/runs/exchange.ts";

export function isDelta({ type }: Frame): boolean {
  return type === "text-delta" || type === "tool-input-delta" || type === "reasoning-delta";
}

/** A delta that keeps its place in the body, and reads it when asked. Spreading one copies neither `data` nor `json`. */
class StoredDelta implements Frame {
  readonly number: number;
  readonly at: number;
  readonly type: string | undefined;
  readonly #bytes: Buffer;
  readonly #start: number;
  readonly #end: number;
  /** An earlier delta that differs only in its text, and this one's text. They save parsing it again. */
  readonly #like: JsonObject | undefined;
  readonly #text: JsonObject[string];

  constructor(
    { number, at, type, json }: Frame,
    bytes: Buffer,
    start: number,
    end: number,
    like?: JsonObject,
  ) {
    this.number = number;
    this.at = at;
    this.type = type;
    this.#bytes = bytes;
    this.#start = start;
    this.#end = end;
    this.#like = like;
    this.#text = like && json?.delta;
  }

  get data(): string {
    return this.#bytes.toString("utf8", this.#start, this.#end);
  }

  get json(): JsonObject {
    return this.#like ? { ...this.#like, delta: this.#text } : JSON.parse(this.data);
  }
}

/** Makes the deltas of one body small. */
export class DeltaStore {
  readonly #body: Buffer;
  #latest: Frame | undefined;

  constructor(body: Buffer) {
    this.#body = body;
  }

  /** `start` and `end` are where the frame's last line of data is in the body. */
  keep(frame: Frame, start: number, end: number): Frame {
    const latest = this.#latest;
    const like = differsInTextAlone(frame.json, latest?.json) ? latest?.json : undefined;
    if (!like) this.#latest = frame;
    // One copy of the type serves them all.
    if (latest && latest.type === frame.type) frame.type = latest.type;
    if (!frame.data.includes("\n")) return new StoredDelta(frame, this.#body, start, end, like);
    const joined = Buffer.from(frame.data);
    return new StoredDelta(frame, joined, 0, joined.length, like);
  }
}

function differsInTextAlone(json: JsonObject = {}, other: JsonObject = {}): boolean {
  const [names, others] = [Object.keys(json), Object.keys(other)];
  return (
    typeof json.delta === "string" &&
    names.length === others.length &&
    names.every((name, at) => name === others[at] && (name === "delta" || json[name] === other[name]))
  );
}
