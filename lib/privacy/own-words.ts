// A team's own check returns plain strings, and so does any check that throws. Nothing marks what those quote, so the
// check runs again on safe copies, and only the words that both runs gave are kept. They are safe, and they are true.

import { groupedBy } from "../basics/grouped.ts";
import { messageOf } from "../basics/setup-error.ts";
import { counted } from "../basics/text.ts";
import type { Check, Evidence, Observation } from "../model/checks/check.ts";
import type { Breach } from "../model/checks/outcome.ts";
import { worded } from "../model/checks/quote.ts";
import type { Privacy } from "./privacy.ts";

/** The words with which both sentences begin and end. */
function sharedWords(real: string, safe = ""): string {
  const [words = [], others = []] = [real, safe].map((sentence) => worded(sentence).split(/(?<=\s)/));
  const differsAt = (some: string[], more: string[]): number => some.findIndex((it, at) => it !== more[at]);
  const start = differsAt(words, others);
  if (start < 0) return words.join("");
  const end =
    words.length - Math.max(0, differsAt(words.slice(start).reverse(), others.slice(start).reverse()));
  const length = words.slice(start, end).join("").trimEnd().length;
  const gap = `[${counted(length, "character")} that only --keep-text shows] `;
  return [...words.slice(0, start), gap, ...words.slice(end)].join("").trimEnd();
}

function judgeCopies(check: Check, evidence: Evidence[], privacy: Privacy): Observation[] {
  const judge = check.judgeCopy ?? check.judge;
  return evidence.flatMap((exchanges) => judge(exchanges.map((it) => privacy.copyOf(it))));
}

/** What a check threw, in safe words. */
export function safeError(error: string, check: Check, evidence: Evidence[], privacy: Privacy): string {
  if (privacy.isLifted) return error;
  try {
    judgeCopies(check, evidence, privacy);
    return sharedWords(error);
  } catch (again) {
    return sharedWords(error, messageOf(again));
  }
}

/** Returns a function that gives one of a check's observations in safe words. */
export function inSafeWords(
  check: Check,
  evidence: Evidence[],
  privacy: Privacy,
): (observation: Observation) => Observation {
  if (!check.judgeCopy || privacy.isLifted) return (it) => privacy.observation(it);
  let onCopies: Map<string, Observation[]> | undefined;
  const seenOnCopy = (id: number): Observation[] => {
    try {
      onCopies ??= groupedBy(judgeCopies(check, evidence, privacy), (it) => String(it.subject.exchange.id));
    } catch {
      // It has judged the real exchanges already, so only its words are lost.
      onCopies = new Map();
    }
    return onCopies.get(String(id)) ?? [];
  };
  return (real) => privacy.observation(withSharedWords(real, seenOnCopy(real.subject.exchange.id)));
}

function withSharedWords(
  { subject, breaches, unseen, ...rest }: Observation,
  copies: Observation[],
): Observation {
  const said = copies.flatMap((it) => it.breaches);
  const names = copies.flatMap((it) => [it.subject.tool, it.subject.variant]);
  const reasons = copies.map((it) => (it.unseen && "what" in it.unseen ? it.unseen.what : undefined));
  const ifIn = (known: unknown[], text: string | undefined): string | undefined =>
    known.includes(text) ? text : undefined;
  const reworded = ({ message, expected, got, path, tool, mark, ...breach }: Breach): Breach => {
    const alike = said.filter((it) => it.path === path);
    const safe = alike.find((it) => it.message === message) ?? alike[0] ?? said[0];
    return {
      ...breach,
      ...(alike.length > 0 && { path, mark }),
      tool: ifIn([safe?.tool], tool),
      message: sharedWords(message, safe?.message),
      expected: expected && sharedWords(expected, safe?.expected),
      got: got && sharedWords(got, safe?.got),
    };
  };
  return {
    ...rest,
    subject: { ...subject, tool: ifIn(names, subject.tool), variant: ifIn(names, subject.variant) },
    breaches: breaches.map(reworded),
    unseen:
      unseen && "what" in unseen
        ? { ...unseen, what: sharedWords(unseen.what, ifIn(reasons, unseen.what) ?? reasons.find(Boolean)) }
        : unseen,
  };
}
