import { ownersOf } from "../judge/judge.ts";
import { detailOf, spotOf } from "../judge/places.ts";
import type { Check, Observation } from "../model/check.ts";
import { apisOf } from "../model/check.ts";
import type { Exchange } from "../model/exchange.ts";
import type { Breach } from "../model/outcome.ts";
import { isClientCheck } from "../model/report.ts";
import { HABIT, kindOf } from "../run/slips.ts";
import { LIMITS } from "../wire/limits.ts";
import { once } from "../wire/read.ts";
import { withoutBody } from "./decode.ts";
import type { Cleared, Privacy } from "./privacy/privacy.ts";
import { Recent } from "./recent.ts";

// Traffic has no end, so it is judged as it comes, and only counts and a few examples are kept. An example is cleared
// of private text before it is kept, so nothing that comes after can show any.

/** The first exchanges are all stored, so that a short session is whole. After them, only examples are. */
const FIRST = { exchanges: 200, bytes: 8 * 2 ** 20 };
/** Past this, an example is stored without its bodies. */
const MOST_BYTES = 24 * 2 ** 20;
/** Past this many kinds of observation in one check, they are told apart only by how bad they are. */
const MOST_KINDS = 150;

export class Sample {
  /** Cleared, in the order they were judged. */
  readonly exchanges: Exchange[] = [];
  /** For each check that threw, the error. */
  readonly errors = new Map<string, unknown>();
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
    for (const exchange of fresh) this.#privacy.notice(exchange);
    const observed = this.#observe(fresh);
    this.#recent.add(fresh);
    const clear = once((exchange: Exchange) => this.#store(exchange));
    for (const exchange of fresh)
      if (this.exchanges.length < FIRST.exchanges && this.#bytes < FIRST.bytes) clear(exchange);

    let isNews = false;
    for (const [check, observations] of observed) {
      const owners = observations.some(({ breaches }) => breaches.length > 0)
        ? ownersOf(check, observed)
        : undefined;
      const own = observations.filter(
        ({ subject, breaches }) => breaches.length === 0 || !owners?.has(subject.exchange),
      );
      const kinds = this.#kinds.get(check) ?? new Map<string, Observation[]>();
      for (const observation of check.slip ? byAnswer(own) : own) {
        const exact = kindOfObservation(observation);
        const kind = kinds.has(exact) || kinds.size < MOST_KINDS ? exact : weightOf(observation);
        const kept = kinds.get(kind) ?? [];
        const last = kept.at(-1);
        // A habit takes several answers to show.
        if (last && kept.length >= (last.breaches.some(({ slip }) => slip) ? HABIT : 1)) {
          last.times = (last.times ?? 1) + 1;
          continue;
        }
        kinds.set(kind, [...kept, this.#cleared(check, observation, clear(observation.subject.exchange))]);
        isNews ||= observation.breaches.length > 0;
      }
    }
    return isNews;
  }

  /** The check, as one that gives what was observed here, so that it is judged and reported like any other. */
  replaying(check: Check): Check {
    const kept = [...(this.#kinds.get(check)?.values() ?? [])].flat();
    return {
      ...check,
      yieldsTo: undefined,
      judge: ([first]) => kept.filter(({ subject }) => subject.exchange.api === first?.api),
    };
  }

  #observe(fresh: Exchange[]): Map<Check, Observation[]> {
    const [all, isFresh] = [this.#recent.around(fresh), new Set(fresh)];
    const apis = new Set(fresh.map(({ api }) => api));
    const evidence = [...apis].map((api) => ({ api, exchanges: all.filter((it) => it.api === api) }));
    const observed = new Map<Check, Observation[]>();
    for (const check of this.#kinds.keys()) {
      try {
        const found = evidence.flatMap(({ api, exchanges }) =>
          apisOf(check).includes(api) ? check.judge(exchanges) : [],
        );
        observed.set(
          check,
          found.filter(({ subject }) => isFresh.has(subject.exchange)),
        );
      } catch (error) {
        this.errors.set(check.id, error);
      }
    }
    return observed;
  }

  #store(raw: Exchange): Cleared {
    const { exchange, ...rest } = this.#privacy.clear(raw);
    const { request, response } = exchange;
    this.#bytes += (request.body?.length ?? 0) + (response?.body.length ?? 0);
    const isFull = this.#bytes > MOST_BYTES;
    const body = isFull && (request.body?.length ?? 0) > LIMITS.keptBytes ? undefined : request.body;
    const stored = isFull
      ? {
          ...exchange,
          ...withoutBody({ ...exchange, request: { ...request, body } }, "its body was not stored"),
        }
      : exchange;
    this.exchanges.push(stored);
    return { ...rest, exchange: stored };
  }

  #cleared(
    check: Check,
    { subject, breaches, unseen, cases }: Observation,
    { exchange, text, value, mask }: Cleared,
  ): Observation {
    const { keepsText } = this.#privacy;
    const safe = (words: string | undefined): string | undefined => words && text(words);
    const clearBreach = (breach: Breach): Breach => {
      const { message, path, tool, expected, got } = breach;
      const placed = { ...breach, path: safe(path), tool: safe(tool) };
      // Nobody can tell what a team's own check has put in its words.
      if (check.id.startsWith("own.") && !keepsText)
        return {
          ...placed,
          message: "it is breached; --keep-text shows how",
          expected: undefined,
          got: undefined,
        };
      // The checks on callers quote nothing private, and their advice is in quotes.
      if (isClientCheck(check))
        return {
          ...placed,
          message: mask(message),
          expected: expected && mask(expected),
          got: got && mask(got),
        };
      return { ...placed, message: text(message), expected: safe(expected), got: got && value(got) };
    };
    const { lane, frame, tool, variant } = subject;
    return {
      subject: { exchange, lane, frame, tool: safe(tool), variant: safe(variant) },
      breaches: breaches.map(clearBreach),
      unseen: unseen && "what" in unseen ? { ...unseen, what: text(unseen.what) } : unseen,
      cases,
    };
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
