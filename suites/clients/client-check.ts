import { isDeepStrictEqual } from "node:util";
import type { Contract } from "../../lib/contract/contract.ts";
import type { Api, Lane } from "../../lib/model/api/terms.ts";
import type { Judging, Subject } from "../../lib/model/checks/check.ts";
import type { Breach, MistakeKind } from "../../lib/model/checks/outcome.ts";
import type { Unseen } from "../../lib/model/checks/unseen.ts";
import type { Level } from "../../lib/model/reports/report.ts";
import { type Ability, type AskResult, printed } from "./protocol.ts";
import type { Staging, Trial } from "./trial.ts";

/** A breach of a client's duty. It always says what was expected and what came. A `suspected` one is a minor warning. */
export type Complaint = Breach & { expected: string; got: string };

export function complaint(mistake: MistakeKind, expected: string, got: string): Complaint {
  const impact = mistake === "suspected" ? "minor" : undefined;
  return { mistake, impact, expected, got, message: `expected ${expected}, got ${got}` };
}

/** The part of a duty that judges requests. */
export type CallRule = Judging<Subject>;

/** One duty of a client. */
export interface ClientCheck {
  /** The id, less its `v3.client.` or `v2.client.`. */
  name: string;
  level: Level;
  statement: string;
  source: string;
  /** Both by default. */
  lanes?: Lane[];
  /** What the client must have said that it does. */
  needs?: Ability;
  cases: Staging[];
  /** Checks that must hold first (by default, whole-answer), or this one would only repeat their failure. */
  after?: string[];
  /** It judges only requests, so it does not fail when the command crashes after sending them. */
  requestsOnly?: boolean;
  /** Why it has no result, if the trials that it passes cannot show that it holds. */
  whyUnseen?(trials: Trial[]): Unseen | undefined;
  /** The part of the duty that can be judged from requests alone. Traffic is judged by this too. */
  calls?: CallRule;
  /** The part that needs the client's task or its results. */
  test?(trial: Trial): Complaint | undefined;
}

export type ClientTopic = (api: Api, contract: Contract) => ClientCheck[];

type Usual = Pick<ClientCheck, "source" | "test">;
type Declare = (
  name: string,
  duty: Omit<ClientCheck, "name" | "level" | "source"> & Partial<Usual>,
) => ClientCheck;

/** `must` and `should` for duties that have this source and test, unless they give their own. */
export function dutiesWith(usual: Usual): Record<"must" | "should", Declare> {
  return {
    must: (name, duty) => ({ name, level: "MUST", ...usual, ...duty }),
    should: (name, duty) => ({ name, level: "SHOULD", ...usual, ...duty }),
  };
}

export function describeResult({ outcome, status, code }: AskResult = { outcome: "error" }): string {
  return [`"${outcome}"`, status, code && printed(code)].filter(Boolean).join(" ");
}

/** Holds when the last result is exactly what the mock last answered. */
export function expectAnswer({ results, posts }: Trial): Complaint | undefined {
  const [result, answer] = [results.at(-1), posts.findLast((post) => post.answer)?.answer];
  if (result?.outcome !== "answer") return complaint("missing", '"answer"', describeResult(result));
  if (!answer) return complaint("unexpected", "no answer, since the mock gave none", '"answer"');
  const text = result.text ?? "";
  if (text !== answer.text) {
    let same = 0;
    while (text[same] === answer.text[same]) same++;
    const from = (it: string): string => printed(it.slice(Math.max(0, same - 10), same + 30));
    const wrong = complaint("wrong-value", from(answer.text), from(text));
    return { ...wrong, message: `the text differs at character ${same + 1}: ${wrong.message}` };
  }
  for (const { tool, payload } of answer.toolCalls) {
    const outputs = (result.toolOutputs ?? []).filter((it) => it.tool === tool);
    if (outputs.some(({ output }) => isDeepStrictEqual(output, payload))) continue;
    const got = outputs[0] ? printed(outputs[0].output) : "none";
    return complaint("missing", `the ${tool} payload in toolOutputs, as the mock sent it`, got);
  }
  return undefined;
}

/** Holds when a partial answer is not passed off as a whole one. */
export function expectNoAnswer({ results: [result] }: Trial): Complaint | undefined {
  if (result?.outcome !== "answer") return undefined;
  return complaint(
    "accepted",
    '"error" or "incomplete"',
    `an answer ending ${printed((result.text ?? "").slice(-12))}`,
  );
}
