import fc from "fast-check";
import { deriveSeed, draw } from "../../lib/generate/seed.ts";
import { API, apiOf } from "../../lib/model/apis.ts";
import { codeWord } from "../../lib/model/code-words.ts";
import type { Exchange } from "../../lib/model/exchange.ts";
import { isPaid } from "../../lib/model/exchange.ts";
import type { Api } from "../../lib/model/terms.ts";
import type { Context, Outgoing, Session } from "../../lib/run/probe.ts";
import { answerOf } from "../subjects/answer.ts";
import { isUuid } from "../subjects/reply.ts";
import { answerTimes, freeRequestMs, mayStillBeLocked, resumeIdOf } from "../subjects/threads.ts";
import { threadOf } from "../subjects/v3-answer.ts";
import { leavesSign, shows } from "../v3/answers/tools.ts";
import { freeBody } from "../v3/bodies.ts";
import { blockIfUnusable, isUnusable, tryKey } from "../v3/requests/auth.ts";
import { lacksTool } from "../v3/requests/entitlements.ts";
import { OpenAnswer } from "./open-answer.ts";
import { reconnectFor, requestFor, strangerTo } from "./requests.ts";
import type { Ask, Reconnect, Step, Visit, Walk } from "./steps.ts";
import { isAsk, toolOf, toolsIn } from "./steps.ts";

/** The pauses between follow-ups to a thread that is still locked. */
const WAIT_MS = { first: 350, longest: 10_000 };
/** The least time to let a request get ahead of another. */
const HEAD_START_MS = 30;

/** Takes a walk's steps, one at a time, in one thread. */
export class Walker {
  thread: string | undefined;
  readonly #context: Context;
  readonly #session: Session;
  readonly #walk: Walk;
  readonly #name: string;
  readonly #api: Api;
  /** Its requests are beyond the plan. */
  readonly #spare: boolean;
  #resumeId: string | undefined;
  /** The last answer was read to its end. */
  #over = false;
  #lastAsked: Outgoing | undefined;
  #asked = 0;
  #words = 0;

