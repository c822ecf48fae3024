import { capitalized } from "../../basics/text.ts";
import { type Api, type Need, type Profile, VARIABLES } from "../api/terms.ts";

/**
 * Why a check, or one of its cases, was not seen. Code branches on this value, and `inWords` turns it into a sentence.
 * @discriminator unseen
 */
export type Unseen =
  /** An option left it out. Onboarding selects its own checks. */
  | { unseen: "left-out"; by: "api" | "topic" | "only" | "skip" | "keyless" | "onboarding" }
  /** It would be tried with this key, question, option or profile. */
  | {
      unseen: "needs";
      need: Need | "tools" | "earlierThread" | "limitedTools" | "operation" | "history" | Profile;
    }
  /** The client that was tested does not use the API. */
  | { unseen: "api-unused"; api: Api }
  /** The suite did not choose the requests, and none of them showed it. */
  | { unseen: "not-in-traffic" }
  /** It does not apply to this target, key or client, so another run would not show it either. */
  | { unseen: "not-applicable"; what: string }
  /** It was tried, but the responses could not show whether it holds. Another run may. */
  | { unseen: "no-chance"; what: string }
  /** The spec does not say enough to make the request. */
  | { unseen: "unsendable"; what: string }
  | { unseen: "cut-short" }
  /** A failure of that check kept the run from sending, or from getting, what this one needs. */
  | { unseen: "held-up"; check: string }
  | { unseen: "reported-under"; check: string }
  | { unseen: "threw"; error: string };

export type LeftOut = Extract<Unseen, { unseen: "left-out" }>;

export function isLeftOut(why: Unseen | undefined, by: LeftOut["by"]): boolean {
  return why?.unseen === "left-out" && why.by === by;
}

/** A check that was tried and showed nothing is inconclusive. One that could not be tried is skipped. */
export function statusWhen({ unseen }: Unseen): "skip" | "inconclusive" {
  return ["no-chance", "cut-short", "held-up", "reported-under", "threw"].includes(unseen)
    ? "inconclusive"
    : "skip";
}

/** Each thing that a check can need, with what it must be. */
const NEED_NAMES: Record<Extract<Unseen, { unseen: "needs" }>["need"], string> = {
  main: VARIABLES.main,
  otherPartner: `${VARIABLES.otherPartner} (another partner's v3 key)`,
  noAccess: `${VARIABLES.noAccess} (a key not enabled for v3)`,
  noTools: `${VARIABLES.noTools} (a v3 key that lacks a tool; list its tools in --limited-tools)`,
  rateLimited: `${VARIABLES.rateLimited} (a key with a low quota)`,
  refusedQuestion: `${VARIABLES.refusedQuestion} (a question that the server declines)`,
  tools: "--tools (the tools that the main key has)",
  earlierThread: "an earlier run on this target, with this key",
  limitedTools: `--limited-tools (the tools that ${VARIABLES.noTools} has)`,
  operation: "--operation (the id of an operation that is safe to call)",
  history: "an earlier report, in --out or from --previous",
  free: "--profile free",
  smoke: "--profile smoke",
  standard: "--profile standard",
  full: "--profile full",
};

/** The reason, as a sentence. */
export function inWords(why: Unseen): string {
  switch (why.unseen) {
    case "left-out":
      if (why.by === "onboarding") return "Not part of this onboarding.";
      return `Left out by --${why.by}${why.by === "keyless" ? ": a gateway adds the key" : ""}.`;
    case "needs":
      return `Needs ${NEED_NAMES[why.need]}.`;
    case "api-unused":
      return `The client does not use ${why.api}.`;
    case "not-in-traffic":
      return "No recorded exchange could show it.";
    case "cut-short":
      return "The run stopped before it could be tried.";
    case "held-up":
      return `Held up until ${why.check} passes.`;
    case "reported-under":
      return `Its breaches are reported under ${why.check}.`;
    case "threw":
      return `The check threw: ${why.error}`;
    default:
      return `${capitalized(why.what)}.`;
  }
}

/** What the user can do so that it is seen, as a verb and its object. Undefined if no option would help. */
export function remedyFor(why: Unseen): [verb: string, object: string] | undefined {
  if (why.unseen === "needs") {
    const name = NEED_NAMES[why.need];
    return name.startsWith("an earlier") ? ["run", "again"] : [why.need in VARIABLES ? "set" : "give", name];
  }
  if (why.unseen === "not-in-traffic" || isLeftOut(why, "onboarding"))
    return ["have", "the server's team run the whole suite"];
  if (why.unseen === "left-out")
    return ["run", why.by === "keyless" ? "without --keyless" : "with no filter"];
  if (why.unseen === "held-up" || why.unseen === "reported-under") return ["fix", why.check];
  return why.unseen === "cut-short" ? ["let", "the run reach its end"] : undefined;
}
