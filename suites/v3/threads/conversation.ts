import type { Exchange } from "../../../lib/model/exchange.ts";
import { dig, type JsonObject } from "../../../lib/model/json.ts";
import type { Outgoing, Session } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { again, type Question, settleSlip } from "../../common/answers/ask.ts";
import { type Answer, answerOf } from "../../subjects/answer.ts";
import { isUuid } from "../../subjects/reply.ts";
import { threadOf } from "../../subjects/v3-answer.ts";

/** How long after an answer's end a 409 is still put down to its lock being released late. */
export const LOCK_GRACE_MS = 5000;

export interface Turn extends Question {
  body: JsonObject;
  /** Whether the model did what the question invited. If not, it is asked once more. */
  satisfied?(answer: Answer): boolean;
  /** The question to ask then, if not the same. */
  plainer?: string;
}

/** A thread, asked one paid question at a time. */
export class Conversation {
  thread: string | undefined;
  readonly #session: Session;

  constructor(session: Session, thread?: string) {
    this.#session = session;
    this.thread = thread;
  }

  /** Asks in this thread, or in a new one if the thread cannot go on: the question matters more than its place. */
  async ask(turn: Turn): Promise<Exchange> {
    let outgoing = this.#outgoing(turn);
    let exchange = await this.#send(outgoing);
    if (this.thread && [404, 409, 413].includes(exchange.response?.status ?? 0)) {
      this.thread = undefined;
      outgoing = this.#outgoing(turn);
      exchange = await this.#session.send(outgoing);
    }
    const answer = answerOf(exchange);
    if (answer?.whole && turn.satisfied && !turn.satisfied(answer)) {
      if (turn.plainer)
        outgoing = this.#outgoing({ ...turn, body: { ...turn.body, question: turn.plainer } });
      exchange = (await this.#send(again(outgoing), true)) ?? exchange;
    }
    await settleSlip(
      { ...this.#session, sendSpare: (repeat) => this.#send(repeat, true) },
      outgoing,
      exchange,
    );
    this.#follow(exchange);
    return exchange;
  }

  /** Asks in this thread, and takes whatever comes. */
  async askHere(turn: Turn): Promise<Exchange> {
    const exchange = await this.#send(this.#outgoing(turn));
    this.#follow(exchange);
    return exchange;
  }

  #outgoing({ satisfied: _, plainer: __, ...turn }: Turn): Outgoing {
    const label = this.thread ? `${turn.label}, as a follow-up` : turn.label;
    const body = this.thread ? { ...turn.body, thread_id: this.thread } : turn.body;
    return { purpose: "question", paid: true, ...turn, label, body };
  }

  #send(outgoing: Outgoing): Promise<Exchange>;
  #send(outgoing: Outgoing, spare: true): Promise<Exchange | undefined>;
  async #send(outgoing: Outgoing, spare = false): Promise<Exchange | undefined> {
    const send = (): Promise<Exchange | undefined> =>
      spare ? this.#session.sendSpare(outgoing) : this.#session.send(outgoing);
    let exchange = await send();
    const since = exchange?.sentAt ?? 0;
    const locked = (it?: Exchange): boolean =>
      it?.response?.status === 409 &&
      dig(outgoing.body, "thread_id") !== undefined &&
      it.sentAt - since < LOCK_GRACE_MS;
    for (let wait = 350; locked(exchange); wait *= 2) {
      await this.#session.sleep(wait);
      exchange = await send();
    }
    return exchange;
  }

  /** A thread goes on only from an answer that came whole; after any other, it may still be busy. */
  #follow(exchange: Exchange): void {
    const answer = answerOf(exchange);
    if (!answer) return;
    const id = threadOf(answer);
    this.thread = answer.whole && !answer.stop && isUuid(id) ? id : undefined;
  }
}

export function lacksTool(exchange: Exchange): boolean {
  return exchange.response?.status === 403 && errorCode(exchange) !== "access_not_enabled";
}
