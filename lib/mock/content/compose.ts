import { dig, setAt } from "../../basics/json.ts";
import type { Api } from "../../model/api/terms.ts";
import type { Content, Prompt, StoredTurn } from "./answer.ts";
import { v2Content } from "./v2.ts";
import { type CannedTool, v3Content } from "./v3.ts";

export const MOCK_REFUSED_QUESTION = "Please decline this question, as a test of refusals.";

/** The canned model: the same content for the same prompt. */
export function compose(api: Api, prompt: Prompt, tools: Record<string, CannedTool>): Content {
  if (prompt.refusal) return { text: "", references: [], tools: [], toolCalls: [], refusal: prompt.refusal };
  return withReferences({ v3: v3Content, v2: v2Content }[api](prompt, tools), prompt);
}

/** A turn as a model is given it later: the question, and then all that it answered. */
export function messagesOf({ prompt, answer }: StoredTurn): string[] {
  return [
    prompt.question,
    [answer.text, ...answer.toolCalls.map(({ payload }) => JSON.stringify(payload))].join("\n"),
  ];
}

/** Quotes case references as a model does: the question's first, or all that it knows if it is asked for every one. */
function withReferences(content: Content, { question, history }: Prompt): Content {
  const asksForAll = /every case reference/i.test(question);
  const known = new Set([...(asksForAll ? history : []), question].join(" ").match(/REF-[A-Z\d]+/g));
  const quoted = [...known].slice(0, asksForAll ? undefined : 1).join(", ");
  if (!quoted) return content;
  const toolCalls = content.toolCalls.map((call) =>
    call.carrier === "input" && dig(call.payload, "title") !== undefined
      ? {
          ...call,
          payload: setAt(call.payload, ["title"], `${dig(call.payload, "title")} (${quoted})`) ?? null,
        }
      : call,
  );
  return { ...content, toolCalls, text: content.text && `${content.text}\n\nCase references: ${quoted}.` };
}
