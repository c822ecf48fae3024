// Judges traffic as it comes, and keeps only counts and a few examples, so memory stays flat. An example is made safe
// before it is kept, so no later step can show private text.

import { groupedBy } from "../basics/grouped.ts";
import { memoize } from "../basics/memoize.ts";
import { situationOf } from "../judge/findings/situation.ts";
import { type Observed, observeAll } from "../judge/observe.ts";
import { apisOf, type Check, type Observation } from "../model/checks/check.ts";
import type { Outlined } from "../model/reports/shape.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { inSafeWords, safeError } from "../privacy/own-words.ts";
import type { Privacy } from "../privacy/privacy.ts";
import { kindOf } from "../run/slips.ts";
import { LIMITS } from "../wire/limits.ts";
import { type TrafficCredentials, withoutSecrets } from "./credentials.ts";
import { withoutBody } from "./decode.ts";
import { Recent } from "./recent.ts";

/** The first exchanges are all stored, so that a short session is whole. After them, only examples are. */
const FIRST = { exchanges: 200, bytes: 8 * 2 ** 20 };
/** Past this, an example is stored without its bodies. */
const MOST_BYTES = 24 * 2 ** 20;
/** Past this many kinds of observation in one check, new ones are grouped only by how bad they are. */
const MOST_KINDS = 150;

/** Past this many paths in all responses, a new one no longer makes its exchange an example. */
const MOST_PATHS = 5000;

/** Reads what drift is judged on. `observe` runs any checks, selected or not. */
type Reader = (fresh: Exchange[], observe: (checks: Check[]) => Map<Check, Observed>) => Outlined[];

export class Sample {
  /** The stored exchanges, with private text removed, in the order they were judged. */
  readonly exchanges: Exchange[] = [];
  /** What `read` made of them, while they still had their types. */
  readonly responses: Outlined[] = [];
  /** For each check that threw, the error. */
  readonly errors = new Map<string, string>();
  readonly #kinds: Map<Check, Map<string, Observation>>;
  readonly #privacy: Privacy;
  readonly #credentials: TrafficCredentials;
  readonly #read: Reader;
  readonly #paths = new Set<string>();
  readonly #recent = new Recent();
  #bytes = 0;

  constructor(checks: Check[], privacy: Privacy, credentials: TrafficCredentials, read: Reader) {
    this.#read = read;
    this.#kinds = new Map(checks.map((check) => [check, new Map()]));
    this.#privacy = privacy;
    this.#credentials = credentials;
  }

  /** Judges these exchanges. Returns whether they showed a breach of a new kind. */
  add(fresh: Exchange[]): boolean {
    const byApi = groupedBy(this.#recent.around(fresh), ({ api }) => api);
    const observe = this.#observer(byApi, fresh);
    this.#recent.add(fresh);
    const { secrets } = this.#credentials;
    const store = memoize((real: Exchange) =>
      this.#store(withoutSecrets(this.#privacy.copyOf(real), secrets)),
    );
    for (const exchange of fresh)
      if (this.exchanges.length < FIRST.exchanges && this.#bytes < FIRST.bytes) store(exchange);

    let isNews = false;
    for (const [check, { observations, error }] of observe([...this.#kinds.keys()])) {
      const evidence = apisOf(check).map((api) => byApi.get(api) ?? []);
      if (error !== undefined)
        this.errors.set(check.id, secrets.text(safeError(error, check, evidence, this.#privacy)));
      const safely = inSafeWords(check, evidence, this.#privacy);
      const kinds = this.#kinds.get(check) ?? new Map<string, Observation>();
      for (const observation of check.slip ? byAnswer(observations) : observations) {
        const exact = kindOfObservation(observation);
        const kind = kinds.has(exact) || kinds.size < MOST_KINDS ? exact : weightOf(observation);
        const kept = kinds.get(kind);
        if (kept) {
          kept.times = (kept.times ?? 1) + 1;
          continue;
        }
        const { subject, ...said } = safely(observation);
        const { exchange, ...place } = subject;
        const example = {
          ...secrets.within(said),
          subject: { ...secrets.within(place), exchange: store(exchange) },
        };
        kinds.set(kind, example);
        isNews ||= observation.breaches.length > 0;
      }
    }
    for (const response of this.#read(fresh, observe)) {
      const { id, kind, outline } = response;
      const known = this.#paths.size;
      if (known < MOST_PATHS) for (const path of outline.keys()) this.#paths.add(kind + path);
      if (this.#paths.size > known) fresh.filter((it) => it.id === id).forEach(store);
      if (this.exchanges.slice(-fresh.length).some((it) => it.id === id)) this.responses.push(response);
    }
    return isNews;
  }

  /** A version of the check that returns the observations kept here, so that it is judged and reported like any other. */
  replaying(check: Check): Check {
    const kept = (): Observation[] => [...(this.#kinds.get(check)?.values() ?? [])];
    const judge: Check["judge"] = ([first]) =>
      kept().filter(({ subject }) => subject.exchange.api === first?.api);
    return { ...check, yieldsTo: undefined, judge, judgeCopy: undefined };
  }

  #observer(evidence: Map<string, Exchange[]>, fresh: Exchange[]): Parameters<Reader>[1] {
    const isFresh = new Set(fresh);
    const observe = memoize((check: Check) =>
      apisOf(check)
        .filter((api) => fresh.some((it) => it.api === api))
        .flatMap((api) => check.judge(evidence.get(api) ?? [], isFresh))
        .filter(({ subject }) => isFresh.has(subject.exchange)),
    );
    return (checks) => observeAll(checks, observe);
  }

  #store(exchange: Exchange): Exchange {
    const { request, response } = exchange;
    this.#bytes += (request.body?.length ?? 0) + (response?.body.length ?? 0);
    const isFull = this.#bytes > MOST_BYTES;
    const body = isFull && (request.body?.length ?? 0) > LIMITS.keptBytes ? undefined : request.body;
    const stored = isFull
      ? {
          ...exchange,
          ...withoutBody({ ...exchange, request: { ...request, body } }, "its body was not stored"),
        }
      : // A copy, since all that the checks have read from an exchange lives as long as it does.
        { ...exchange };
    this.exchanges.push(stored);
    return stored;
  }
}

/** A slip's rate is in answers, so all that was observed of one answer counts once. */
function byAnswer(observations: Observation[]): Observation[] {
  const merged = new Map<Exchange, Observation>();
  for (const { subject, breaches, unseen, cases } of observations) {
    const known = merged.get(subject.exchange);
    const placed = breaches.map((it) => ({
      ...it,
      frame: it.frame ?? subject.frame,
      tool: it.tool ?? subject.tool,
    }));
    if (known && !known.unseen) known.breaches.push(...placed);
    else merged.set(subject.exchange, { subject, breaches: placed, unseen, cases });
  }
  return [...merged.values()];
}

function weightOf({ breaches, unseen }: Observation): string {
  return unseen ? "unseen" : [...new Set(breaches.map(({ soft }) => (soft ? "soft" : "hard")))].sort().join();
}

/** Observations of one kind would be reported alike. */
function kindOfObservation(observation: Observation): string {
  const { subject, breaches } = observation;
  const faults = new Set(
    breaches.map((it) => [it.mistake, it.path?.replace(/\d+/g, ""), it.tool, it.lane, it.soft].join()),
  );
  const { response } = subject.exchange;
  return [
    Object.values(situationOf(subject)),
    kindOf(subject),
    response?.status,
    weightOf(observation),
    observation.cases,
    ...faults,
  ].join("\n");
}
