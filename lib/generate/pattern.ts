import fc from "fast-check";
import { memoize } from "../basics/memoize.ts";
import type { Schema } from "../contract/schema.ts";
import { regExpOf, violations } from "../contract/validate.ts";

/** An escape, a character class, the opening of a lookaround, or any other character. */
const TOKEN = /\\.|\[(?:\\.|[^\]\\])*\]|\(\?<?[=!]|./gs;

/** fast-check cannot generate from lookarounds or word boundaries. They only narrow a pattern, so they can go. */
function widened(pattern: string): string {
  let depth = 0;
  return pattern.replace(TOKEN, (token) => {
    if (depth === 0 && !token.startsWith("(?")) return /^\\[bB]$/.test(token) ? "" : token;
    if (token.startsWith("(")) depth++;
    if (token === ")") depth--;
    return "";
  });
}

/** Texts that fit a schema with a pattern or a rare format. Its examples stand in where none can be generated. */
export const textsMatching = memoize((schema: Schema): fc.Arbitrary<string> => {
  const { pattern = "", format } = schema;
  const fitting = (texts: unknown[]): string[] =>
    texts.filter((it): it is string => typeof it === "string" && violations(schema, it).length === 0);
  const generated = (size: fc.Size): string[] => {
    try {
      return fc.sample(fc.stringMatching(regExpOf(widened(pattern)), { size }), { seed: 1, numRuns: 200 });
    } catch {
      return []; // It has a backreference.
    }
  };
  const given = [schema["x-sample"], schema.example, schema.default, ...(schema.examples ?? [])];
  const small = fitting([...given, ...generated("small")]);
  const texts = small.length > 0 ? small : fitting(generated("medium"));
  if (texts.length === 0)
    throw new Error(
      `no text could be found that matches ${pattern || `the format ${format}`}. Give it an example`,
    );
  return fc.constantFrom(...texts);
});
