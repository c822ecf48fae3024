// What shows that a tool ran: its payloads, and the references that it adds.

import { dig, isObject } from "../../../lib/basics/json.ts";
import type { Tool } from "../../../lib/contract/contract.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import type { Breach } from "../../../lib/model/checks/outcome.ts";
import type { Answer, Part } from "./answer.ts";
import {
  callsOf,
  continuedThread,
  earlierTurns,
  enabledTools,
  referencesBy,
  type ToolCall,
} from "./v3-answer.ts";

export interface Payload extends Part {
  tool: string;
  facts: Tool;
  /** A later output of the same call replaces it. */
  preliminary: boolean;
}

/**
 * Guesses which half of a call has the payload, when the spec does not say: the output, unless the input fits the
 * schema better.
 */
function likelyCarrier(
  { payload = {} }: Tool,
  halves: Record<"input" | "output", Part[]>,
): "input" | "output" {
  const distance = ({ value }: Partial<Part> = {}): number =>
    isObject(value)
      ? Object.keys(payload.properties ?? {}).filter((name) => !(name in value)).length
      : Infinity;
  return distance(halves.input.at(-1)) < distance(halves.output.at(-1)) ? "input" : "output";
}

/** Each tool's payloads: from the half of a call that carries them, and not from the other. */
export function payloadsOf(answer: Answer, tools: Tool[]): Payload[] {
  return callsOf(answer).flatMap(({ tool, input, outputs }) => {
    const facts = tools.find(({ id, reported }) => id === tool && reported);
    if (!facts) return [];
    const halves = { input: [input ?? []].flat(), output: outputs };
    return halves[facts.carrier ?? likelyCarrier(facts, halves)]
      .filter(({ value }) => value !== undefined)
      .map((part) => ({
        ...part,
        tool,
        facts,
        preliminary: answer.frames[(part.frame ?? 0) - 1]?.json?.preliminary === true,
      }));
  });
}

/** The tool's references, without any that an earlier turn of the thread had too. */
export function freshReferences(tool: Tool, answer: Answer, evidence: Evidence): Part[] {
  const earlier = earlierTurns(answer, evidence).filter((turn) => enabledTools(turn).includes(tool.id));
  const unknownPast = continuedThread(answer) && earlierTurns(answer, evidence).every(continuedThread);
  if (unknownPast || earlier.some((turn) => !turn.whole)) return [];
  const titles = earlier.flatMap((turn) => referencesBy(tool, turn)).map(({ value }) => dig(value, "title"));
  return referencesBy(tool, answer).filter(({ value }) => !titles.includes(dig(value, "title")));
}

/** A follow-up's reference may come from a turn that was not seen. */
export function ifCarriedOver(answer: Answer, call: ToolCall | undefined): Partial<Breach> {
  return !call && continuedThread(answer) ? { assumes: "nothing-missing" } : {};
}

/** A call that the SDK refused is the model's mistake, and nothing ran. */
export function ifRefused(call: ToolCall | undefined): Partial<Breach> {
  return call?.refused && call.outputs.length === 0 ? { mistake: "suspected", impact: "minor" } : {};
}
