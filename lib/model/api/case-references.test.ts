import fc from "fast-check";
import { expect, test } from "vitest";
import { caseReference, caseReferencesIn } from "./case-references.ts";

test("a case reference is found however its prefix is styled, and not once a character is changed", () => {
  const property = fc.property(fc.integer(), (seed) => {
    const word = caseReference(seed);
    expect(caseReferencesIn(`**${word.replace("-", "\u2011")}**, ${word}`)).toEqual([word]);
    expect(caseReferencesIn(word.replace(/(?<=-)./, (it) => (it === "B" ? "C" : "B")))).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
