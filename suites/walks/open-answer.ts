import { API, isTerminal } from "../../lib/model/apis.ts";
import type { Api } from "../../lib/model/terms.ts";
import { isDelta } from "../../lib/wire/deltas.ts";
import type { Watcher } from "../../lib/wire/reading.ts";

/** Follows an answer as it is made, so that other requests can be timed against it. */
export class OpenAnswer {
  readonly watcher: Watcher;
  /** The thread, and the id to reconnect by, as soon as the response gives them. */
  thread: string | undefined;
  resumeId: string | undefined;
  over = false;
  readonly #began = deferred();
  readonly #writing = deferred();

  /** With `drop`, it hangs up at the first text. */
  constructor(api: Api, drop: boolean) {
    const { header, idIn } = API[api].resume;
    this.watcher = {
      onHead: ({ status, headers }) => {
        if (status !== 200) return false;
        this.thread = headers["x-thread-id"];
        this.resumeId = headers[header];
        return false;
      },
      onFrame: (frame) => {
        const id = idIn(frame);
        if (typeof id === "string") this.resumeId = id;
        if (isTerminal(api, frame)) this.over = true;
        this.#began.resolve();
        if (isDelta(frame)) this.#writing.resolve();
        return drop && frame.type === "text-delta";
      },
    };
  }

  /** Resolves at the first frame. */
  get began(): Promise<void> {
    return this.#began.promise;
  }

  /** Resolves at the first delta. */
  get writing(): Promise<void> {
    return this.#writing.promise;
  }

  /** For the JSON lane, which shows nothing until its end. */
  assumeWriting(): void {
    this.#began.resolve();
    this.#writing.resolve();
  }

  end(): void {
    this.over = true;
    this.assumeWriting();
  }
}

function deferred(): { promise: Promise<void>; resolve(): void } {
  let resolve = (): void => {};
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
