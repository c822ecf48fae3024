import { dig, setAt } from "../../basics/json.ts";
import { drugsIn, NAME_THE_DRUG } from "../../model/api/drugs.ts";
import type { Api } from "../../model/api/terms.ts";
import type { Content, Prompt, StoredTurn } from "./answer.ts";
import { v2Content } from "./v2.ts";
import { type CannedTool, v3Content } from "./v3.ts";

export const MOCK_REFUSED_QUESTION = "Please decline this question, as a test of refusals.";

/** The canned model: the same content for the same prompt. */
export function compose(api: Api, prompt: Prompt, tools: Record<string, CannedTool>): Content {
  if (prompt.refusal) return { text: "", references: [], tools: [], toolCalls: [], refusal: prompt.refusal };
  return withReferences(withDrug({ v3: v3Content, v2: v2Content }[api](prompt, tools), prompt), prompt);
}

/** A turn as a model is given it later: the question, and then all that it answered. */
export function messagesOf({ prompt, answer }: StoredTurn): string[] {
  return [
    prompt.question,
    [answer.text, ...answer.toolCalls.map(({ payload }) => JSON.stringify(payload))].join("\n"),
  ];
}

/** Names the drug of the question, or when asked to, those of the earlier turns. */
function withDrug(content: Content, { question, history }: Prompt): Content {
  const drugs = drugsIn([question, ...(question.includes(NAME_THE_DRUG) ? history : [])].join(" "));
  return content.text && drugs.length > 0
    ? { ...content, text: `${content.text}\n\nThis is about ${drugs.join(" and ")}.` }
    : content;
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
