// A breach keeps what it quotes from an exchange apart from its own words, so that a report can show the sentence and
// still withhold the value. Quotes stand between two of Unicode's noncharacters, so sentences join like any strings.

import type { Json } from "../../basics/json.ts";

/** A value, or the name of a field, header, frame or tool. A name may be a JSON Pointer. */
export type Quote = { value: Json } | { name: string };

const DELIMITERS = /[\uFDD0\uFDD1]/g;
const QUOTE = /\uFDD0([^\uFDD0\uFDD1]*)\uFDD1/g;

function enclosed(quote: Quote): string {
  const escaped = (delimiter: string): string => `\\u${delimiter.charCodeAt(0).toString(16)}`;
  return `\uFDD0${JSON.stringify(quote).replace(DELIMITERS, escaped)}\uFDD1`;
}

/** A value from an exchange, for a sentence. A report gives it as JSON if it is safe, and else its type and length. */
export function quoted(value: Json | undefined): string {
  return value === undefined ? "nothing" : enclosed({ value });
}

/** A name or a JSON Pointer from an exchange, for a sentence. A report gives each step that is not safe as `*`. */
export function named(name: string): string {
  return enclosed({ name });
}

const LONGEST_QUOTE = 60;

/** A quote in full, cut to a length that fits a sentence. */
export function spelt(quote: Quote): string {
  if ("name" in quote) return quote.name;
  const cut = (text: string): string =>
    text.length > LONGEST_QUOTE ? `${text.slice(0, LONGEST_QUOTE)}…` : text;
  return typeof quote.value === "string"
    ? JSON.stringify(cut(quote.value))
    : cut(JSON.stringify(quote.value));
}

/** A sentence as people read it, with each quote as `show` gives it. */
export function worded(sentence: string, show: (quote: Quote) => string = spelt): string {
  return sentence.replace(QUOTE, (_, quote: string) => show(JSON.parse(quote)));
}
