import type { Json, Path } from "../../basics/json.ts";
import { DONE, type Frame } from "../runs/exchange.ts";
import type { Api } from "./terms.ts";

/** What differs between v2 and v3. Shared code reads these fields, and does not compare an API's name. */
export interface Descriptor {
  path: string;
  /** Follow-ups name a thread. Without threads, they bring the earlier turns as `context`. */
  threads: boolean;
  /** A key is enabled for the API, and for each of its tools. */
  entitlements: boolean;
  /** Errors and answers echo the request's `metadata`. */
  echoes: boolean;
  /** The documents promise that no response has a CORS header. */
  noCors: boolean;
  /** Streams follow the AI SDK's protocol, whose frame types are a closed list. */
  sdkStream: boolean;
  /** The type of a stream's last frame, at which reading stops. */
  terminal: string;
  /**
   * The frame that declines a question. With `hasCode` it carries an error code, and also reports an over-long
   * question. `finishStatus` is the status that the finish frame after it must have.
   */
  stop: { name: string; hasCode: boolean; finishStatus?: string; is(frame: Frame): boolean };
  /** How to reconnect: the route, and where to find its id (a header, a frame's field, or the JSON answer). */
  resume: { path(id: string): string; header: string; idIn(frame: Frame): Json | undefined; inBody: Path };
  /** The documents say that the id in a JSON answer can be reconnected to, so a 404 for it is wrong. */
  resumesJson: boolean;
  /** The sections of Vera's documents on keys, errors and refusals. */
  sources: Record<"keys" | "errors" | "refusal", string>;
}

const GUIDE_ON_ERRORS = 'Agentic tools, "Errors"';

export const API: Record<Api, Descriptor> = {
  v3: {
    path: "/api/chat/v3",
    threads: true,
    entitlements: true,
    echoes: false,
    noCors: true,
    sdkStream: true,
    terminal: DONE,
    stop: {
      name: "a stop call",
      hasCode: false,
      is: ({ type, json }) => type === "tool-input-available" && json?.toolName === "stop",
    },
    resume: {
      path: (id) => `/api/chat/v3/threads/${id}/stream`,
      header: "x-thread-id",
      idIn: () => undefined,
      inBody: ["thread_id"],
    },
    resumesJson: false,
    sources: { keys: GUIDE_ON_ERRORS, errors: GUIDE_ON_ERRORS, refusal: GUIDE_ON_ERRORS },
  },
  v2: {
    path: "/api/chat/v2",
    threads: false,
    entitlements: false,
    echoes: true,
    noCors: false,
    sdkStream: false,
    terminal: "finish",
    stop: {
      name: "data-stop content_policy_stop",
      hasCode: true,
      finishStatus: "complete",
      is: ({ type }) => type === "data-stop",
    },
    resume: {
      path: (id) => `/api/chat/v2/stream/${id}`,
      header: "x-workflow-run-id",
      idIn: ({ type, json }) => (type === "workflow-run-id" ? json?.workflowRunId : undefined),
      inBody: ["vendor_metadata", "workflow_run_id"],
    },
    resumesJson: true,
    sources: {
      keys: "v2 reference, response 401",
      errors: "v2 reference, responses",
      refusal: "v2 reference, response 422 and event data-stop",
    },
  },
};

export function isTerminal(api: Api, frame: Frame): boolean {
  return frame.type === API[api].terminal;
}

/** Whether a stream's answer reached its end: it has a finish, or the API's last frame. */
export function hasEnding(api: Api, frames: Frame[]): boolean {
  return frames.some((frame) => frame.type === "finish" || isTerminal(api, frame));
}
