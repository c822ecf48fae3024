/** @format date-time */
export type IsoTime = string;

export const APIS = ["v3", "v2"] as const;
export type Api = (typeof APIS)[number];

/** How an answer is delivered: as SSE frames, or as one JSON body (`stream: false`). */
export const LANES = ["streamed", "json"] as const;
export type Lane = (typeof LANES)[number];
export const LANE_NAMES: Record<Lane, string> = { streamed: "streamed", json: "JSON" };

/**
 * From cheapest to most expensive. `smoke` has its own selection of requests. `standard` includes `free`, and `full`
 * includes `standard`.
 */
export const PROFILES = ["free", "smoke", "standard", "full"] as const;
export type Profile = (typeof PROFILES)[number];

/** The keys that a run may hold, by role, and the variable that each comes from. */
export const KEY_VARIABLES = {
  main: "VERA_API_KEY",
  otherPartner: "VERA_API_KEY_OTHER_PARTNER",
  noAccess: "VERA_API_KEY_NO_ACCESS",
  noTools: "VERA_API_KEY_NO_TOOLS",
  rateLimited: "VERA_API_KEY_RATE_LIMITED",
} as const;
export type KeyRole = keyof typeof KEY_VARIABLES;
export type Keys = Partial<Record<KeyRole, string>>;

export const REFUSED_QUESTION_VARIABLE = "VERA_REFUSED_QUESTION";

/** What some probes need before they can be sent: keys by role, and a question that the target declines. */
export type Credentials = Keys & { refusedQuestion?: string };
export type Need = keyof Credentials;

export const VARIABLES: Record<Need, string> = {
  ...KEY_VARIABLES,
  refusedQuestion: REFUSED_QUESTION_VARIABLE,
};
export const NEEDS = Object.keys(VARIABLES) as Need[];
