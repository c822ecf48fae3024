// The order of a stream's frames, as the overlay's `x-order` gives it.

import type { Json } from "../basics/json.ts";
import type { Level } from "../model/reports/report.ts";
import type { Schema } from "./schema.ts";
import { violations } from "./validate.ts";

/** A frame that every stream has, unless the stream reports a failure. */
export interface RequiredFrame {
  type: string;
  place?: "first" | "last";
  /** Globs of the types that may come before it though it is first, or after it though it is last. */
  except?: string[];
  once?: boolean;
  /** The types that may not follow it. */
  ends?: string[];
  /** A stream that reports a failure owes it too, and so does a reconnect that reaches the answer's end. */
  always?: boolean;
  /** Its absence only warns in a stream that declines its question. */
  unlessStopped?: boolean;
}

/** Frames that belong together because they have the same value in the field `key`. */
export interface FramePart {
  key: string;
  /** A frame without the key belongs to any open part. */
  keyOptional?: boolean;
  /** Any of these opens the part, and only then may those that are `inside` come. */
  open: string[];
  inside: string[];
  /** It must close the part before the stream ends, and before a frame of the type `within` comes. */
  close?: string;
  within?: string;
  /** It takes back every open part, but for one of an earlier step that `outlastsStep`. */
  undoneBy?: string;
  outlastsStep?: boolean;
}

/** What one check holds a stream to. */
export interface OrderRule {
  level: Level;
  statement: string;
  frame?: RequiredFrame;
  parts?: FramePart[];
}

/** Each rule, by the last word of its check's id. */
export type Grammar = Record<string, OrderRule>;

const [WORD, FLAG]: [Schema, Schema] = [{ type: "string" }, { type: "boolean" }];
const WORDS: Schema = { type: "array", items: WORD };

function closed(required: string[], properties: Record<string, Schema>): Schema {
  return { type: "object", required, properties, additionalProperties: false };
}

const GRAMMAR: Schema = {
  type: "object",
  additionalProperties: closed(["level", "statement"], {
    level: { enum: ["MUST", "SHOULD"] },
    statement: WORD,
    frame: closed(["type"], {
      type: WORD,
      place: { enum: ["first", "last"] },
      except: WORDS,
      once: FLAG,
      ends: WORDS,
      always: FLAG,
      unlessStopped: FLAG,
    }),
    parts: {
      type: "array",
      items: closed(["key", "open", "inside"], {
        key: WORD,
        keyOptional: FLAG,
        open: WORDS,
        inside: WORDS,
        close: WORD,
        within: WORD,
        undoneBy: WORD,
        outlastsStep: FLAG,
      }),
    },
  }),
};

/** Throws when a user's overlay has made the table invalid. */
export function readGrammar(table: Json | undefined): Grammar {
  const [problem] = violations(GRAMMAR, table);
  if (problem) throw new Error(`x-order${problem.path} ${problem.message}`);
  return table as unknown as Grammar;
}
