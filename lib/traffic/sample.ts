// Judges traffic as it comes, and keeps only counts and a few examples, so memory stays flat. Private text is removed
// from an example before it is kept, so no later step can show any.

import { groupedBy } from "../basics/grouped.ts";
import { memoize } from "../basics/memoize.ts";
import { type Observed, observeAll } from "../judge/observe.ts";
import { detailOf, spotOf } from "../judge/places.ts";
import { API } from "../model/api/apis.ts";
import type { Api } from "../model/api/terms.ts";
import { apisOf, type Check, type Observation } from "../model/checks/check.ts";
import { isClientCheck } from "../model/reports/report.ts";
import type { Exchange } from "../model/runs/exchange.ts";
import { HABIT, kindOf } from "../run/slips.ts";
import { LIMITS } from "../wire/limits.ts";
import { withoutBody } from "./decode.ts";
import type { Privacy } from "./privacy/privacy.ts";
import { reworded } from "./privacy/wording.ts";
import { Recent } from "./recent.ts";

/** The first exchanges are all stored, so that a short session is whole. After them, only examples are. */
const FIRST = { exchanges: 200, bytes: 8 * 2 ** 20 };
/** Past this, an example is stored without its bodies. */
const MOST_BYTES = 24 * 2 ** 20;
/** Past this many kinds of observation in one check, new ones are grouped only by how bad they are. */
const MOST_KINDS = 150;

export class Sample {
  /** The stored exchanges, with private text removed, in the order they were judged. */
  readonly exchanges: Exchange[] = [];
  /** For each check that threw, the error. */
  readonly errors = new Map<string, string>();
  readonly #kinds: Map<Check, Map<string, Observation[]>>;
  readonly #privacy: Privacy;
  readonly #recent = new Recent();
  #bytes = 0;

  constructor(checks: Check[], privacy: Privacy) {
    this.#kinds = new Map(checks.map((check) => [check, new Map()]));
    this.#privacy = privacy;
  }

  /** Judges these exchanges. Returns whether they showed a breach of a new kind. */
  add(fresh: Exchange[]): boolean {
    const all = this.#recent.around(fresh);
    const observed = this.#observe(all, fresh);
    this.#recent.add(fresh);
    const { store, clear } = this.#clearing(all);
    for (const exchange of fresh)
      if (this.exchanges.length < FIRST.exchanges && this.#bytes < FIRST.bytes) store(exchange);

    let isNews = false;
    for (const [check, { observations, error }] of observed) {
      if (error !== undefined) this.errors.set(check.id, error);
      const kinds = this.#kinds.get(check) ?? new Map<string, Observation[]>();
      for (const observation of check.slip ? byAnswer(observations) : observations) {
        const exact = kindOfObservation(observation);
        const kind = kinds.has(exact) || kinds.size < MOST_KINDS ? exact : weightOf(observation);
        const kept = kinds.get(kind) ?? [];
        const last = kept.at(-1);
        // A habit takes several answers to show.
        if (last && kept.length >= (last.breaches.some(({ slip }) => slip) ? HABIT : 1)) {
          last.times = (last.times ?? 1) + 1;
          continue;
        }
        kinds.set(kind, [...kept, clear(check, observation)]);
        isNews ||= observation.breaches.length > 0;
      }
    }
    return isNews;
  }

  /** A version of the check that returns the observations kept here, so that it is judged and reported like any other. */
  replaying(check: Check): Check {
    const kept = (): Observation[] => [...(this.#kinds.get(check)?.values() ?? [])].flat();
    const judge: Check["judge"] = ([first]) =>
      kept().filter(({ subject }) => subject.exchange.api === first?.api);
    return { ...check, yieldsTo: undefined, judge };
  }

  /**
   * Removes private text from a batch's exchanges and observations. Each is done only when it is needed, and only once.
   */
  #clearing(all: Exchange[]): {
    store(raw: Exchange): Exchange;
    clear(check: Check, raw: Observation): Observation;
  } {
    const cleared = memoize((raw: Exchange) => this.#privacy.clear(raw));
    const store = memoize((raw: Exchange) => this.#store(cleared(raw).exchange));
    const evidence = memoize((api: (typeof API)[Api]) =>
      all.filter((it) => API[it.api] === api).map((it) => cleared(it).exchange),
    );
    const observed = memoize((check: Check) =>
      apisOf(check).flatMap((api) => judgeBlanked(check, evidence(API[api]))),
    );
    const clear = (check: Check, raw: Observation): Observation => {
      const { exchange: blanked, kept, secrets } = cleared(raw.subject.exchange);
      const same = (): Observation[] => observed(check).filter(({ subject }) => subject.exchange === blanked);
      // The checks on callers take their words from `explain`, which quotes only what is allowed.
      const { subject, breaches, unseen, cases } =
        kept && !isClientCheck(check) ? reworded(check, raw, same(), kept) : raw;
      const { lane, frame, tool, variant } = subject;
      return {
        ...secrets.within({ breaches, unseen, cases }),
        subject: { ...secrets.within({ lane, frame, tool, variant }), exchange: store(subject.exchange) },
      };
    };
    return { store, clear };
  }

  #observe(all: Exchange[], fresh: Exchange[]): Map<Check, Observed> {
    const isFresh = new Set(fresh);
    const evidence = groupedBy(all, ({ api }) => api);
    return observeAll([...this.#kinds.keys()], (check) =>
      apisOf(check)
        .filter((api) => fresh.some((it) => it.api === api))
        .flatMap((api) => check.judge(evidence.get(api) ?? []))
        .filter(({ subject }) => isFresh.has(subject.exchange)),
    );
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

/**
 * What a check sees in blanked exchanges. It has already run on the real ones, so if it throws here, only its messages
 * are lost.
 */
function judgeBlanked(check: Check, evidence: Exchange[]): Observation[] {
  try {
    return check.judge(evidence);
  } catch {
    return [];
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
  return unseen
    ? "unseen"
    : [...new Set(breaches.map(({ soft, slip }) => (soft ? "soft" : slip ? "slip" : "hard")))].sort().join();
}

/** Observations of one kind would be reported alike. */
function kindOfObservation(observation: Observation): string {
  const { subject, breaches } = observation;
  const faults = new Set(breaches.map((it) => [detailOf(it), it.tool, it.lane, it.soft].join()));
  const { response, intent } = subject.exchange;
  return [
    Object.values(spotOf(subject)),
    kindOf(subject),
    intent.label,
    response?.status,
    weightOf(observation),
    observation.cases,
    ...faults,
  ].join("\n");
}
