// Cuts plain text down to the passages that a finding is about.

import type { CaseReference } from "../../model/checks/mark.ts";
import type { ExcerptLine } from "../../model/reports/finding.ts";

/** Characters shown on each side of a fault in plain text. */
export const CONTEXT = 120;

/** A marked piece of a text, with what stands around it. */
export function around(text: string, at: number, length: number): ExcerptLine {
  const [from, end] = [Math.max(0, at - CONTEXT), at + length];
  return {
    before: (from > 0 ? "…" : "") + text.slice(from, at),
    text: text.slice(at, end) || "(it ends here)",
    after: text.slice(end, end + CONTEXT) + (end + CONTEXT < text.length ? "…" : ""),
    marked: true,
  };
}

/** An answer's text, with a line for each case reference in it. Those that it lacks come last. */
export function referenceLines(text: string, references: CaseReference[]): ExcerptLine[] {
  const placed = references.map(({ word, from, wrong }) => {
    // A model may restyle the prefix.
    const spelt = text.includes(word) ? word : word.replace("REF-", "");
    return {
      word,
      at: text.indexOf(spelt),
      length: spelt.length,
      note: `from ${from}`,
      marked: wrong || undefined,
    };
  });
  const quoted = placed.filter(({ at }) => at >= 0).sort((a, b) => a.at - b.at);
  let shown = 0;
  const lines = quoted.map(({ at, length, note, marked }, index) => {
    const next = quoted[index + 1]?.at ?? text.length;
    const line = around(text.slice(shown, next), at - shown, length);
    shown = Math.min(next, at + length + CONTEXT);
    return { ...line, marked, note };
  });
  return [
    ...(quoted.length === 0 && text ? [{ text: text.slice(0, CONTEXT), after: "…" }] : []),
    ...lines,
    ...placed
      .filter(({ at }) => at < 0)
      .map(({ word, note, marked }) => ({ text: `(no ${word} here)`, marked, note })),
  ];
}
