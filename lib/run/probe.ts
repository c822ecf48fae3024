import type { Json } from "../basics/json.ts";
import type { Contract } from "../contract/contract.ts";
import type { ProbeId } from "../model/api/ids.ts";
import type { Api, Credentials, Need, Profile } from "../model/api/terms.ts";
import type { Check } from "../model/checks/check.ts";
import type { Progress } from "../model/reports/report.ts";
import type { Exchange, Intent, KeyChoice, RouteName } from "../model/runs/exchange.ts";
import type { Scope } from "../model/runs/recording.ts";
import type { Clock } from "../system/clock.ts";
import type { Watcher } from "../wire/reading.ts";
import type { Transport } from "../wire/transport.ts";
import type { AskAgain } from "./slip-settler.ts";

export interface Cost {
  requests: number;
  answers: number;
}

/**
 * The order of a run: make contact, send one case for each check, then their variations, then probes that use what budget is left.
 * The `closing` probes run one by one when all the others have ended, since they read or destroy what those made.
 */
export const ROUNDS = ["contact", "first", "variations", "last", "closing"] as const;

/** Sends requests, and reports no result. */
export interface Probe {
  id: ProbeId;
  /** By default, `first`. */
  round?: (typeof ROUNDS)[number];
  /** The cheapest profile that sends it: by default `free`, or `standard` if it pays for an answer. `smoke` sends only its own. */
  profile?: Profile;
  needs?: Need[];
  /** What it plans to spend on a conformant target. */
  cost: Cost;
  /** For a walk: the cost of only its first steps. */
  costUpTo?(place: number): Cost;
  /** An estimate of the input tokens in its planned questions. */
  tokens?(upTo: number | undefined): number;
  /** The checks for which a filtered run sends it, in place of their own paid probes. */
  serves?: string[];
  /** Its requests, where they are fixed. `npm run bench:smoke` chooses the smoke profile's from these. */
  cases?: Outgoing[];
  /** It can draw any number of requests, so it gets a share of those that a higher `--max-requests` allows. */
  endless?: boolean;
  /** It is sent only if the budget has answers to spare. */
  optional?: boolean;
  /** Free requests that show whether its API is up, the most telling first. */
  witnesses?: Outgoing[];
  /** A paid question that shows whether its API's model is up. */
  control?: Outgoing;
  run(session: Session): Promise<void>;
}

/** A probe, with the API that lists it. */
export interface ApiProbe extends Probe {
  api: Api;
  /** From `--probe ID:PLACE`: only this request of it is wanted, or a walk as far as this step. */
  upTo?: number;
}

/** A request that a probe wants sent, and what it means by it. */
export interface Outgoing extends Omit<Intent, "key"> {
  /** Which step of its walk it belongs to. */
  place?: number;
  /** The main key by default. */
  key?: KeyChoice;
  /** Set for one of the spec's other operations. */
  operation?: RouteName;
  /** A POST to the API's own path by default. */
  method?: string;
  path?: string;
  headers?: Record<string, string>;
  body?: Json;
  /** The body's exact text, in place of `body`. */
  text?: string;
  /** An answer is wanted. Without this, a 2xx to a POST is hung up on. */
  paid?: boolean;
  /** It should be free, but is turned away in a stream, so a 2xx is read. */
  readsOn?: boolean;
  /** It races a live answer, so it goes first when requests are paced. */
  urgent?: boolean;
  /** It is needed only because of the target's state. Like a retry, it does not count against the default request cap. */
  repeat?: boolean;
  /** It is meant to get a 429, so the run neither waits nor retries when it does. */
  wantsThrottle?: boolean;
  /** For a request that must overlap an answer: true once that answer is over, and the request is then not sent. */
  isTooLate?(): boolean;
  /** Called as each try at it is sent, with the end of that try. */
  onTry?(ended: Promise<unknown>): void;
  watcher?: Watcher;
}

/** A probe that sends these requests in turn. */
export function sending(id: ProbeId, requests: Outgoing[], rest: Partial<Probe> = {}): Probe {
  const cost = { requests: requests.length, answers: requests.filter(({ paid }) => paid).length };
  const run: Probe["run"] = async (session) => {
    for (const outgoing of requests) await session.send(outgoing);
  };
  return { id, cost, cases: requests, run, ...rest };
}

/** What a probe sends through. Pacing, budgets, retries and masking happen behind it. */
export interface Session {
  api: Api;
  /** The probe's own seed. */
  seed: number;
  /** How many requests the plan gives the probe. */
  planned: number;
  /** A walk ends after this step. */
  upTo?: number;
  credentials: Credentials;
  /** The exchanges of this API that have ended so far. */
  evidence(): Exchange[];
  /**
   * Sends a planned request and returns its last attempt. One that should be free is not sent if the server has answered
   * its like. Ends the probe if the run or its budget is over.
   */
  send(outgoing: Outgoing): Promise<Exchange | undefined>;
  /** Sends a request beyond the plan, if the budget has room that no probe is counting on. */
  sendSpare(outgoing: Outgoing): Promise<Exchange | undefined>;
  /** Sends the API's plain request, which costs nothing, with these changes. */
  sendPlain(changes: Partial<Outgoing>): Promise<Exchange | undefined>;
  /** The answers that no probe is counting on. */
  spareAnswers(): number;
  /**
   * Registers a way to repeat a question. If its answer has a slip, the run asks again at its end, within the budget,
   * to see whether that is a habit.
   */
  noteSlips(exchange: Exchange, askAgain: AskAgain): void;
  sleep(ms: number): Promise<void>;
  /** Milliseconds since 1970. */
  now(): number;
  /** The limit for one request, which bounds every wait too. */
  timeoutMs: number;
  /** The run has a --rate, so it takes minutes anyway and can afford to wait. */
  paced: boolean;
  /** Makes the run inconclusive, unless something fails. */
  block(reason: string): void;
  /** Sends nothing more to this API. When no API is left, the first `fatal` error is thrown. */
  abandonApi(fatal?: Error): void;
}

/** How fast and how much to send. Times are in seconds. */
export interface SendOptions {
  timeout: number;
  concurrency: number;
  /** Requests a minute. */
  rate?: number;
  maxAnswers?: number;
  maxRequests?: number;
  /** A simulation gives these in place of the machine's clock and sockets. */
  clock?: Clock;
  transport?: Transport;
  /** Given each exchange as it ends, before anything reads it. */
  onExchange?: (exchange: Exchange) => void;
  onProgress?: (progress: Progress) => void;
}

/** A team's own questions, by the id of the tool that they invite, or under `none`. */
export type Questions = Partial<Record<string, string[]>>;

export interface Context {
  contract: Contract;
  scope: Scope;
  /** Each list is never empty, and replaces the built-in questions of its kind. */
  questions?: Questions;
  ownChecks?: Check[];
}

export interface Catalogue {
  checks: Check[];
  probes: ApiProbe[];
}
