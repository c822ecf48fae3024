import type { Json } from "../../basics/json.ts";
import type { Call } from "../call.ts";
import type { MockAnswer, Prompt, StoredTurn } from "../content/answer.ts";
import type { MockReply, Wire } from "../render/reply.ts";
import type { Account } from "../route/accounts.ts";
import type { Settings } from "../route/settings.ts";

/** What came before a call, oldest first, so that an edit needs no state of its own. */
export interface History {
  calls: readonly Call[];
  /** The turns of the thread that a follow-up names. */
  turns: readonly StoredTurn[];
}

/** The value that each stage of handling a request produces, in the order of the stages. */
export interface Stages {
  /** The limits and switches for this request. */
  settings: Settings;
  /** A reply to give at once, skipping to the `reply` stage. Undefined lets the request go on. */
  intercept: MockReply | undefined;
  /** What the key resolves to. Undefined is a 401. */
  account: Account | undefined;
  /** The parsed body, before validation. Undefined when it is not JSON. */
  body: Json | undefined;
  /** A reply to give in place of an answer, to a question that has passed every gate. */
  admitted: MockReply | undefined;
  /** What the model is given. */
  prompt: Prompt;
  /** The planned answer, before either lane renders it. A resume replays the edited one. */
  answer: MockAnswer;
  /** Any response: answers, errors and resumes. */
  reply: MockReply;
  /** The bytes of that response, their timing, and how it ends. */
  wire: Wire;
}

/** Returns the value to go on with. It must not change its arguments, which other requests share. */
export type Hook<Value> = (value: Value, call: Call, history: History) => Value;

/** A change to the mock's behaviour: a hook for each stage that it touches. */
export type Edit = { [Stage in keyof Stages]?: Hook<Stages[Stage]> } & {
  /** Set when the edit affects only one lane, tool or kind of turn. */
  confined?: boolean;
};

/** Passes a stage's value through each edit in turn. */
export function applyEdits<Stage extends keyof Stages>(
  edits: readonly Edit[],
  stage: Stage,
  value: Stages[Stage],
  call: Call,
  history: History,
): Stages[Stage] {
  let edited = value;
  for (const edit of edits) {
    const hook = edit[stage] as Hook<Stages[Stage]> | undefined;
    if (hook) edited = hook(edited, call, history);
  }
  return edited;
}