  /** `name` begins with the probe's id. */
  constructor(context: Context, session: Session, walk: Walk, name: string, spare = false) {
    [this.#context, this.#session, this.#walk, this.#name] = [context, session, walk, name];
    [this.#api, this.#spare] = [apiOf(name), spare];
  }

  /** Returns the step's exchange, or nothing if it could not be taken. */
  async take(step: Step, spare = this.#spare): Promise<Exchange | undefined> {
    if (!isAsk(step)) return this.#visit(step, this.thread, this.#resumeId, spare);
    // Asking again must stand where the question stood: a first turn in a new thread.
    const { thread } = this;
    let last = await this.#ask(step, thread, spare, true);
    const exchange = last;
    if (!last || step.do === "drop") return exchange;
    const plainer = (): Promise<Exchange | undefined> =>
      this.#ask(
        { ...step, do: "ask", during: [], invites: toolOf(step) ? step.invites?.slice(0, 1) : [] },
        thread,
        true,
        thread !== undefined,
      );
    if (leftToolUnused(this.#context, last)) last = (await plainer()) ?? last;
    await this.#session.settleSlips(last, plainer);
    return exchange;
  }

  /** A key that lacks a tool costs the step its tools, and not its place in the walk. */
  async #ask(
    step: Ask,
    thread: string | undefined,
    spare: boolean,
    follow: boolean,
  ): Promise<Exchange | undefined> {
    const exchange = await this.#untilFree((repeat) => this.#send(step, thread, follow, { spare, repeat }));
    if (!exchange || !lacksTool(exchange) || toolsIn(step).length === 0) return exchange;
    const tools = toolsIn(step).length > 1 ? [toolOf(step) ?? []].flat() : [];
    return this.#ask({ ...step, fields: { ...step.fields, tools } }, thread, true, follow);
  }

  /** Repeats a request that got 409, until the thread has had all the time that it may take. */
  async #untilFree(send: (repeat: boolean) => Promise<Exchange | undefined>): Promise<Exchange | undefined> {
    let exchange = await send(false);
    for (
      let wait = WAIT_MS.first;
      exchange?.response?.status === 409;
      wait = Math.min(2 * wait, WAIT_MS.longest)
    ) {
      if (!mayStillBeLocked(exchange, this.#session.evidence())) break;
      await this.#session.sleep(wait);
      exchange = await send(true);
    }
    return exchange;
  }

  async #send(
    step: Ask,
    thread: string | undefined,
    follow: boolean,
    { spare, repeat }: { spare: boolean; repeat: boolean },
  ): Promise<Exchange | undefined> {
    const open = new OpenAnswer(this.#api, step.do === "drop");
    const fresh = this.#request(step, thread);
    const request =
      step.do === "again" && this.#lastAsked
        ? { ...this.#lastAsked, label: fresh.label, step: step.do }
        : fresh;
    this.#lastAsked = request;
    if (!repeat) this.#asked++;
    const patienceMs = step.do === "drop" && step.lane === "json" ? this.#headStart() : undefined;
    // Sent at once, a follow-up shows a thread that is freed before its last turn is saved.
    const own = {
      ...request,
      repeat,
      urgent: thread !== undefined && !repeat,
      watcher: { ...open.watcher, patienceMs },
    };
    const first = this.#post(own, spare || repeat).finally(() => open.end());
    const twin =
      step.do === "together" && thread && !repeat
        ? this.#post({ ...this.#request(step, thread), urgent: true }, true)
        : undefined;
    const [exchange, other] = await Promise.all([
      first,
      twin,
      twin && this.#bracket([first, twin]),
      this.#alongside(step, open, thread),
    ]);

    const answered = [exchange, other].find((it) => it && isPaid(it));
    if (answered && follow) this.#follow(answered, open);
    return answered ?? exchange;
  }

  #follow(exchange: Exchange, open: OpenAnswer): void {
    const answer = answerOf(exchange);
    const id = answer && threadOf(answer);
    if (API[this.#api].threads && isUuid(id) && !answer?.stop) this.thread = id;
    this.#resumeId = open.resumeId ?? resumeIdOf(exchange) ?? this.thread;
    this.#over = exchange.ending.kind === "complete";
  }

  /** The first step comes as early as can be, and the rest once text flows. None is taken after the answer's end. */
  async #alongside({ during = [], lane }: Ask, open: OpenAnswer, thread: string | undefined): Promise<void> {
    if (during.length === 0) return;
    if (lane === "json")
      await Promise.race([open.began, this.#session.sleep(this.#headStart())]).then(() =>
        open.assumeWriting(),
      );
    await open.began;
    const reconnects: Promise<unknown>[] = [];
    for (const [at, step] of during.entries()) {
      if (at > 0 || step.do === "reconnect") await open.writing;
      if (open.over) break;
      const visit = this.#visit(step, thread ?? open.thread, open.resumeId ?? thread, true, true);
      // A reconnect lasts as long as the answer, so the next step does not wait for it. It is awaited below.
      if (step.do === "reconnect") reconnects.push(visit.catch(() => {}));
      else {
        const [exchange] = await Promise.all([visit, step.do === "interrupt" && this.#bracket([visit])]);
        if (exchange && isPaid(exchange)) break;
      }
    }
    await Promise.all(reconnects);
  }

  async #visit(
    step: Visit,
    thread: string | undefined,
    resumeId: string | undefined,
    spare: boolean,
    urgent = false,
  ): Promise<Exchange | undefined> {
    if (!this.#canTake(step)) return undefined;
    if (step.do === "reconnect") {
      const id = step.as === "an unknown id" ? draw(fc.uuid({ version: 4 }), this.#session.seed) : resumeId;
      return id?.isWellFormed()
        ? this.#post(reconnectFor(this.#api, this.#walk, step, id, this.#over && !urgent), spare && !urgent)
        : undefined;
    }
    const inThread = API[this.#api].threads ? thread : undefined;
    if (API[this.#api].threads && !isUuid(inThread)) return undefined;
    const request = { ...this.#request(step, inThread), urgent };
    if (step.do === "refuse")
      return this.#untilFree((repeat) => this.#post({ ...request, repeat }, spare || repeat));
    const exchange = await this.#post(request, step.do === "interrupt" || this.#spare);
    if (exchange && step.do === "stranger" && isUnusable(exchange))
      blockIfUnusable(this.#session, await tryKey(this.#context, this.#session, strangerTo(this.#walk)));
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

  /** When a request that should be turned away at once is not, a free one after it shows that it has had time to arrive. */
  async #bracket(requests: Promise<unknown>[]): Promise<void> {
    const patience = this.#session.sleep(
      Math.max(HEAD_START_MS, 2 * freeRequestMs(this.#session.evidence())),
    );
    if (!(await Promise.race([patience.then(() => true), ...requests.map((it) => it.then(() => false))])))
      return;
    const label = "a free request, to time the others by";
    await this.#session.sendSpare({
      purpose: "witness",
      label,
      body: freeBody(this.#context),
      noSuchThread: true,
      urgent: true,
    });
  }

  /** How long after it is sent a JSON answer is surely being made, and surely not over. */
  #headStart(): number {
    const times = answerTimes(this.#session.evidence());
    return Math.max(HEAD_START_MS, times.length > 0 ? Math.min(...times) / 5 : 0);
  }

  #request(step: Exclude<Step, Reconnect>, thread: string | undefined): Outgoing {
    const word = codeWord(deriveSeed(this.#session.seed, `${this.#name} ${this.#words++}`));
    const { refusedQuestion } = this.#session.credentials;
    return requestFor(this.#context, this.#walk, step, { thread, word, asked: this.#asked, refusedQuestion });
  }

  #post(outgoing: Outgoing, spare: boolean): Promise<Exchange | undefined> {
    const named = { ...outgoing, walk: this.#name };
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
