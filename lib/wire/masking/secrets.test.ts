import fc from "fast-check";
import { expect, test } from "vitest";
import { Secrets } from "./secrets.ts";

const KEY = 'vk+Zm9v/YmFy"&%41\\c2VjcmV0==';
const secrets = new Secrets([KEY]);
const RUNS = { seed: 1, numRuns: 300 };
const hex = (character, digits) => character.charCodeAt(0).toString(16).padStart(digits, "0");

/** A JSON string in which the characters that `choices` picks are \u escapes, in either case. */
const spelt = (text, choices) => {
  const spell = (it, at) =>
    [JSON.stringify(it).slice(1, -1), `\\u${hex(it, 4)}`, `\\u${hex(it, 4).toUpperCase()}`][
      choices[at % choices.length]
    ];
  return `"${[...text].map(spell).join("")}"`;
};
const choices = fc.array(fc.nat(2), { minLength: 1, maxLength: 30 });

test("a key is masked however JSON spells it and deltas divide it, and all else is kept", () => {
  const cuts = fc.array(fc.nat(KEY.length + 8), { maxLength: 8 });
  fc.assert(
    fc.property(choices, cuts, fc.constantFrom("delta", "inputTextDelta"), (picks, at, field) => {
      const text = `Use\n${KEY} now`;
      const starts = [0, ...at.sort((a, b) => a - b)];
      const frames = starts.map(
        (start, n) => `data: {"id":"a", "${field}": ${spelt(text.slice(start, starts[n + 1]), picks)}}\n\n`,
      );
      const masked = secrets.text(frames.join(""));
      const read = masked
        .trim()
        .split("\n\n")
        .map((frame) => JSON.parse(frame.slice(6))[field]);
      expect(read.join("")).toMatch(/^Use\n\*+ now$/);
      expect(masked).toHaveLength(frames.join("").length);
    }),
    RUNS,
  );
});

test("a key is masked in JSON inside JSON", () => {
  fc.assert(
    fc.property(choices, choices, (inner, outer) => {
      expect(JSON.parse(JSON.parse(secrets.text(spelt(spelt(`a ${KEY}.`, inner), outer))))).toMatch(
        /^a \*+\.$/,
      );
    }),
    RUNS,
  );
});

test.for([
  encodeURIComponent(KEY),
  encodeURIComponent(encodeURIComponent(KEY)),
  encodeURIComponent(JSON.stringify(KEY).slice(1, -1)),
  KEY.replace("&", "&amp;").replace('"', "&quot;").replace("+", "&#43;").replace("/", "&#x2F;"),
  Buffer.from(KEY).toString("base64").replaceAll("=", ""),
])("%s is masked", (form) => {
  expect(secrets.text(`<${form}>`)).toBe(`<${"*".repeat(form.length)}>`);
});

test("text without a key is left as it is", () => {
  const piece = fc.constantFrom("\\", "\\u00", "2b", "%", "&#", "x", ";", '"delta":"', '"', "vk+", "é");
  fc.assert(
    fc.property(
      fc.array(piece, { maxLength: 40 }),
      (pieces) => secrets.text(pieces.join("")) === pieces.join(""),
    ),
    RUNS,
  );
});

test.for(["", "u", "u:"])("a key is masked inside a longer text in Base64, after %j", (before) => {
  const key = "sk+Live/AbC123=xyz_987654321";
  const encoded = Buffer.from(`${before}${key}; more`).toString("base64");
  expect(new Secrets([key]).text(encoded)).toMatch(/^[^*]{0,3}\*{36,38}[^*]+$/);
});
