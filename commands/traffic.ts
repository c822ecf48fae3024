// Judging traffic that we did not send, for `proxy` and `judge`.

import { counted } from "../lib/basics/text.ts";
import { countOverheard } from "../lib/judge/fates.ts";
import { judgeWithBaseline } from "../lib/judge/make-report.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { API } from "../lib/model/api/apis.ts";
import type { Check } from "../lib/model/checks/check.ts";
import type { Side } from "../lib/model/checks/topics.ts";
import type { Finding } from "../lib/model/reports/finding.ts";
import type { Fates, Report, Traffic } from "../lib/model/reports/report.ts";
import { type Use, unionOf } from "../lib/model/reports/use.ts";
import type { Exchange } from "../lib/model/runs/exchange.ts";
import type { Recording } from "../lib/model/runs/recording.ts";
import { Privacy } from "../lib/privacy/privacy.ts";
import type { Context } from "../lib/run/probe.ts";
import { TrafficCredentials } from "../lib/traffic/credentials.ts";
import { withoutBody } from "../lib/traffic/decode.ts";
import { conversation } from "../lib/traffic/recent.ts";
import { Sample } from "../lib/traffic/sample.ts";
import { SAVED_URL } from "../lib/traffic/saved-answer.ts";
import { isRequestTooLarge, isResponseTooLarge, SIZE_LIMITS } from "../lib/traffic/size.ts";
import { isCharged } from "../lib/wire/charge.ts";
import { keysInEnvironment } from "../lib/wire/masking/secrets.ts";
import { laneOf, sentJson } from "../lib/wire/read.ts";
import type { Overheard } from "../lib/wire/route.ts";
import { toolsOf } from "../lib/wire/turn.ts";
import { catalogue } from "../suites/catalogue.ts";
import { callerChecks } from "../suites/clients/catalogue.ts";
import { responsesIn } from "../suites/drift/responses.ts";
import { withIntent } from "../suites/shared/intent.ts";
import { finish, writeInterim } from "./job/finish.ts";
import type { Job, Work } from "./job/job.ts";

/** Whether a mock in this traffic refuses or breaks on purpose. Then only the caller is judged. */
function isStaged({ source, scenarios = [] }: TrafficOrigin): boolean {
  return source === "client" || SCENARIOS.some(({ name, legal }) => !legal && scenarios.includes(name));
}

export type TrafficOrigin = Pick<Traffic, "source" | "scenarios">;

/** The server's checks and the caller's. */
export function trafficChecks(context: Context, origin: TrafficOrigin): Check[] {
  return [...(isStaged(origin) ? [] : catalogue(context).checks), ...callerChecks(context.contract)];
}

/** A breach, as it is first seen. */
export interface News {
  /** Whose it is. */
  side: Side;
  check: string;
  finding: Finding;
}

/** What the recording says of its source. The run's id and its start are this command's, unless they are given. */
export type TrafficFacts = Pick<Recording, "target"> &
  Partial<Pick<Recording, "runId" | "startedAt" | "mock" | "targetArguments">>;

const BATCH = { exchanges: 50, bytes: 2 ** 18 };

/** Takes the next batch from the front of a queue. Judging in batches is cheaper than judging one by one. */
export function takeBatch<T>(queue: T[], sizeOf: (item: T) => number): T[] {
  let [count, bytes] = [0, 0];
  while (count < Math.min(queue.length, BATCH.exchanges) && bytes < BATCH.bytes)
    bytes += sizeOf(queue[count++] as T);
  return queue.splice(0, count);
}

/** Past either of these, exchanges are judged without waiting for the rest of their conversation. */
const MOST_WAITING = { exchanges: 200, bytes: 8 * 2 ** 20 };

/** How soon a proxy writes its reports again: after a new finding, and after any other traffic. */
const REPORT_WITHIN_MS = { finding: 3000, traffic: 55_000 };

export class TrafficJudge {
  /** What keeps the traffic from being called conformant. */
  readonly blockers = new Set<string>();
  readonly #job: Job & Work;
  readonly #origin: TrafficOrigin;
  readonly #facts: TrafficFacts;
  readonly #credentials: TrafficCredentials;
  readonly #sample: Sample;
  readonly #told = new Set<string>();
  readonly #questions: Fates = {};
  readonly #counts = { exchanges: 0, requests: 0, answers: 0, tooLarge: 0 };
  #use: Use = { lanes: {}, tools: [] };
  #waiting: Exchange[] = [];
  #journalled = 0;
  #reportDueAt = Number.POSITIVE_INFINITY;

  constructor(job: Job & { checks: Check[] }, origin: TrafficOrigin, facts: TrafficFacts) {
    const { contract, checks, selected, options } = job;
    const secrets = [...keysInEnvironment(), ...Object.values(options.headers)];
    const privacy = new Privacy(contract, "traffic", options.keepText);
    const credentials = new TrafficCredentials(contract, secrets);
    this.#credentials = credentials;
    this.#sample = new Sample(selected, privacy, credentials, (fresh, observe) =>
      responsesIn(
        fresh,
        observe(checks),
        contract,
        (name, of) => credentials.secrets.text(name) === name && privacy.mayName(name, of),
      ),
    );
    // The sample holds only what is safe, so its report has nothing more to withhold.
    const rules = { ...job.rules, privacy: new Privacy(contract, "traffic", true) };
    const { responses } = this.#sample;
    this.#job = { ...job, rules, responses, checks: checks.map((check) => this.#sample.replaying(check)) };
    [this.#origin, this.#facts] = [origin, facts];
  }

