// A model of threads: who owns each, and from when to when it was provably busy. It reads only the bytes and their
// times, so it can replay any recording.

import { dig } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import { API } from "../../../lib/model/api/apis.ts";
import { THRESHOLDS } from "../../../lib/model/api/thresholds.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import { type Exchange, type Frame, isPaid } from "../../../lib/model/runs/exchange.ts";
import { isDelta } from "../../../lib/wire/deltas.ts";
import { responseJson, sentJson, streamOf } from "../../../lib/wire/read.ts";
import { troubleOf } from "../../../lib/wire/trouble.ts";
import { answerOf, realAnswers, replayOf } from "./answer.ts";
import { threadOf } from "./v3-answer.ts";

/** A free request came back well before an answer's end if there was time for this many more round trips. */
const SEVERAL = 3;

export interface Thread {
  /** The request that began it. */
  first: Exchange;
  /** That and each later request that may have reached the model, in order. */
  turns: Exchange[];
}

/**
 * The state of a thread when a follow-up arrived. `busy` is proved by the order of two responses, and `likely-busy` by
 * the time that other requests took. With `unsure`, both an answer and a 409 are correct. An `unknown` thread cannot be
 * judged.
 */
export type Standing = "unknown" | "foreign" | "busy" | "likely-busy" | "free" | "unsure";

function namedThread(exchange: Exchange): string | undefined {
  const id =
    exchange.operation === "chat" && API[exchange.api].threads && dig(sentJson(exchange), "thread_id");
  return typeof id === "string" ? id.toLowerCase() : undefined;
}

function mayHaveRun({ response }: Exchange): boolean {
  return !response || response.status < 300 || response.status === 422 || response.status >= 500;
}

const threadsIn = memoize((evidence: Evidence): Map<string, Thread> => {
  const threads = new Map<string, Thread>();
  for (const exchange of evidence) {
    const [named, answer] = [namedThread(exchange), answerOf(exchange)];
    const made = named === undefined && answer && threadOf(answer)?.toLowerCase();
    if (made && !threads.has(made)) threads.set(made, { first: exchange, turns: [exchange] });
    if (named !== undefined && mayHaveRun(exchange)) threads.get(named)?.turns.push(exchange);
  }
  return threads;
});

/** The thread that a request names, if it began within the recording. */
export function threadNamedBy(exchange: Exchange, evidence: Evidence): Thread | undefined {
  return threadsIn(evidence).get(namedThread(exchange) ?? "");
}

export function isSameCaller({ intent: a }: Exchange, { intent: b }: Exchange): boolean {
  return a.key === b.key && a.caller === b.caller;
}

/** Only the main key and the other partner's are known to be different partners. */
function areTwoPartners(a: Exchange, b: Exchange): boolean {
  return [a.intent.key, b.intent.key].sort().join() === "main,otherPartner";
}

/** The id by which an answer is reconnected to. */
export function resumeIdOf(exchange: Exchange): string | undefined {
  const { header, idIn, inBody } = API[exchange.api].resume;
  const inFrames = streamOf(exchange)?.frames.slice(0, 20).map(idIn).find(Boolean);
  const id =
    inFrames ??
    exchange.response?.headers[header] ??
    dig(responseJson(exchange), ...inBody) ??
    namedThread(exchange);
  return typeof id === "string" ? id : undefined;
}

export function reconnectsTo(reconnect: Exchange, turn: Exchange): boolean {
  const id = resumeIdOf(turn);
  const path = id?.isWellFormed() && API[turn.api].resume.path(encodeURIComponent(id));
  return reconnect.operation === "resume" && Boolean(path) && reconnect.request.url.endsWith(String(path));
}

/** The answer that a reconnect is after: its caller's last one under that id. */
export function lastTurnBefore(reconnect: Exchange, evidence: Evidence): Exchange | undefined {
  return evidence.findLast(
    (it) => it.id < reconnect.id && isPaid(it) && isSameCaller(it, reconnect) && reconnectsTo(reconnect, it),
  );
}

