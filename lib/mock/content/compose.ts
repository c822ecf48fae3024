import { dig, setAt } from "../../model/json.ts";
import type { Api } from "../../model/terms.ts";
import type { Content, Prompt } from "./answer.ts";
import { v2Content } from "./v2.ts";
import { v3Content } from "./v3.ts";

export const MOCK_REFUSED_QUESTION = "Please decline this question, as a test of refusals.";

/** The canned model: the same content for the same prompt. */
export function compose(api: Api, prompt: Prompt): Content {
  if (prompt.refusal) return { text: "", references: [], tools: [], toolCalls: [], refusal: prompt.refusal };
  return withReferences({ v3: v3Content, v2: v2Content }[api](prompt), prompt);
}

/** Quotes case references as a model does: the question's own, or all that it knows if it is asked for every one. */
function withReferences(content: Content, { question, history }: Prompt): Content {
  const read = /every case reference/i.test(question) ? [...history, question] : [question];
  const quoted = [...new Set(read.join(" ").match(/REF-[A-Z\d]+/g))].join(", ");
  if (!quoted) return content;
  const toolCalls = content.toolCalls.map((call) =>
    call.carrier === "input"
      ? {
          ...call,
          payload: setAt(call.payload, ["title"], `${dig(call.payload, "title")} (${quoted})`) ?? null,
        }
      : call,
  );
  return { ...content, toolCalls, text: content.text && `${content.text}\n\nCase references: ${quoted}.` };
}
