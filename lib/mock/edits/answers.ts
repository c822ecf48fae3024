// Edits to what the model says, before either lane renders it.

import { isObject, type Json, type JsonObject } from "../../basics/json.ts";
import type { Call } from "../call.ts";
import type { MockAnswer, Prompt } from "../content/answer.ts";
import type { Edit, History } from "./edit.ts";

/** Replaces parts of each answer that is not a refusal. */
export function editAnswer(
  change: (answer: MockAnswer, call: Call, history: History) => Partial<MockAnswer>,
): Edit {
  return {
    answer: (answer, call, history) =>
      answer.refusal ? answer : { ...answer, ...change(answer, call, history) },
  };
}

export function mapReferences(change: (reference: JsonObject) => JsonObject): Edit {
  return editAnswer((answer) => ({ references: answer.references.map(change) }));
}

export function editPayload(tool: string, change: (payload: JsonObject) => Json): Edit {
  return editAnswer((answer) => ({
    toolCalls: answer.toolCalls.map((call) =>
      call.tool === tool && isObject(call.payload) ? { ...call, payload: change(call.payload) } : call,
    ),
  }));
}

/** The same as the three above, with fixed values. */
export const setAnswer = (fields: Partial<MockAnswer>): Edit => editAnswer(() => fields);
export const setInReferences = (fields: JsonObject): Edit => mapReferences((it) => ({ ...it, ...fields }));
export const setInPayload = (tool: string, fields: JsonObject): Edit =>
  editPayload(tool, (it) => ({ ...it, ...fields }));

/** Rewrites each answer's text. */
export function editAnswerText(change: (text: string) => string): Edit {
  return editAnswer(({ text }) => ({ text: change(text) }));
}

/** Changes what the model is given. */
export function editPrompt(change: (prompt: Prompt, call: Call, history: History) => Partial<Prompt>): Edit {
  return { prompt: (prompt, call, history) => ({ ...prompt, ...change(prompt, call, history) }) };
}

export const setPrompt = (fields: Partial<Prompt>): Edit => editPrompt(() => fields);
