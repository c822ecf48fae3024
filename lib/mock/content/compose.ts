import type { Api } from "../../model/terms.ts";
import type { Content, Prompt } from "./answer.ts";
import { v2Content } from "./v2.ts";
import { v3Content } from "./v3.ts";

export const MOCK_REFUSED_QUESTION = "Please decline this question, as a test of refusals.";

/** The canned model: the same content for the same prompt. */
export function compose(api: Api, prompt: Prompt): Content {
  if (prompt.refusal) return { text: "", references: [], tools: [], toolCalls: [], refusal: prompt.refusal };
  return { v3: v3Content, v2: v2Content }[api](prompt);
}
