// Guesses what a mistake in a request was meant to be. A request may hold a patient's words, so a guess quotes
// nothing of it but near misses of the contract's own words.

import { distance } from "fastest-levenshtein";
import { dig, isObject, items, type Json, parseJson } from "../../basics/json.ts";
import { SetupError } from "../../basics/setup-error.ts";
import { branches, type JsonType, type Schema } from "../schema.ts";

/** What other chat APIs call a field of Vera's. */
const SYNONYMS: Record<string, string[]> = {
  question: ["prompt", "query", "message", "messages", "input", "text", "q"],
  thread_id: ["conversation_id", "session_id", "chat_id"],
  context: ["history"],
  assistant: ["ai", "bot", "model"],
  user: ["human"],
};

const folded = (word: string): string => word.toLowerCase().replace(/[\s_-]/g, "");

/** The one among `words` that was probably meant: the same but for case and separators, or nearly so. */
export function nearest(typed: string, words: string[]): string | undefined {
  if (typed.length > 50) return undefined;
  const gap = (word: string): number => {
    const [a, b] = [folded(typed), folded(word)];
    if (SYNONYMS[word]?.some((other) => folded(other) === a)) return 0.5;
    const edits = distance(a, b);
    if (edits <= (b.length > 5 ? 2 : b.length > 2 ? 1 : 0)) return edits;
    // As in "streaming", "handout" and "fr-FR".
    const isPart = a.length > 3 && (b.startsWith(a) || b.endsWith(a));
    return isPart || (a.startsWith(b) && a.length - b.length <= 4) ? 3 : Number.POSITIVE_INFINITY;
  };
  const [best] = words.filter((word) => Number.isFinite(gap(word))).sort((a, b) => gap(a) - gap(b));
  return best;
}

/** The listed value that was probably meant. */
export function nearestValue(value: Json | undefined, schema: Schema): string | undefined {
  return typeof value === "string" ? nearest(value, (schema.enum ?? []).map(String)) : undefined;
}

/** A sentence to add to a message about an unknown name, if there is a guess. */
export function suggestion(typed: string, known: readonly string[]): string {
  const meant = nearest(typed, [...known]);
  return meant ? ` ${didYouMean(meant)}` : "";
}

/** The mock's fault or scenario of this name. */
export function findNamed<T extends { name: string }>(kind: "fault" | "scenario", all: T[], name: string): T {
  const found = all.find((it) => it.name === name);
  if (found) return found;
  const names = all.map((it) => it.name);
  const remedy = `"list ${kind}s" shows them.${suggestion(name, names)}`;
  throw new SetupError(`There is no ${kind} named "${name}". ${remedy}`).about(kind);
}

export function didYouMean(value: Json): string {
  return `Did you mean ${JSON.stringify(value)}?`;
}

/** For a value of the wrong type. */
export function meantType(value: Json | undefined, schema: Schema, required: boolean): string | undefined {
  const takes = (type: JsonType): Schema | undefined => branches(schema).find((it) => it.type === type);
  if (value === null) return required ? undefined : "Leave the field out instead";
  const parsed = typeof value === "string" ? parseJson(value) : undefined;
  const flag = typeof value === "object" ? "" : String(value);
  if (takes("boolean") && /^(true|false|[01]|yes|no)$/i.test(flag)) return didYouMean(/^[t1y]/i.test(flag));
  if ((takes("object") && isObject(parsed)) || (takes("array") && Array.isArray(parsed)))
    return "It holds JSON that was encoded twice: send the value itself";
  if (takes("object") && Array.isArray(value) && isObject(value[0]))
    return "Send one object, with no list around it";
  const item = takes("array")?.items;
  if (item?.enum && typeof value === "string") {
    const ids = value.split(",", 10).map((part) => nearestValue(part, item));
    return ids.every(Boolean) ? didYouMean(ids as string[]) : "Send a list";
  }
  if (item && isObject(value)) return "Put it in a list";
  if (schema.enum && typeof value === "object") {
    const inner = [...items(value), ...["name", "id", "type"].map((name) => dig(value, name))];
    const id = inner.map((it) => nearestValue(it, schema)).find(Boolean);
    return id && didYouMean(id);
  }
  const isFree = takes("string") && !schema.enum && !schema.format;
  return isFree && typeof value === "number" ? "Put it in quotes" : undefined;
}
