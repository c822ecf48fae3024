import type { Json, JsonObject } from "../../basics/json.ts";

export type Refusal = "content_policy_stop" | "question_too_long";

/** What the model is given. */
export interface Prompt {
  question: string;
  /** The thread's earlier questions and answers, in turn, or the parts of v2's `context`. */
  history: readonly string[];
  /** The tools that count as enabled. */
  tools: readonly string[];
  suggestions: boolean;
  /** Set when the question is to be declined. */
  refusal: Refusal | undefined;
}

/** A tool call that is reported to the client. */
export interface MockToolCall {
  id: string;
  tool: string;
  payload: Json;
  /** Which side of the call carries the payload in a stream. */
  carrier: "input" | "output";
}

export interface AnswerIds {
  threadId: string;
  messageId: string;
  /** v2's workflow run id. */
  runId: string;
}

/** An answer's content, before a lane renders it. */
export interface Content {
  text: string;
  references: JsonObject[];
  /** The tools that the model used, reported or not. */
  tools: readonly string[];
  toolCalls: MockToolCall[];
  suggestions?: JsonObject;
  refusal?: Refusal;
  /** v2 only: the grade of each reference, under each of its ids. */
  evidenceLevels?: JsonObject;
  /** v2 only: the address of each `[n]` marker. */
  referenceMap?: JsonObject;
  /** v2 only: token counts. */
  usage?: JsonObject;
}

/** `deltas` is how many parts a stream cuts the text into. */
export type MockAnswer = AnswerIds & Content & { deltas: number };

/** A question and its answer, as the mock remembers them. */
export interface StoredTurn {
  partner: string | undefined;
  prompt: Prompt;
  answer: MockAnswer;
  /** By the mock's clock. */
  startedAt: number;
  /** How long the answer takes, and its first text. */
  pace: { durationMs: number; firstTextMs?: number };
  running: boolean;
  /** The connection that asked has closed. */
  dropped?: boolean;
}

/** Opens every answer and document. Its two-, three- and four-byte characters expose faulty decoding. */
export const NOTICE = "This is mock text, not medical advice (encoding sample: fièvre ≥38 °C ✅ 🩺).";