/** How long each whole answer took. */
export function answerTimes(evidence: Evidence): number[] {
  return realAnswers.in(evidence).map(({ exchange }) => exchange.ending.at - exchange.sentAt);
}

/** How long each request that was turned away took, the quickest first. */
function freeTimes(evidence: Evidence): number[] {
  return evidence
    .flatMap(({ response, sentAt }) =>
      response && [400, 404].includes(response.status) ? response.at - sentAt : [],
    )
    .sort((a, b) => a - b);
}

/** The median time of a request that is turned away. */
export function freeRequestMs(evidence: Evidence): number {
  const times = freeTimes(evidence);
  return times[Math.floor(times.length / 2)] ?? 0;
}

/**
 * The arrival times of text that was just written. It leaves out a read with a backlog, and the next one, which may
 * hold the backlog's rest.
 */
function freshReads(frames: Frame[]): number[] {
  const reads = deltasByRead(frames);
  const isBacklog = (read: number): boolean => (reads[read]?.[1] ?? 0) >= THRESHOLDS.backlogDeltas;
  return reads.filter((_, read) => !isBacklog(read) && !isBacklog(read - 1)).map(([at]) => at);
}

const deltasByRead = memoize((frames: Frame[]): [at: number, deltas: number][] => {
  const counts = new Map<number, number>();
  for (const { at } of frames.filter(isDelta)) counts.set(at, (counts.get(at) ?? 0) + 1);
  return [...counts];
});

/** Whether a turn's text was provably still being written after a moment. `carrier` is the stream that brought it. */
export function wasWritingAfter(turn: Exchange, moment: number, carrier = turn): boolean {
  const later = freshReads(streamOf(carrier)?.frames ?? []).filter((at) => at > moment);
  const [first = 0, last = first] = [later[0], later.at(-1)];
  return later.length > 0 && last - first >= THRESHOLDS.liveShare * (last - turn.sentAt);
}

/** The last moment at which an answer seemed to be still running. */
function busyUntil(turn: Exchange): number | undefined {
  const answer = answerOf(turn);
  if (answer?.lane === "json") return answer.whole ? turn.response?.at : undefined;
  return answer && freshReads(answer.frames).at(-1);
}

/**
 * The time by which a turn has surely ended. It is infinite if its end was not seen, and there is no whole answer to
 * estimate from.
 */
export function overAt(turn: Exchange, evidence: Evidence): number {
  if (turn.ending.kind === "complete" && troubleOf(turn) !== "gateway") return turn.ending.at;
  const seenOut = evidence.find(
    (it) =>
      it.id > turn.id && reconnectsTo(it, turn) && replayOf(it)?.frames.some(({ type }) => type === "finish"),
  );
  const times = answerTimes(evidence);
  const allowed =
    times.length > 0 ? THRESHOLDS.unseenEndFactor * Math.max(...times) : Number.POSITIVE_INFINITY;
  return Math.min(seenOut?.ending.at ?? Number.POSITIVE_INFINITY, turn.ending.at + allowed);
}

function overlap(followUp: Exchange, turn: Exchange, evidence: Evidence): Standing | undefined {
  const [until, head] = [busyUntil(turn), followUp.response?.at];
  if (head === undefined || turn.id > followUp.id) return undefined;
  if (turn.ending.kind === "hung-up") {
    // The rest of a dropped answer shows on a reconnect.
    const live = (it: Exchange): boolean =>
      it.id < followUp.id &&
      reconnectsTo(it, turn) &&
      lastTurnBefore(it, evidence) === turn &&
      wasWritingAfter(turn, head, it);
    return evidence.some(live) ? "busy" : undefined;
  }
  if (until === undefined) return undefined;
  // A follow-up can overtake the turn on the network, and end before the turn begins.
  const hadBegun = (turn.response?.at ?? 0) <= (busyUntil(followUp) ?? head);
  if (hadBegun && wasWritingAfter(turn, head)) return "busy";
  // A JSON answer may be written, and its thread free, some time before it is sent.
  if (followUp.sentAt > (turn.sentAt + until) / 2) return undefined;
  const overtook = ({ sentAt, response, id }: Exchange): boolean =>
    id >= followUp.id &&
    response !== undefined &&
    response.status >= 400 &&
    (streamOf(turn)
      ? wasWritingAfter(turn, response.at)
      : response.at + SEVERAL * (response.at - sentAt) < until);
  return evidence.some(overtook) ? "likely-busy" : undefined;
}

