import { API, isTerminal } from "../../../lib/model/api/apis.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import { THRESHOLDS } from "../../../lib/model/api/thresholds.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Session } from "../../../lib/run/probe.ts";
import { isDelta } from "../../../lib/wire/deltas.ts";
import type { Watcher } from "../../../lib/wire/reading.ts";
import { troubleOf } from "../../../lib/wire/trouble.ts";
import { answerTimes, freeRequestMs } from "../subjects/threads.ts";
import type { Visit } from "./steps.ts";

/** Follows an answer as it is made, so that other requests can be timed against it. */
export class OpenAnswer {
  readonly watcher: Watcher;
  /** The thread, and the id to reconnect by, as soon as the response gives them. */
  thread: string | undefined;
  resumeId: string | undefined;
  /** Its last frame has come, or its last try has ended. */
  over = false;
  /** The try that is in flight. Between two tries nothing is being answered, and a follow-up would be paid for. */
  #try: Promise<unknown> | undefined;
  /** Resolves at the first frame. */
  readonly began = deferred();
  /** Resolves at the first delta. */
  readonly writing = deferred();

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
        this.began.resolve();
        if (isDelta(frame)) this.writing.resolve();
        return drop && frame.type === "text-delta";
      },
    };
  }

  get running(): boolean {
    return this.#try !== undefined && !this.over;
  }

  /** The JSON lane shows nothing until its end, so a try counts as writing once it has outlasted its `headStart`. */
  tried(ended: Promise<unknown>, headStart?: Promise<void>): void {
    this.#try = ended;
    const forget = (): void => {
      this.#try = undefined;
    };
    ended.then(forget, forget);
    headStart?.then(
      () => this.#try === ended && this.#release(),
      // The run was stopped, which ends the answer too.
      () => {},
    );
  }

  end(): void {
    this.over = true;
    this.#release();
  }

  #release(): void {
    this.began.resolve();
    this.writing.resolve();
  }
}

/** How long after it is sent a JSON answer is surely being made, and surely not over. */
export function headStart(session: Session): number {
  const times = answerTimes(session.evidence());
  return Math.max(roundTrips(session), times.length > 0 ? THRESHOLDS.headStartShare * Math.min(...times) : 0);
}

/** Time enough for a free request to come back. */
function roundTrips(session: Session): number {
  return 2 * freeRequestMs(session.evidence());
}

/**
 * If these requests are slow to be rejected, sends a free one after them. Its reply shows that they have had time to
 * reach the server.
 */
export async function bracket(session: Session, requests: Promise<unknown>[]): Promise<void> {
  const isLate = session.sleep(roundTrips(session)).then(() => true);
  if (await Promise.race([isLate, ...requests.map((it) => it.then(() => false))]))
    await session.sendPlain({ label: "a free request, to time the others by" });
}

/**
 * Takes steps during an answer: the first as early as can be, and the rest once text flows. Returns those that
 * missed it, because it ended first or a 429 held them back.
 */
export async function alongside(
  open: OpenAnswer,
  steps: Visit[],
  take: (step: Visit) => Promise<Exchange | undefined>,
): Promise<Visit[]> {
  const missed = new Set(steps);
  const pending: Promise<unknown>[] = [];
  for (const [at, step] of steps.entries()) {
    await (at > 0 || step.do === "reconnect" ? open.writing : open.began).promise;
    if (!open.running) break;
    const taken = take(step).then((exchange) => {
      if (exchange && !troubleOf(exchange)) missed.delete(step);
      return exchange && isPaid(exchange);
    });
    // A reconnect lasts as long as the answer, so the next step does not wait for it.
    if (step.do === "reconnect") pending.push(taken.catch(() => {}));
    else if (await taken) return Promise.all(pending).then(() => []);
  }
  await Promise.all(pending);
  return [...missed];
}

function deferred(): { promise: Promise<void>; resolve(): void } {
  let resolve = (): void => {};
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