  /**
   * Judges exchanges that have ended. One with `waits` is held back until the last open exchange of its conversation
   * ends.
   */
  add(heard: { exchange: Overheard; waits: boolean }[]): News[] {
    const ready: Exchange[] = [];
    const source = isStaged(this.#origin) ? "client" : this.#origin.source;
    for (const { exchange: overheard, waits } of heard) {
      const exchange = withIntent(this.#withinLimits(overheard), this.#job, source);
      this.#count(exchange);
      this.#waiting.push(exchange);
      const bytes = this.#waiting.reduce((sum, { response }) => sum + (response?.body.length ?? 0), 0);
      if (waits && this.#waiting.length <= MOST_WAITING.exchanges && bytes <= MOST_WAITING.bytes) continue;
      const isReady = (it: Exchange): boolean => conversation(it) === conversation(exchange);
      ready.push(...this.#waiting.filter(isReady));
      this.#waiting = this.#waiting.filter((it) => !isReady(it));
    }
    const news = this.#judge(ready);
    if (this.#origin.source === "proxy")
      this.#reportWithin(REPORT_WITHIN_MS[news.length > 0 ? "finding" : "traffic"]);
    return news;
  }

  /** Starts the recording on disk, so that a proxy that is killed leaves what it had stored. */
  begin(): void {
    const { exchanges: _, ...facts } = this.#recording();
    this.#job.out?.begin(facts);
  }

  finish(durationMs: number): Report {
    const { flaws } = this.#job;
    this.#judge(this.#waiting.splice(0));
    for (const [id, error] of this.#sample.errors) flaws.push(`${id} threw: ${error}.`);
    return finish(this.#job, { ...this.#recording(), durationMs });
  }

  #reportWithin(ms: number): void {
    const { control, out } = this.#job;
    const dueAt = control.now() + ms;
    if (!out || dueAt >= this.#reportDueAt) return;
    this.#reportDueAt = dueAt;
    const write = (): void => {
      if (this.#reportDueAt !== dueAt) return;
      this.#reportDueAt = Number.POSITIVE_INFINITY;
      writeInterim(this.#job, { ...this.#recording(), durationMs: Math.round(control.now()) });
    };
    // The sleep rejects when the proxy stops. An error in writing is ignored too: it must not stop the proxy, and the
    // final report will meet it again.
    control
      .sleep(ms)
      .then(write)
      .catch(() => {});
  }

  #withinLimits(exchange: Overheard): Overheard {
    const { request, response } = exchange;
    const [sent, received] = [isRequestTooLarge(request), response && isResponseTooLarge(response.body)];
    if (sent || received) this.#counts.tooLarge++;
    const rest = received ? withoutBody(exchange, "its body is too large to judge") : exchange;
    return sent ? { ...rest, request: { ...request, body: undefined }, bodyOnly: true } : rest;
  }

  #count(exchange: Exchange): void {
    const counts = this.#counts;
    countOverheard(this.#questions, exchange);
    this.#credentials.notice(exchange);
    this.#noteUse(exchange);
    counts.exchanges++;
    if (exchange.request.url === SAVED_URL) return;
    counts.requests++;
    if (isCharged(exchange)) counts.answers++;
  }

  #noteUse(exchange: Exchange): void {
    // In a client test, the suite chose the tools.
    if (exchange.operation !== "chat" || !sentJson(exchange) || this.#origin.source === "client") return;
    const known = API[exchange.api].entitlements ? this.#job.contract.v3.tools.map(({ id }) => id) : [];
    const tools = toolsOf(exchange).filter((id) => known.includes(id));
    this.#use = unionOf([this.#use, { lanes: { [exchange.api]: [laneOf(exchange)] }, tools }]);
  }

  #judge(exchanges: Exchange[]): News[] {
    const { checks, rules, out } = this.#job;
    const isNews = exchanges.length > 0 && this.#sample.add(exchanges);
    for (const stored of this.#sample.exchanges.slice(this.#journalled)) out?.append(stored);
    this.#journalled = this.#sample.exchanges.length;
    if (!isNews || this.#origin.source !== "proxy") return [];

    const { judged } = judgeWithBaseline(
      checks,
      this.#recording(),
      { ...rules, updateBaseline: false },
      false,
    );
    return judged.flatMap(({ id, side, findings }) =>
      findings.flatMap((finding): News[] => {
        const key = [finding.id, finding.status, finding.excusedBy].join();
        if (this.#told.has(key)) return [];
        this.#told.add(key);
        return [{ side, check: id, finding }];
      }),
    );
  }

  #recording(): Recording {
    const { command, scope, options, control } = this.#job;
    const exchanges = this.#sample.exchanges.toSorted((a, b) => a.id - b.id);
    const { requests, answers, tooLarge } = this.#counts;
    const unjudged = `In ${counted(tooLarge, "exchange")}, a body was not judged. The limits are ${SIZE_LIMITS}.`;
    const omitted = this.#counts.exchanges - exchanges.length;
    return {
      runId: control.runId,
      startedAt: control.startedAt,
      targetArguments: [],
      ...this.#facts,
      command,
      traffic: { ...this.#origin, blanked: !options.keepText, omitted: omitted || undefined },
      use: this.#use,
      durationMs: 0,
      scope,
      headerNames: [],
      tried: [],
      skipped: {},
      blockers: [...this.blockers, ...(tooLarge > 0 ? [unjudged] : [])],
      counts: { usage: { requests, answers }, questions: this.#questions },
      exchanges,
    };
  }
}
