import { dig, type Json } from "../basics/json.ts";

/** About one token each: a long run of spaces, a short word, a few digits, or any other character. */
const TOKEN = / {2,128}| ?[a-z]{1,9}|\d{1,3}| ?\S/giu;

/** An estimate of the input tokens in a body's question and context. Vera adds its prompt, sources and earlier turns. */
export function tokensIn(body: Json | undefined): number {
  const context = [dig(body, "context")].flat().map((turn) => dig(turn, "content") ?? turn);
  const texts = [dig(body, "question"), ...context].filter((it) => typeof it === "string");
  return texts.join("\n").match(TOKEN)?.length ?? 0;
}
