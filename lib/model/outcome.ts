import type { Impact } from "./report.ts";
import type { Lane } from "./terms.ts";
import type { Unseen } from "./unseen.ts";

export interface Breach {
  lane?: Lane;
  tool?: string;
  frame?: number;
  message: string;
  path?: string;
  expected?: string;
  got?: string;
  /** When this breach is milder than the worst that its check can find. */
  impact?: Impact;
  /** Only a warning, whatever the check's level. */
  soft?: boolean;
  /** The model or the papers may be the cause, so it warns, and fails only as a habit. */
  slip?: boolean;
}

/** Nothing, or no breaches, means that the fact held. */
export type Outcome = undefined | string | Breach | Breach[] | Unseen;

/** A breach whose message begins with its place: "/answer is missing". */
export function breachAt(path: string, what: string): Breach {
  return { path, message: `${path} ${what}` };
}

/** Whether an outcome is exactly one breach. */
export function isBreach(outcome: Outcome): outcome is Breach {
  return typeof outcome === "object" && "message" in outcome;
}

/** The subject gave no chance to see the fact. */
export function unseen(reason: string): Unseen {
  return { unseen: "no-chance", what: reason };
}

/** The fact does not arise here, and would not in another run. */
export function notApplicable(reason: string): Unseen {
  return { unseen: "not-applicable", what: reason };
}
