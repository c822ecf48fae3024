// The mock's request validation. It is written separately from spec/, so that a bug in the suite's validators is not
// repeated in the mock.
import { isObject, type Json } from "../../basics/json.ts";
import type { Api } from "../../model/api/terms.ts";
import { TOOL_IDS } from "./accounts.ts";

type Rule = (value: Json | undefined) => boolean;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;

const string: Rule = (value) => typeof value === "string";
const boolean: Rule = (value) => typeof value === "boolean";
const question: Rule = (value) => typeof value === "string" && value !== "";

function optional(rule: Rule): Rule {
  return (value) => value === undefined || rule(value);
}

function matching(pattern: RegExp): Rule {
  return (value) => typeof value === "string" && pattern.test(value);
}

function oneOf(choices: readonly string[]): Rule {
  return (value) => typeof value === "string" && choices.includes(value);
}

function listOf(rule: Rule): Rule {
  return (value) => Array.isArray(value) && value.every(rule);
}

function object(fields: Record<string, Rule>): Rule {
  return (value) => isObject(value) && Object.entries(fields).every(([name, rule]) => rule(value[name]));
}

function closedObject(fields: Record<string, Rule>): Rule {
  const known = object(fields);
  return (value) =>
    isObject(value) &&
    known(value) &&
    Object.keys(value).every((name) => value[name] === undefined || Object.hasOwn(fields, name));
}

const turns = listOf(object({ role: oneOf(["user", "assistant"]), content: string }));

export const isValidBody: Record<Api, Rule> = {
  v3: closedObject({
    question,
    thread_id: optional(matching(UUID)),
    tools: optional(listOf(oneOf(TOOL_IDS))),
    country: optional(matching(/^(FR|IT)$/i)),
    stream: optional(boolean),
    suggestions: optional(boolean),
  }),
  v2: object({
    question,
    context: optional((value) => string(value) || turns(value)),
    stream: optional(boolean),
    metadata: object({
      type: optional(oneOf(["metadata"])),
      source: string,
      thread_id: string,
      message_id: string,
      user_id: string,
      timestamp: string,
      variation: optional(string),
    }),
  }),
};
