import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Breach } from "../../lib/model/outcome.ts";
import type { Level } from "../../lib/model/report.ts";
import type { Api, Lane } from "../../lib/model/terms.ts";
import { excerpt } from "../subjects/reply.ts";
import type { AskResult } from "./protocol.ts";
import type { Situation, Trial } from "./trial.ts";

export type Complaint = string | Breach | undefined;

/** One duty of a client. */
export interface ClientCheck {
  /** The id, less its `v3.client.` or `v2.client.`. */
  name: string;
  level: Level;
  statement: string;
  source: string;
  /** Both by default. */
  lanes?: Lane[];
  cases: Situation[];
  /** Checks that must hold first (by default, whole-answer), or this one would only repeat their failure. */
  after?: string[];
  /** It reads no result, so a command that fails after its request is not its business. */
  requestsOnly?: boolean;
  test(trial: Trial): Complaint;
}

export type ClientTopic = (api: Api, contract: Contract) => ClientCheck[];

export function describeResult({ outcome, status, code }: AskResult = { outcome: "error" }): string {
  return [`"${outcome}"`, status, code && excerpt(code)].filter(Boolean).join(" ");
}

/** Holds when the last result is exactly what the mock last answered. */
export function expectAnswer({ results, posts }: Trial): string | undefined {
  const [result, answer] = [results.at(-1), posts.findLast((post) => post.answer)?.answer];
  if (result?.outcome !== "answer") return `the client reported ${describeResult(result)}, not an answer`;
  if (!answer) return "the client reported an answer, though the mock gave none";
  const text = result.text ?? "";
  if (text !== answer.text) {
    let same = 0;
    while (text[same] === answer.text[same]) same++;
    const [found, due] = [text, answer.text].map((it) => excerpt(it.slice(same, same + 30)));
    return `the text differs at character ${same + 1}: ${found}, where the mock sent ${due}`;
  }
  const lost = answer.toolCalls.find(
    ({ tool, payload }) =>
      !result.toolOutputs?.some((it) => it.tool === tool && isDeepStrictEqual(it.output, payload)),
  );
  return lost && `toolOutputs lacks the ${lost.tool} payload as the mock sent it`;
}