function turnOverlappedBy(followUp: Exchange, evidence: Evidence): Exchange | undefined {
  return threadNamedBy(followUp, evidence)?.turns.find(
    (it) => it !== followUp && overlap(followUp, it, evidence),
  );
}

/**
 * For a `likely-busy` follow-up that was answered: whether a network delay could have kept the two answers from
 * overlapping.
 */
export function mayHaveBeenHeldUp(followUp: Exchange, evidence: Evidence): boolean {
  const turn = turnOverlappedBy(followUp, evidence);
  const until = (turn && busyUntil(turn)) ?? 0;
  // A stream shows when it began, and this one did not begin during the other answer.
  if (turn && streamOf(followUp) && (streamOf(turn) || (followUp.response?.at ?? 0) >= until)) return true;
  const times = answerTimes(evidence);
  const gap = THRESHOLDS.overlapShare * Math.min(...times);
  // A delay shows in a slow free request, or in the other answer's being the slowest of the run.
  const isSlowest = turn !== undefined && turn.ending.at - turn.sentAt >= Math.max(...times);
  const showsDelay = (freeTimes(evidence).at(-1) ?? 0) >= gap || isSlowest;
  return Math.abs(followUp.ending.at - until) >= gap && showsDelay;
}

/**
 * Whether the run's own delays were small beside the overlap that it saw. On a busy machine, an answer that is over at the
 * server goes on arriving, and every request is slow to get its reply.
 */
export function wasTimedWell(followUp: Exchange, evidence: Evidence): boolean {
  const turn = turnOverlappedBy(followUp, evidence);
  const until = (turn && (turn.ending.kind === "hung-up" ? overAt(turn, evidence) : busyUntil(turn))) ?? 0;
  const meanwhile = evidence.filter((it) => it.sentAt < until && it.ending.at > followUp.sentAt);
  const delay = Math.max(freeRequestMs(evidence), ...freeTimes(meanwhile));
  return until - followUp.sentAt >= THRESHOLDS.delaysInOverlap * delay;
}

export function standingOf(followUp: Exchange, evidence: Evidence): Standing {
  const thread = threadNamedBy(followUp, evidence);
  if (!thread) return "unknown";
  if (areTwoPartners(followUp, thread.first)) return "foreign";
  if (!isSameCaller(followUp, thread.first)) return "unknown";
  const others = thread.turns.filter((turn) => turn !== followUp && turn.sentAt <= followUp.ending.at);
  const overlaps = others.map((turn) => overlap(followUp, turn, evidence));
  const busy = (["busy", "likely-busy"] as const).find((it) => overlaps.includes(it));
  return (
    busy ??
    (![followUp, ...others].some(({ undated }) => undated) &&
    others.every((turn) => overAt(turn, evidence) + THRESHOLDS.lockGraceMs <= followUp.sentAt)
      ? "free"
      : "unsure")
  );
}

/** How long before a follow-up was sent its thread's last answer must have ended. */
export function idleFor(followUp: Exchange, evidence: Evidence): number {
  const before = threadNamedBy(followUp, evidence)?.turns.filter(({ id }) => id < followUp.id) ?? [];
  return (
    followUp.sentAt - Math.max(...before.map((turn) => Math.min(overAt(turn, evidence), followUp.sentAt)))
  );
}

export function mayStillBeLocked(followUp: Exchange, evidence: Evidence): boolean {
  const standing = standingOf(followUp, evidence);
  if (standing === "free") return idleFor(followUp, evidence) <= THRESHOLDS.longestLockMs;
  return ["busy", "likely-busy", "unsure"].includes(standing);
}
