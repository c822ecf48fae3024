// Keeps private text out of findings on traffic. A check decides on the real exchange, but its messages are thrown
// away. The stored messages come from running it again on the blanked copy, so they are safe whatever the check quotes.

import type { Check, Observation } from "../../model/checks/check.ts";
import type { Breach } from "../../model/checks/outcome.ts";

/**
 * `raw` with safe words. `blanked` is what the same check saw in the blanked copy of the exchange, and `kept` has the
 * names and values that stayed in that copy.
 */
export function reworded(
  check: Check,
  raw: Observation,
  blanked: Observation[],
  kept: Set<string>,
): Observation {
  const worded = blanked.flatMap(({ subject, breaches }) =>
    breaches.map((it) => ({ ...it, frame: it.frame ?? subject.frame })),
  );
  const known = new Set([
    ...blanked.flatMap(({ subject }) => [subject.variant, subject.tool]),
    ...worded.flatMap(({ path, tool }) => [path, tool]),
  ]);
  const safe = (place: string | undefined): string | undefined =>
    known.has(place) ? place : starred(place, kept);
  // A team's own check may remember an exchange that it saw before.
  const candidates = check.id.startsWith("own.") ? [] : worded;

  const breaches = raw.breaches.map(({ lane, frame, impact, soft, slip, ...unsafe }): Breach => {
    const path = safe(unsafe.path);
    const at = candidates.findIndex(
      (it) =>
        it.frame === (frame ?? raw.subject.frame) &&
        (known.has(unsafe.path) ? it.path : starred(it.path, kept)) === path &&
        isTrue(it, unsafe),
    );
    const [same] = at < 0 ? [] : candidates.splice(at, 1);
    const unknown = `the check is breached${path && path !== "*" ? ` at ${path}` : ""}; the details may be private, so only --keep-text shows them`;
    const { message = unknown, expected, got } = same ?? {};
    // Marks on raw text are dropped, since the blanked copy has only placeholders there.
    const mark = ["status", "header", "json", "ending"].includes(same?.mark?.in ?? "")
      ? same?.mark
      : undefined;
    return { lane, frame, impact, soft, slip, path, mark, tool: safe(unsafe.tool), message, expected, got };
  });
  const { subject, unseen } = raw;
  const isKnown = (what: string): boolean =>
    blanked.some((it) => it.unseen && "what" in it.unseen && it.unseen.what === what);
  return {
    ...raw,
    subject: { ...subject, tool: safe(subject.tool), variant: safe(subject.variant) },
    breaches,
    unseen:
      unseen && "what" in unseen && !isKnown(unseen.what)
        ? { ...unseen, what: "the traffic gave no chance to see it" }
        : unseen,
  };
}

const PLACEHOLDER = /\[\d+ characters? #[\da-f]{6}\]/;

/**
 * Blanking can change what a check finds, such as a length. So a blanked message is used only if it matches the real
 * one everywhere but at its placeholders.
 */
function isTrue(blanked: Breach, raw: Breach): boolean {
  return (["message", "expected", "got"] as const).every((part) => {
    const [first = "", ...rest] = (blanked[part] ?? "").split(PLACEHOLDER);
    const [real, last] = [raw[part] ?? "", rest.pop()];
    if (last === undefined) return real === first;
    return real.startsWith(first) && real.endsWith(last) && rest.every((piece) => real.includes(piece));
  });
}

/** A place is some words and then a JSON Pointer: "400 /metadata/a". Each word or step that was blanked becomes `*`. */
function starred(place: string | undefined, kept: Set<string>): string | undefined {
  if (place === undefined) return undefined;
  const [lead = "", ...steps] = place.split("/");
  const shown = (word: string): string => (word === "" || kept.has(word) ? word : "*");
  return [
    lead
      .split(" ")
      .map(shown)
      .join(" ")
      .replace(/\*( \*)+/g, "*"),
    ...steps.map(shown),
  ].join("/");
}
