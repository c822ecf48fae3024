import type { Lane } from "../api/terms.ts";
import type { Impact } from "../reports/finding.ts";
import { type FaultMark, markAt } from "./mark.ts";
import { named, quoted } from "./quote.ts";
import type { Unseen } from "./unseen.ts";

/** The kinds of mistake that a check can see. With the check's id and a path, each names one finding. */
export const MISTAKE_KINDS = [
  // A request got through that must be turned away, or was turned away though it must get through.
  "accepted",
  "rejected",
  // A frame, field, header or piece of text is absent, repeated, out of place, or not due at all.
  "missing",
  "twice",
  "out-of-order",
  "unexpected",
  "undocumented",
  // It is there, and is not what the contract says.
  "wrong-status",
  "wrong-code",
  "wrong-type",
  "wrong-value",
  "malformed",
  "empty",
  "unresolved",
  // It came too early, too late, or only in part.
  "early",
  "late",
  "cut",
  // The server or the client broke down.
  "failed",
  // It did not last, or the run cannot be sure that it is a mistake. Such a breach is always `soft`.
  "transient",
  "suspected",
  // The one mistake of a check that can see no other.
  "wrong",
] as const;
export type MistakeKind = (typeof MISTAKE_KINDS)[number];

/** What a breach may take for granted: that the recording has every request, or that it shows whose key each used. */
export type Premise = "nothing-missing" | "known-key";

export interface Breach {
  /** `wrong` by default. Baselines store it, so it is permanent. */
  mistake?: MistakeKind;
  lane?: Lane;
  tool?: string;
  frame?: number;
  /** Like `expected` and `got`, it takes what comes from an exchange only through `quoted` or `named`. */
  message: string;
  /**
   * The field or header that is wrong, as a JSON Pointer or a name. It is part of the finding's id, so one fault gives
   * the same path under any seed or profile.
   */
  path?: string;
  /** Where in the exchange it can be seen. Without this, a report highlights nothing. */
  mark?: FaultMark;
  expected?: string;
  got?: string;
  /** The end of what a tested client printed on standard error. */
  stderr?: string;
  /** Set when this breach is milder than the worst that its check can find. */
  impact?: Impact;
  /** It only warns in traffic, where this may not hold. */
  assumes?: Premise;
  /** Only a warning, whatever the check's level. */
  soft?: boolean;
  /** The model or its sources may have caused it by chance. It warns, and fails only if it is a habit. `as a habit` never warns. */
  slip?: boolean | "as a habit";
}

/** What a check's test returns. Undefined or an empty list means that the fact held. */
export type Outcome = undefined | string | Breach | Breach[] | Unseen;

export function breachesIn(outcome: Outcome): Breach[] {
  if (typeof outcome === "string") return [{ message: outcome }];
  return outcome === undefined || "unseen" in outcome ? [] : [outcome].flat();
}

export function isSoft({ soft, mistake }: Breach): boolean {
  return soft === true || mistake === "transient" || mistake === "suspected";
}

export function breach(mistake: MistakeKind, message: string, mark?: FaultMark): Breach {
  return { mistake, message, mark };
}

export function inFrame(
  frame: number | undefined,
  mistake: MistakeKind,
  message: string,
  mark?: FaultMark,
): Breach {
  return { frame, mistake, message, mark };
}

/** A JSON Pointer or a header's name, as the subject of a sentence. */
export function placeInWords(path: string): string {
  return path ? `the ${path.startsWith("/") ? "field" : "header"} ${named(path)}` : "the value";
}

/** A breach at a JSON Pointer or a header, whose message begins with that place: "the field /answer is blank". */
export function breachAt(path: string, what: string, mistake?: MistakeKind): Breach {
  return { mistake, path, message: `${placeInWords(path)} ${what}`, mark: markAt(path) };
}

/** The same for a header that must be there, with the value that it has. An empty one is missing. */
export function badHeader(name: string, value: string | undefined, due = ""): Breach {
  const mark = markAt(name, { required: true });
  if (value)
    return {
      mistake: "wrong-value",
      path: name,
      mark,
      message: `the header ${name} is ${quoted(value)}, ${due}`,
    };
  return {
    mistake: "missing",
    path: name,
    mark,
    message: `the header ${name} is ${value === "" ? "empty" : "missing"}`,
  };
}

/** Whether an outcome is exactly one breach. */
export function isBreach(outcome: Outcome): outcome is Breach {
  return typeof outcome === "object" && "message" in outcome;
}

/** The check could not tell from this subject whether the fact holds. */
export function unseen(reason: string): Unseen {
  return { unseen: "no-chance", what: reason };
}

/** The check does not apply here, and would not in another run. */
export function notApplicable(reason: string): Unseen {
  return { unseen: "not-applicable", what: reason };
}
