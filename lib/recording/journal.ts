import { closeSync, ftruncateSync, openSync, writeSync } from "node:fs";
import type { Exchange } from "../model/runs/exchange.ts";
import { OWNER_ONLY } from "../system/files.ts";
import type { RunFacts } from "./archive.ts";
import { HAR_END, harEntry, harStart } from "./har.ts";

export const UNFINISHED = "The run did not finish, and this is what it had recorded by then.";

/**
 * A HAR that grows by one exchange at a time. Its closing brackets are written after each, so a killed run leaves a
 * valid file.
 */
export class Journal {
  readonly #file: number;
  readonly #run: RunFacts;
  /** The bytes before the closing brackets. */
  #size = 0;
  #entries = 0;

  constructor(path: string, run: RunFacts) {
    this.#run = run;
    this.#file = openSync(path, "w", OWNER_ONLY);
    this.#append(harStart({ ...run, blockers: [UNFINISHED] }, { unfinished: true }));
  }

  add(exchange: Exchange): void {
    this.#append(harEntry(exchange, this.#run, this.#entries));
    this.#entries++;
  }

  close(): void {
    closeSync(this.#file);
  }

  #append(text: string): void {
    const bytes = Buffer.from(text + HAR_END);
    if (writeSync(this.#file, bytes, 0, bytes.length, this.#size) < bytes.length) {
      ftruncateSync(this.#file, this.#size);
      throw new Error("the disk is full");
    }
    this.#size += bytes.length - HAR_END.length;
  }
}
