// The format of exchanges.har. spec/exchanges.schema.json is generated from these types.

import type { Integer } from "../basics/json.ts";
import type { Exchange, RunTime } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";

export const HAR_VERSION = 2;

/** All of a recording but its exchanges. */
export type RunFacts = Omit<Recording, "exchanges">;

/** The parts of a HAR 1.2 file that `judge` reads. */
export interface Archive {
  log: {
    _vera: RunFacts & {
      version: typeof HAR_VERSION;
      /** The run was still going when this was written, so the last entry may be cut off. */
      unfinished?: boolean;
    };
    entries: HarEntry[];
  };
}

export interface Header {
  name: string;
  value: string;
}

export interface HarEntry {
  request: { method: string; url: string; headers: Header[]; postData?: { text: string } };
  response: { status: Integer; headers: Header[]; content: { text: string; encoding?: "base64" } };
  _vera: Omit<Exchange, "request" | "response"> & {
    /** Absent when no response came. */
    headersAt?: RunTime;
    /** For each read: its time, and the body's length after it. Both have the bounds of a time. */
    chunks: [RunTime, RunTime][];
  };
}
