// Runs checks, for a whole recording or for a batch of traffic.

import { matches } from "../basics/glob.ts";
import { groupedBy } from "../basics/grouped.ts";
import { memoize } from "../basics/memoize.ts";
import { messageOf } from "../basics/setup-error.ts";
import type { Check, Observation } from "../model/checks/check.ts";
import { apisOf, type Evidence } from "../model/checks/check.ts";
import { type Exchange, isSuccess, isToRoute } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { withBlocksMarked } from "../wire/trouble.ts";

export interface Observed {
  observations: Observation[];
  /** A check in its `yieldsTo` that reports some of its breaches. Those are left out of `observations`. */
  yieldedTo?: string;
  /** What it threw. A check that throws costs only its own result. */
  error?: string;
}

const evidenceIn = memoize(({ exchanges }: Recording): Record<"all" | "chat", Map<string, Exchange[]>> => {
  const byApi = (some: Exchange[]): Map<string, Exchange[]> => groupedBy(some, ({ api }) => api);
  const marked = withBlocksMarked(exchanges);
  return { all: byApi(marked), chat: byApi(marked.filter((it) => !isToRoute(it))) };
});

/** The exchanges of a check's APIs. */
export function evidenceFor(check: Check, recording: Recording): Evidence[] {
  return apisOf(check).map((api) => evidenceIn(recording)[check.seesRoutes ? "all" : "chat"].get(api) ?? []);
}

const observerOf = memoize((recording: Recording) =>
  memoize((check: Check) => evidenceFor(check, recording).flatMap((evidence) => check.judge(evidence))),
);

/** What these checks make of a recording. Each check runs once, however often this is asked. */
export function observeRecording(checks: Check[], recording: Recording): Map<Check, Observed> {
  return observeAll(checks, observerOf(recording));
}

export function observeAll(checks: Check[], observe: (check: Check) => Observation[]): Map<Check, Observed> {
  const all = checks.map((check): [Check, Observed] => {
    try {
      return [check, { observations: observe(check) }];
    } catch (error) {
      return [check, { observations: [], error: messageOf(error) }];
    }
  });
  return new Map(
    all.map(([check, { observations, error }]) => {
      const breached = observations.filter(({ breaches }) => breaches.length > 0);
      const owners = breached.length > 0 ? ownersOf(check, all) : undefined;
      const yielded = new Set(breached.filter(({ subject }) => owners?.has(subject.exchange)));
      const [first] = yielded;
      const yieldedTo = first && owners?.get(first.subject.exchange);
      return [check, { observations: observations.filter((it) => !yielded.has(it)), yieldedTo, error }];
    }),
  );
}

/** The exchanges on which a check in `yieldsTo` fails, each with that check's id. */
function ownersOf({ yieldsTo = [], api }: Check, all: [Check, Observed][]): Map<Exchange, string> {
  const owners = new Map<Exchange, string>();
  for (const [other, { observations }] of all) {
    if (other.api !== api || !matches(other.id, yieldsTo) || other.level !== "MUST") continue;
    for (const { subject, breaches } of observations) {
      // Only error responses are yielded. Two breaches inside one answer can have different causes.
      if (!isSuccess(subject.exchange) && breaches.some(({ soft, slip }) => !soft && !slip))
        owners.set(subject.exchange, other.id);
    }
  }
  return owners;
}
