import type { Json } from "../../basics/json.ts";
import type { Api } from "../../model/api/terms.ts";
import { CANNED_TOOLS, type CannedTool } from "../content/v3.ts";
import { isValidBody } from "./validate.ts";

/** The gates that a request must pass, in their usual order. The first that rejects it gives the reply. */
const GATES = ["key", "quota", "body", "access", "tools", "length", "thread", "busy", "full"] as const;
export type Gate = (typeof GATES)[number];

export interface Settings {
  /** How long an answer takes. With 0 no timer is set. */
  answerMs: number;
  /** How much of that passes before the first text. By default, all frames are evenly spaced. */
  firstTextMs?: number;
  /** How many deltas an answer's text is cut into. */
  deltas: number;
  /** The longest question, in characters. */
  questionLimit: Record<Api, number>;
  /** The turns that fill a v3 thread. */
  maxTurns: number;
  /** The allowance of a limited account. */
  quota: { requests: number; windowMs: number };
  /** How long a thread stays locked after its answer's end. */
  lockLingerMs: number;
  /** Whether threads and runs are hidden from other partners. */
  isolateThreads: boolean;
  /** Whether resuming a finished answer replays it, or gets 204. */
  replayFinished: Record<Api, boolean>;
  isValidBody(api: Api, body: Json | undefined): boolean;
  /** v3's tools, by id. */
  tools: Record<string, CannedTool>;
  /** A gate that is left out lets everything through. */
  gates: readonly Gate[];
}

export const DEFAULT_SETTINGS: Settings = {
  answerMs: 300,
  deltas: 11,
  questionLimit: { v3: 100_000, v2: 200_000 },
  maxTurns: 8,
  quota: { requests: 5, windowMs: 10_000 },
  lockLingerMs: 0,
  isolateThreads: true,
  replayFinished: { v3: false, v2: true },
  isValidBody: (api, body) => isValidBody[api](body),
  tools: CANNED_TOOLS,
  gates: GATES,
};
