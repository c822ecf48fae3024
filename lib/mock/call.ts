import type { Json } from "../basics/json.ts";
import type { Api, KeyRole, Lane } from "../model/api/terms.ts";
import type { MockAnswer } from "./content/answer.ts";
import type { MockReply, Wire } from "./render/reply.ts";

/** `other` is any method or path that the API does not have, a CORS preflight included. */
export type Route = "chat" | "resume" | "other";

/** One request as it arrived, before any edit, and what the mock did with it. */
export interface Call {
  /** How many requests came before this one. */
  index: number;
  /** A UUID of its own. */
  id: string;
  /** When it arrived, by the mock's clock. */
  time: number;
  method: string;
  path: string;
  /** What follows the path, from its `?`. */
  query?: string;
  /** Undefined for a path under neither API. */
  api: Api | undefined;
  route: Route;
  /** The lane that the request asked for. */
  lane: Lane;
  /** By lower-case name. */
  headers: Record<string, string>;
  /** The `x-api-key` header. */
  key: string | undefined;
  /** Undefined for a missing or unknown key. */
  role: KeyRole | undefined;
  rawBody: string;
  /** Undefined when the body is not JSON. */
  body: Json | undefined;
  /** Whether this is a v3 question that names a thread, known or not. */
  followUp: boolean;
  /** The thread id or run id in a resume route's path. */
  resumeId?: string;
  /** The answer given or replayed, from the `answer` hook on. */
  answer?: MockAnswer;
  /** The reply, from the `reply` hook on. */
  reply?: MockReply;
  /** The bytes to send, once every hook has run. */
  wire?: Wire;
}
