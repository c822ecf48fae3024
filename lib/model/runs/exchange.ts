import type { Integer, Json, JsonObject, Path } from "../../basics/json.ts";
import type { ProbeId, StepKind } from "../api/ids.ts";
import type { Purpose } from "../api/purposes.ts";
import type { Api, KeyRole } from "../api/terms.ts";

/** Whose key a request carries. `wrong` is made up. `longer`, `shorter` and `recased` are near misses of the main key. */
export type KeyChoice = KeyRole | "none" | "empty" | "wrong" | "longer" | "shorter" | "recased";

/**
 * Milliseconds since the run began.
 * @minimum 0
 * @maximum 1e12
 */
export type RunTime = number;

export type Rule = "type" | "required" | "value" | "unknown-field";

/** One wrong thing in a body. */
export interface Mistake {
  rule: Rule;
  path: Path;
  /** The wrong value. Absent for `required`. */
  value?: Json;
  /** Its name or value was drawn at random, so it means nothing on another run. */
  random?: boolean;
}

/** The `caller` of traffic whose key was taken out, or is added further on. */
export const UNKNOWN_CALLER = "unknown";

/** What a request was meant to test, which its bytes do not show. It is stored in exchanges.har. */
export interface Intent {
  /** The kind of case. Checks pick their exchanges by it. */
  purpose: Purpose;
  /** The case, in words. Baselines and the history store it, so it must not change. */
  label: string;
  key: KeyChoice;
  /** For traffic that we did not send: a stand-in for the key, which is the same for every request with that key. */
  caller?: string;
  /** The `thread_id` names no thread, so a valid body gets a free 404. */
  noSuchThread?: boolean;
  /** The one thing wrong with the body. */
  mistake?: Omit<Mistake, "value">;
  /** The request's twin: the same body without the mistake. */
  twin?: string;
  /** It is a smaller version of a request that failed. */
  shrunk?: boolean;
  /** The tool that the question invites. */
  tool?: string;
  /** The conversation that it is part of, and the kind of step that it is there. */
  walk?: string;
  step?: StepKind;
  /** The question asks for every case reference of its conversation. */
  recalls?: boolean;
}

export interface RecordedRequest {
  method: string;
  url: string;
  /** Names in lower case; secrets are masked. */
  headers: Record<string, string>;
  body?: string;
}

/** One read from the network: when it came, and the body's length after it. */
export interface Chunk {
  at: number;
  end: number;
}

export interface RecordedResponse {
  status: number;
  /** Names in lower case; repeated headers are joined with commas. */
  headers: Record<string, string>;
  at: number;
  /** Decompressed and masked. */
  body: Buffer;
  chunks: Chunk[];
}

export const DONE = "[DONE]";

export interface Frame {
  /** From 1. */
  number: number;
  /** When its closing blank line arrived. */
  at: number;
  data: string;
  /** Set when the data is one JSON object. */
  json?: JsonObject;
  /** The object's `type` when that is a string, or `[DONE]`. */
  type?: string;
}

export interface Ending {
  /**
   * - `complete`: the body ended, or its terminal frame came.
   * - `cut`: the connection broke.
   * - `garbled`: the body does not decompress.
   * - `hung-up`: the suite had seen enough, or the run was stopped.
   * - `limit`: one of the suite's limits was passed.
   * - `unreachable`: there was no connection to the target.
   */
  kind: "complete" | "cut" | "garbled" | "hung-up" | "limit" | "unreachable";
  at: RunTime;
  detail?: string;
}

/** One of the spec's other operations, such as "GET /api/chat/v2/quotas". */
export type RouteName = `${string} /${string}`;

/**
 * What a request asks of an API: an answer, a reconnect to one, a CORS preflight, or another operation of the spec.
 * `other` is a method that the route does not have.
 */
export type OperationName = "chat" | "resume" | "preflight" | "other" | RouteName;

/** One request and what came of it. */
export interface Exchange {
  id: Integer;
  api: Api;
  operation: OperationName;
  /** The probe that sent it, if one did. */
  probe?: ProbeId;
  /** Which step of a walk it belongs to, or which of a probe's fixed requests it is, from 1. */
  place?: Integer;
  intent: Intent;
  request: RecordedRequest;
  sentAt: RunTime;
  response?: RecordedResponse;
  ending: Ending;
  /** The id of the exchange that this one retries, after a 429 or another transient error. */
  retryOf?: Integer;
  /** A firewall or gateway answered in place of the API. This is worked out when judging, and is not stored. */
  blocked?: boolean;
  /** It is from a proxy or a file, which may hold only some of the requests that were made. */
  sampled?: boolean;
  /** Only the body is real: it was saved without its request, headers or times. */
  bodyOnly?: boolean;
  /** The body was saved without the times at which its parts arrived. */
  untimed?: boolean;
  /** Its file does not say when it was sent, so only its place in the order is known. */
  undated?: boolean;
  /** The response's body could not be read: it was not saved, was too large, or had an unsupported content coding. */
  unread?: boolean;
}

export function mediaType(headers: Record<string, string>): string {
  return (headers["content-type"] ?? "").replace(/;.*/s, "").trim().toLowerCase();
}

export function isToRoute({ operation }: Exchange): boolean {
  return operation.includes(" /");
}

/** Any method but GET may cost money or destroy data. */
export function isPaidRoute(exchange: Exchange): boolean {
  return isToRoute(exchange) && exchange.request.method !== "GET";
}

export function isChunked({ headers }: Pick<RecordedRequest, "headers">): boolean {
  return headers["transfer-encoding"] === "chunked";
}

export function isSuccess(exchange: Exchange): boolean {
  const status = exchange.response?.status ?? 0;
  return status >= 200 && status < 300;
}

/** Every 2xx to a POST is taken to have cost a model call, as is a question that we dropped before any response. */
export function isPaid(exchange: Exchange): boolean {
  const dropped = exchange.intent.step === "drop" && exchange.ending.kind === "hung-up";
  return exchange.operation === "chat" && (isSuccess(exchange) || dropped);
}

/** Whether it is a paid answer that was read. A 2xx that the suite hung up on may be only a proxy's page. */
export function holdsAnswer(exchange: Exchange): boolean {
  return isPaid(exchange) && exchange.ending.kind !== "hung-up";
}

/** Whether a response is read as SSE. A stream under the wrong media type is still read, so that it is one fault. */
export function isStream(
  { status, headers }: Pick<RecordedResponse, "status" | "headers">,
  head: Buffer,
): boolean {
  if (status < 200 || status >= 300) return false;
  const start = head.toString("utf8", 0, 64).trimStart();
  if (start.startsWith("data:")) return true;
  // A stream whose first frame lacks its prefix begins as JSON does, but no JSON has a line that begins another frame.
  return mediaType(headers) === "text/event-stream"
    ? !start.startsWith("{") || head.includes("\ndata:") || head.includes("}\n\n{")
    : /^(:|id:|retry:|event:)/.test(start);
}

export function describeEnding({ kind, detail }: Ending): string {
  const words = {
    complete: "complete",
    cut: "the connection was cut",
    garbled: "the body does not decompress",
    "hung-up": "it was not read to its end",
    limit: "the suite's limit was reached",
    unreachable: "the target could not be reached",
  }[kind];
  return detail ? `${words}: ${detail}` : words;
}
