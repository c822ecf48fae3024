// Counts what became of each question. A verdict on a server needs answers with content, whoever asked for them.

import { dig, items } from "../basics/json.ts";
import { counted } from "../basics/text.ts";
import { hasEnding } from "../model/api/apis.ts";
import { PURPOSES } from "../model/api/purposes.ts";
import { APIS, type Api, LANE_NAMES, LANES } from "../model/api/terms.ts";
import type { Fate, Fates } from "../model/reports/report.ts";
import { type Exchange, type Frame, isSuccess } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import { errorCode, laneOf, responseJson, sentJson, stopFrameOf, streamOf } from "../wire/read.ts";
import { repeatsIn, troubleOf } from "../wire/trouble.ts";

/** For each fate: the words that follow its count in a report, and the likely cause of getting no answer. */
const FATES: Record<Fate, [words: string, whose?: string]> = {
  answered: ["answered"],
  declined: ["declined", "the server"],
  empty: ["answered with nothing", "the server"],
  failed: ["failed with a 500 or an error frame", "the server"],
  throttled: ["throttled with a 429", "the server"],
  gateway: ["stopped by a gateway or not delivered", "the network"],
  unfinished: ["cut off or abandoned before the end", "the server or the network"],
  unread: ["with a body that is missing or could not be read", "the recording"],
  "key-refused": ["refused with a 401", "the caller's key"],
  forbidden: ["refused with a 403", "the caller's key or a firewall"],
  rejected: ["rejected with another status", "the caller's request or the server"],
  invalid: ["rejected as invalid", "the caller's request"],
  busy: ["refused with a 409 by a busy thread"],
  expected: ["dropped on purpose or over a limit"],
};

const hasText = (value: unknown): boolean => typeof value === "string" && value.trim() !== "";

function isContent({ type, json }: Frame): boolean {
  return type === "text-delta" ? hasText(json?.delta) : /^tool-(in|out)put-available$/.test(type ?? "");
}

function fateOfSuccess(exchange: Exchange): Fate {
  const { api, ending, unread } = exchange;
  if (unread || ending.kind === "garbled") return "unread";
  const frames = streamOf(exchange)?.frames;
  if (stopFrameOf(exchange)) return "declined";
  if (ending.kind !== "complete") return "unfinished";
  if (frames) {
    if (!hasEnding(api, frames)) return "unfinished";
    return frames.some(isContent) ? "answered" : "empty";
  }
  const body = responseJson(exchange);
  if (body === undefined) return "unread";
  return hasText(dig(body, "answer")) || items(dig(body, "tool_outputs")).length > 0 ? "answered" : "empty";
}

const BY_STATUS: Record<number, Fate> = {
  401: "key-refused",
  403: "forbidden",
  422: "declined",
  429: "throttled",
};

function fateOf(exchange: Exchange): Fate {
  const trouble = troubleOf(exchange);
  if (trouble === "server-error" || trouble === "error-frame") return "failed";
  if (trouble === "gateway" || trouble === "unreachable") return "gateway";
  if (!exchange.response) return exchange.unread ? "unread" : "unfinished";
  return isSuccess(exchange) ? fateOfSuccess(exchange) : (BY_STATUS[exchange.response.status] ?? "rejected");
}

/** Whether an answer with text or a tool's payload was read to its end. */
export function isAnswered(exchange: Exchange): boolean {
  return fateOf(exchange) === "answered";
}

function count(fates: Fates, api: Api, fate: Fate | undefined): void {
  const own = fates[api] ?? {};
  fates[api] = fate ? { ...own, [fate]: (own[fate] ?? 0) + 1 } : own;
}

/** Counts a request that we did not send. Each POST wants an answer, and a reconnect may bring one. */
export function countOverheard(fates: Fates, exchange: Exchange): void {
  const met = fateOf(exchange);
  const isOwed =
    PURPOSES[exchange.intent.purpose].owed === "error" && (met === "rejected" || met === "declined");
  const fate = isOwed ? "invalid" : met;
  const isQuestion = exchange.operation === "chat";
  count(fates, exchange.api, isQuestion || fate === "answered" ? fate : undefined);
}

/** The fates of a run's own questions, each by its last try. */
export function fatesOfRun({ exchanges, scope }: Recording): Fates {
  const fates: Fates = {};
  const saved = scope.carried?.thread;
  for (const exchange of exchanges) {
    const { api, id, intent, ending, response } = exchange;
    if (response?.status === 409 && intent.purpose !== "busy") count(fates, api, "busy");
    else if (PURPOSES[intent.purpose].owed === "answer" && !intent.mistake && !repeatsIn(exchanges).has(id)) {
      const isExpected =
        (intent.step === "drop" && ending.kind === "hung-up") ||
        errorCode(exchange) === "tool_not_enabled" ||
        errorCode(exchange) === "conversation_too_long" ||
        // Nothing promises that a thread of an earlier run is kept.
        (saved && dig(sentJson(exchange), "thread_id") === saved.id && response?.status === 404);
      count(fates, api, isExpected ? "expected" : fateOf(exchange));
    }
  }
  return fates;
}

/** Where a server failed every question for a stream, or for JSON. The run has then seen only half of that API. */
export function failedLanes({ exchanges, traffic }: Recording): string[] {
  const questions = traffic ? [] : exchanges.filter(({ intent }) => intent.purpose === "question");
  return APIS.flatMap((api) =>
    LANES.flatMap((lane) => {
      const fates = questions.filter((it) => it.api === api && laneOf(it) === lane).map(fateOf);
      return fates.includes("failed") && !fates.includes("answered")
        ? `No ${LANE_NAMES[lane]} ${api} answer with content was read: those questions ${FATES.failed[0]}.`
        : [];
    }),
  );
}

function listed(own: Fates[Api] = {}): [Fate, number][] {
  return (Object.keys(FATES) as Fate[]).flatMap((fate) => (own[fate] ? [[fate, own[fate]]] : []));
}

/** "v3: 17 answered, 1 declined; v2: 4 answered". */
export function describeFates(fates: Fates = {}): string {
  return APIS.flatMap((api) => {
    const counts = listed(fates[api]).map(([fate, times]) => `${times} ${FATES[fate][0]}`);
    return counts.length > 0 ? `${api}: ${counts.join(", ")}` : [];
  }).join("; ");
}

/** Why an API has too few answers for a verdict: none had content, or most questions got none. */
export function shortfallOf(api: Api, own: Fates[Api]): string | undefined {
  if (!own) return undefined;
  const { answered = 0 } = own;
  const instead = listed(own).filter(([fate]) => FATES[fate][1]);
  // An invalid request should not have been answered, so it is named, and is not counted as missed.
  const missed = instead.reduce((sum, [fate, times]) => sum + (fate === "invalid" ? 0 : times), 0);
  if (answered > 0 && answered >= missed) return undefined;
  const lead =
    answered === 0
      ? `No ${api} answer with content was read.`
      : `Only ${answered} of ${counted(answered + missed, `${api} question`)} got an answer with content.`;
  const parts = instead.map(([fate, times]) => `${times} ${FATES[fate][0]} (caused by ${FATES[fate][1]})`);
  return parts.length > 0 ? `${lead} What came instead on ${api}: ${parts.join("; ")}.` : lead;
}
