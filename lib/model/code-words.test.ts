import fc from "fast-check";
import { expect, test } from "vitest";
import { codeWord, codeWordsIn } from "./code-words.ts";

test("a code word is found however its prefix is styled, and not once a character is changed", () => {
  const property = fc.property(fc.integer(), (seed) => {
    const word = codeWord(seed);
    expect(codeWordsIn(`**${word.replace("-", "\u2011")}**, ${word}`)).toEqual([word]);
    expect(codeWordsIn(word.replace(/(?<=-)./, (it) => (it === "B" ? "C" : "B")))).toEqual([]);
  });
  fc.assert(property, { seed: 1 });
});
