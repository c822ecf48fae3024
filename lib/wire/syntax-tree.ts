// JSON as a syntax tree, for showing it: values keep their spelling, and a key that is given twice keeps both values.

import { type Node, type ParseError, parseTree } from "jsonc-parser";
import { tooDeep } from "./limits.ts";

/** A tree takes many times the memory of its text, so a text with more commas than this is not parsed. */
const MOST_COMMAS = 200_000;

export interface Parsed {
  text: string;
  root?: Node;
  /** Where it stops being JSON. */
  errorAt?: number;
}

export function parsed(text: string): Parsed {
  const isTooLarge = text.length > MOST_COMMAS && text.split(",", MOST_COMMAS).length === MOST_COMMAS;
  if (isTooLarge || tooDeep(text)) return { text };
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  return errors[0] ? { text, errorAt: errors[0].offset } : { text, root };
}
