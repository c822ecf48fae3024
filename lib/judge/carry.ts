// Works out what a run passes to the next run on the same target.
import { API } from "../model/api/apis.ts";
import { caseReferencesIn } from "../model/api/case-references.ts";
import { APIS, LANES } from "../model/api/terms.ts";
import type { Result } from "../model/reports/report.ts";
import { CARRIED_RUNS, type Carried, type LaneTally } from "../model/runs/carried.ts";
import { type Exchange, isPaid } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { laneOf } from "../wire/read.ts";
import { troubleOf } from "../wire/trouble.ts";
import { toolOfTurn } from "../wire/turn.ts";

/** What this run adds to all that the earlier ones handed on. */
export function carriedBy(
  { scope: { carried }, exchanges }: Recording,
  results: Result[],
): Carried | undefined {
  if (!carried) return undefined;
  const tallies = talliesIn(exchanges, results);
  return {
    key: carried.key,
    thread: threadToKeep(exchanges, carried),
    runs: [...carried.runs, ...(tallies.length > 0 ? [tallies] : [])].slice(-CARRIED_RUNS),
  };
}

function talliesIn(exchanges: Exchange[], results: Result[]): LaneTally[] {
  const doubted = results
    .filter(({ status, excused, breaches, seen }) => status === "fail" && !excused && breaches < seen / 2)
    .flatMap(({ findings }) => findings.map(({ exchange }) => exchange));
  const read = exchanges.filter(
    (it) => isPaid(it) && it.ending.kind === "complete" && it.retryOf === undefined,
  );
  const all = APIS.flatMap((api) =>
    LANES.map((lane): LaneTally => {
      const own = read.filter((it) => it.api === api && laneOf(it) === lane);
      const failureFrames = own.filter((it) => troubleOf(it) === "error-frame").length;
      const intermittent = own.some(({ id }) => doubted.includes(id)) || undefined;
      return { api, lane, answers: own.length, failureFrames, intermittent };
    }),
  );
  return all.filter(({ answers }) => answers > 0);
}

/**
 * The thread for the next run to continue. It keeps the previous run's, unless that was lost or is full. Then it picks
 * one of this run's whose last turn succeeded.
 */
function threadToKeep(exchanges: Exchange[], { thread }: Carried): Carried["thread"] {
  const idOf = (it: Exchange): string | undefined => it.response?.headers["x-thread-id"];
  const turns = exchanges.filter((it) => API[it.api].threads && isPaid(it) && it.intent.key === "main");
  const isGood = (it: Exchange): boolean =>
    it.intent.purpose === "question" &&
    it.ending.kind === "complete" &&
    !troubleOf(it) &&
    toolOfTurn(it) !== "stop" &&
    turns.findLast((other) => idOf(other) === idOf(it)) === it;
  const tries = exchanges.filter(
    ({ probe, intent }) => probe === "v3.threads.saved" && intent.purpose === "question",
  );
  if (thread && tries.length === 0) return thread;
  const last = tries.find(isGood) ?? turns.find(isGood);
  const id = last && idOf(last);
  return id ? { id, words: caseReferencesIn(last.request.body ?? "") } : undefined;
}
