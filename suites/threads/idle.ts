// Finds a server that locks the whole key, and not one thread. A 409 just after an answer's end is normally retried,
// since a lock may be released late. That retry would also excuse such a server, once the key's other answers had
// ended.

import { memoize } from "../../lib/basics/memoize.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import { STATUS } from "../../lib/model/checks/mark.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { type Exchange, isPaid } from "../../lib/model/runs/exchange.ts";
import { streamOf } from "../../lib/wire/read.ts";
import { idleFor, isSameCaller, overAt, type Thread, threadNamedBy } from "../shared/subjects/threads.ts";

/** The check fails once this many threads show it. With fewer, it warns. */
const SURE_THREADS = 3;
/** Follow-ups in two threads that are accepted this soon after their last answers show that locks are not released late. */
const PROMPT_MS = 100;

/**
 * The 409s on idle threads while one of `answers` was running in another thread. Empty if any follow-up was accepted at
 * such a time, or if one got 409 while no answer was running and a lock that is released late could explain them all.
 */
function heldBy(answers: Exchange[], evidence: Evidence): Map<Exchange, Thread> {
  const held = new Map<Exchange, Thread>();
  const prompt = evidence.filter(
    (it) => isPaid(it) && threadNamedBy(it, evidence) && idleFor(it, evidence) < PROMPT_MS,
  );
  const isPrompt = new Set(prompt.map((it) => threadNamedBy(it, evidence))).size > 1;
  for (const followUp of evidence) {
    const thread = threadNamedBy(followUp, evidence);
    const { sentAt, response } = followUp;
    if (!thread || !response || !isSameCaller(followUp, thread.first)) continue;
    const others = answers.filter((it) => isSameCaller(it, followUp) && !thread.turns.includes(it));
    // An answer in its last quarter may have ended while the follow-up was on its way.
    const ranOn = ({ id, ending, sentAt: began }: Exchange): boolean =>
      id < followUp.id && ending.kind === "complete" && ending.at - sentAt > (ending.at - began) / 4;
    if (isPaid(followUp) && others.some(ranOn)) return new Map();
    const isIdle = thread.turns.every(
      (turn) => turn.sentAt > response.at || overAt(turn, evidence) <= sentAt,
    );
    if (response.status !== 409 || !isIdle) continue;
    const mayRun = (it: Exchange): boolean => it.sentAt < response.at && overAt(it, evidence) > sentAt;
    if (!isPrompt && !evidence.some((it) => isPaid(it) && mayRun(it))) return new Map();
    if (others.some((it) => it.sentAt < response.at && it.ending.at > sentAt)) held.set(followUp, thread);
  }
  return held;
}

/** The lock may be taken by any answer, or only by streams. */
const heldByOthers = memoize((evidence: Evidence): Map<Exchange, Thread> => {
  const answers = evidence.filter(isPaid);
  const byAny = heldBy(answers, evidence);
  return byAny.size > 0 ? byAny : heldBy(answers.filter(streamOf), evidence);
});

export function heldByAnotherThread(followUp: Exchange, evidence: Evidence): Breach | undefined {
  const held = heldByOthers(evidence);
  if (!held.has(followUp)) return undefined;

  return {
    mistake: new Set(held.values()).size < SURE_THREADS ? "suspected" : "rejected",
    path: "another thread",
    expected: "200",
    got: "409",
    mark: STATUS,
    message:
      "got 409 on an idle thread while another thread of the key was being answered, and no follow-up was accepted at such a time, so the lock may be on the key",
  };
}
