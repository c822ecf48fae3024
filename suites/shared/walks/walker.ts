import fc from "fast-check";
import { dig, setAt } from "../../../lib/basics/json.ts";
import { deriveSeed, draw } from "../../../lib/generate/seed.ts";
import { API } from "../../../lib/model/api/apis.ts";
import { caseReference } from "../../../lib/model/api/case-references.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Session } from "../../../lib/run/probe.ts";
import { patience, tryUntil } from "../../../lib/run/retry.ts";
import { isCharged } from "../../../lib/wire/charge.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { newlyRequired } from "../requests/bodies.ts";
import { answerOf } from "../subjects/answer.ts";
import { isUuid } from "../subjects/fields.ts";
import { blockIfUnusable, isUnusable, lacksTool } from "../subjects/keys.ts";
import { mayStillBeLocked, resumeIdOf } from "../subjects/threads.ts";
import { leavesSign, shows, threadOf } from "../subjects/v3-answer.ts";
import { alongside, bracket, headStart, OpenAnswer } from "./overlaps.ts";
import { reconnectFor, requestFor, strangerTo } from "./requests.ts";
import type { Ask, Reconnect, Step, Visit, Walk } from "./steps.ts";
import { costOf, isAsk, toolOf, toolsIn } from "./steps.ts";

/** Takes a walk's steps, one at a time, in one thread. */
export class Walker {
  thread: string | undefined;
  /** Which step of the walk is being taken, from 1. */
  place: number | undefined;
  readonly #context: Context;
  readonly #session: Session;
  readonly #walk: Walk;
  readonly #name: string;

  /** Its requests are beyond the plan. */
  readonly #spare: boolean;
  #resumeId: string | undefined;
  /** The last answer was read to its end. */
  #over = false;
  /** The questions that began the thread and that came last, each as a step that says it word for word. */
  readonly #said: { first?: Ask; last?: Ask } = {};
  /** Steps that should have overlapped an answer, and missed it. The next streamed answer takes them. */
  #missed: Visit[] = [];
  #asked = 0;
  #words = 0;

  constructor(context: Context, session: Session, walk: Walk, name: string, spare = false) {
    [this.#context, this.#session, this.#name] = [context, session, name];
    this.#walk = { ...walk, base: { ...newlyRequired(context, session.api), ...walk.base } };
    this.#spare = spare;
  }

  /** Returns the step's exchange, or nothing if it could not be taken. */
  async take(given: Step, spare = this.#spare): Promise<Exchange | undefined> {
    if (!isAsk(given)) return this.#visit(given, this.thread);
    if (given.beside) {
      const other = new Walker(this.#context, this.#session, this.#walk, `${this.#name}, beside`, spare);
      [other.place, other.#said.first] = [this.place, this.#said.first];
      const both = await Promise.all([
        other.take(given.beside),
        this.take({ ...given, beside: undefined }, spare),
      ]);
      return both[1];
    }
    const before = given.do === "again" ? this.#said[given.newThread ? "first" : "last"] : undefined;
    const step: Ask = { ...before, ...given, fields: { ...before?.fields, ...given.fields } };
    // A repeat must have the same position as its question, so a first turn is asked again in a new thread.
    const thread = given.newThread ? undefined : this.thread;
    let last = await this.#ask(step, thread, spare, true);
    const exchange = last;
    if (!last || step.do === "drop") return exchange;
    // A full thread is full in both lanes, and asking costs nothing if so.
    if (errorCode(last) === "conversation_too_long" && step.do !== "again")
      await this.take({ do: "again", lane: step.lane === "json" ? "streamed" : "json" }, true);
    const plainer = (): Promise<Exchange | undefined> =>
      this.#ask(
        {
          ...step,
          do: "ask",
          fields: before ? setAt(step.fields ?? {}, ["question"], undefined) : step.fields,
          during: [],
          common: false,
          invites: toolOf(step) ? step.invites?.slice(0, 1) : [],
        },
        thread,
        true,
        thread !== undefined,
      );
    if (leftToolUnused(this.#context, last)) last = (await plainer()) ?? last;
    const { place } = this;
    this.#session.noteSlips(last, () => {
      this.place = place;
      return plainer();
    });
    return exchange;
  }

  /** If the key lacks one of the step's tools, the step is sent again with fewer tools, so the walk goes on. */
  async #ask(
    step: Ask,
    thread: string | undefined,
    spare: boolean,
    follow: boolean,
  ): Promise<Exchange | undefined> {
    const since = this.#session.evidence().findLast(({ intent }) => intent.walk === this.#name)?.id ?? 0;
    const exchange = await this.#untilFree((repeat) => {
      // If a cut answer is what keeps the thread busy, the step has had its planned answer.
      const wasAnswered =
        repeat &&
        this.#session
          .evidence()
          .some((it) => it.id > since && it.intent.walk === this.#name && isCharged(it));
      return this.#send(step, thread, follow, { spare: spare || wasAnswered, repeat });
    });
    // v3 states no limits, so a padded question may be too long for this target, or for what is left of the thread.
    // Only a short one then shows whether the thread goes on.
    const code = exchange && errorCode(exchange);
    const isTooLong =
      code === "conversation_too_long" ||
      (code === "question_too_long" && !this.#context.scope.questionLimit);
    if (step.length && thread && isTooLong)
      return this.#ask({ ...step, length: undefined }, thread, true, follow);
    if (!exchange || !lacksTool(exchange) || toolsIn(step).length === 0) return exchange;
    const tools = toolsIn(step).length > 1 ? [toolOf(step) ?? []].flat() : [];
    return this.#ask({ ...step, fields: { ...step.fields, tools } }, thread, true, follow);
  }

  /** Repeats a request that got 409, until the thread has had all the time that it may take. */
  #untilFree(send: (repeat: boolean) => Promise<Exchange | undefined>): Promise<Exchange | undefined> {
    const session = this.#session;
    return tryUntil(
      session,
      patience(session.timeoutMs).locked,
      (tries) => send(tries > 1),
      (it) => it?.response?.status !== 409 || !mayStillBeLocked(it, session.evidence()),
    );
  }

