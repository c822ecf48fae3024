import { dig, items, type Json } from "../../basics/json.ts";
import { API } from "../../model/api/apis.ts";
import type { Api, Lane } from "../../model/api/terms.ts";

/** What the mock uses of a request's body. */
export interface Fields {
  question: string;
  lane: Lane;
  threadId: string | undefined;
  tools: string[];
  suggestions: boolean;
  /** The text of each part of v2's `context`. */
  context: string[];
}

/** Reads any body, valid or not, because an edit may reorder or remove validation. */
export function readFields(api: Api | undefined, body: Json | undefined): Fields {
  const question = dig(body, "question");
  const threaded = api && API[api].threads ? body : undefined;
  const threadId = dig(threaded, "thread_id");
  const context = [threaded ? [] : (dig(body, "context") ?? [])].flat();
  return {
    question: typeof question === "string" ? question : "",
    lane: dig(body, "stream") === false ? "json" : "streamed",
    threadId: typeof threadId === "string" ? threadId.toLowerCase() : undefined,
    tools: [...new Set(items(dig(threaded, "tools")).filter((tool) => typeof tool === "string"))],
    suggestions: dig(threaded, "suggestions") === true,
    context: context.map((part) => dig(part, "content") ?? part).filter((text) => typeof text === "string"),
  };
}

export function isTooLong(question: string, limit: number): boolean {
  // Characters are code points, and each pair of surrogates is one.
  return question.length - (question.match(/[\u{10000}-\u{10ffff}]/gu)?.length ?? 0) > limit;
}