  async #send(
    step: Ask,
    thread: string | undefined,
    follow: boolean,
    { spare, repeat }: { spare: boolean; repeat: boolean },
  ): Promise<Exchange | undefined> {
    const open = new OpenAnswer(this.#session.api, step.do === "drop");
    const request = this.#request(step, thread);
    const { stream: _, ...fields } = step.fields ?? {};
    this.#said.last = {
      ...step,
      during: [],
      newThread: false,
      fields: { ...fields, question: dig(request.body, "question") },
    };
    if (!thread && follow) this.#said.first = this.#said.last;
    if (!repeat) this.#asked++;
    const patienceMs = step.do === "drop" && step.lane === "json" ? headStart(this.#session) : undefined;
    // Questions are urgent. An immediate follow-up shows a thread that is freed before its last turn is saved. First
    // questions that are sent together show settings that requests wrongly share.
    const own = {
      ...request,
      repeat,
      urgent: true,
      watcher: { ...open.watcher, patienceMs },
      onTry: (ended: Promise<unknown>) =>
        open.tried(
          ended,
          step.lane === "json" && step.during?.length
            ? this.#session.sleep(headStart(this.#session))
            : undefined,
        ),
    };
    const first = this.#post(own, spare).finally(() => open.end());
    const twin =
      step.do === "together" && thread
        ? this.#post(
            { ...this.#request(step, thread), repeat, urgent: true, isTooLate: () => open.over },
            true,
          )
        : undefined;
    const carried = step.do === "ask" && step.lane === "streamed" ? this.#missed.splice(0) : [];
    const during = [...(step.during ?? []), ...carried].filter((it) => this.#canTake(it));
    const [exchange, other, , missed] = await Promise.all([
      first,
      twin,
      twin && bracket(this.#session, [first, twin]),
      alongside(open, during, (it) => this.#visit(it, thread ?? open.thread, open)),
    ]);

    const answered = [exchange, other].find((it) => it && isPaid(it));
    this.#missed.push(...missed.filter((it) => answered || carried.includes(it)));
    if (answered && follow) this.#follow(answered, open);
    return answered ?? exchange;
  }

  #follow(exchange: Exchange, open: OpenAnswer): void {
    const answer = answerOf(exchange);
    const id = answer && threadOf(answer);
    if (API[this.#session.api].threads && isUuid(id) && !answer?.stop) this.thread = id;
    this.#resumeId = open.resumeId ?? resumeIdOf(exchange) ?? this.thread;
    this.#over = exchange.ending.kind === "complete";
  }

  /** `during` is the open answer that the step is meant to overlap. */
  async #visit(step: Visit, thread: string | undefined, during?: OpenAnswer): Promise<Exchange | undefined> {
    if (!this.#canTake(step)) return undefined;
    if (step.do === "reconnect") return this.#reconnect(step, thread, during);
    const { threads } = API[this.#session.api];
    if (threads && !isUuid(thread) && step.do !== "refuse") return undefined;
    const request = {
      ...this.#request(step, threads ? thread : undefined),
      urgent: during !== undefined,
      isTooLate: () => during?.running === false,
    };
    const spare = this.#spare || (request.paid === true && costOf([step]).answers === 0);
    if (step.do === "refuse") {
      const refusal = await this.#untilFree((repeat) => this.#post({ ...request, repeat }, spare));
      return refusal && lacksTool(refusal) && step.fields
        ? this.#visit({ ...step, fields: undefined }, thread)
        : refusal;
    }

    const sent = this.#post(request, spare);
    const [exchange] = await Promise.all([sent, step.do === "interrupt" && bracket(this.#session, [sent])]);
    if (exchange && step.do === "stranger" && isUnusable(exchange)) {
      const key = strangerTo(this.#walk);
      blockIfUnusable(
        this.#session,
        await this.#session.sendPlain({ purpose: "valid", label: "a valid body", key }),
      );
    }
    return exchange;
  }

  async #reconnect(
    step: Reconnect,
    thread: string | undefined,
    during?: OpenAnswer,
  ): Promise<Exchange | undefined> {
    const id =
      step.as === "an unknown id"
        ? draw(fc.uuid({ version: 4 }), this.#session.seed)
        : (during?.resumeId ?? this.#resumeId);
    if (!id?.isWellFormed()) return undefined;
    const replay = new OpenAnswer(this.#session.api, false);
    const request = {
      ...reconnectFor(this.#session, this.#walk, step, id, this.#over && !during),
      isTooLate: () => during?.running === false,
      onTry: (ended: Promise<unknown>) => replay.tried(ended),
    };
    const sent = this.#post({ ...request, watcher: { ...replay.watcher, ...request.watcher } }, this.#spare);
    const [exchange] = await Promise.all([
      sent.finally(() => replay.end()),
      alongside(replay, step.during ?? [], (it) => this.#visit(it, thread, replay)),
    ]);
    return exchange;
  }

  #canTake(step: Visit): boolean {
    const { credentials } = this.#session;
    const asStranger = step.do === "stranger" || (step.do === "reconnect" && step.as === "another partner");
    if (asStranger) return credentials[strangerTo(this.#walk)] !== undefined;
    // A gateway that adds the key would turn a wrong one into a paid answer.
    const lacksKey =
      step.do === "reject"
        ? step.key === "wrong"
        : step.do === "reconnect" && ["nobody", "a wrong key"].includes(step.as);
    if (lacksKey) return !this.#context.scope.keyless;
    return step.do !== "refuse" || credentials.refusedQuestion !== undefined;
  }

  #request(step: Exclude<Step, Reconnect>, thread: string | undefined): Outgoing {
    const name = isAsk(step) && step.common ? "common" : `${this.#name} ${this.#words++}`;
    const words = [1, 2, 3].map((nth) =>
      caseReference(deriveSeed(this.#context.scope.seed, `${name} ${nth}`)),
    );
    const { refusedQuestion } = this.#session.credentials;
    return requestFor(this.#context, this.#walk, step, {
      thread,
      words,
      asked: this.#asked,
      first: String(this.#said.first?.fields?.question),
      refusedQuestion,
    });
  }

  #post(outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    const named = { ...outgoing, walk: this.#name, place: this.place };
    return spare ? this.#session.sendSpare(named) : this.#session.send(named);
  }
}

function leftToolUnused({ contract }: Context, exchange: Exchange): boolean {
  const [tool, answer] = [
    contract.v3.tools.find(({ id }) => id === exchange.intent.tool),
    answerOf(exchange),
  ];
  return Boolean(tool && answer?.whole && !answer.stop && leavesSign(tool) && !shows(tool, answer));
}
