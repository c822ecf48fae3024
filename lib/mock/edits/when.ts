import { dig } from "../../basics/json.ts";
import type { Api, KeyRole, Lane } from "../../model/api/terms.ts";
import type { Call, Route } from "../call.ts";
import { readFields } from "../route/fields.ts";
import { applyEdits, type Edit, type History, type Hook, type Stages } from "./edit.ts";

/** The calls that match every property given. */
export interface Where {
  api?: Api;
  route?: Route;
  lane?: Lane;
  role?: KeyRole;
  followUp?: boolean;
  /** A tool that the request lists. */
  enables?: string;
  /** A tool that the model used. Known from the `answer` stage on. */
  uses?: string;
  /** Whether the question was declined. Known from the `answer` stage on. */
  refused?: boolean;
  /** Known from the `reply` stage on. */
  status?: number;
  /** The `error.code` of the reply. Known from the `reply` stage on. */
  code?: string;
}

export const STREAMED = { lane: "streamed" } as const;
export const JSON_LANE = { lane: "json" } as const;

export type Condition = Where | ((call: Call, history: History) => boolean);

const STAGES = [
  "settings",
  "intercept",
  "account",
  "body",
  "admitted",
  "prompt",
  "answer",
  "reply",
  "wire",
] as const;

function meets({ enables, uses, ...rest }: Where, call: Call): boolean {
  const facts = {
    ...call,
    refused: call.answer && call.answer.refusal !== undefined,
    status: call.reply?.status,
    code: dig(call.reply?.json, "error", "code"),
  };
  return (
    Object.entries(rest).every(
      ([name, wanted]) => wanted === undefined || facts[name as keyof typeof rest] === wanted,
    ) &&
    (enables === undefined || readFields(call.api, call.body).tools.includes(enables)) &&
    (uses === undefined || call.answer?.tools.includes(uses) === true)
  );
}

/** Applies, at each stage, the edits that are picked there. */
function picking(pick: (call: Call, history: History, stage: keyof Stages) => Edit[]): Edit {
  const hook =
    <Stage extends keyof Stages>(stage: Stage): Hook<Stages[Stage]> =>
    (value, call, history) =>
      applyEdits(pick(call, history, stage), stage, value, call, history);
  return Object.fromEntries(STAGES.map((stage) => [stage, hook(stage)]));
}

/** Confines edits to the calls that meet a condition, which is asked afresh at each stage. */
export function when(condition: Condition, ...edits: Edit[]): Edit {
  const holds = typeof condition === "function" ? condition : (call: Call) => meets(condition, call);

  const { lane, followUp, enables, uses, refused }: Where = typeof condition === "function" ? {} : condition;
  const confined =
    Boolean(lane ?? followUp ?? enables ?? uses ?? refused) || edits.some((edit) => edit.confined);
  const chosen = picking((call, history, stage) =>
    edits.some((edit) => edit[stage]) && holds(call, history) ? edits : [],
  );
  return { ...chosen, confined };
}

/** Applies edits that are chosen once for each call, as it arrives. */
export function choosing(choose: (call: Call, history: History) => Edit[]): Edit {
  const chosen = new WeakMap<Call, Edit[]>();
  return picking((call, history) => {
    const edits = chosen.get(call) ?? choose(call, history);
    chosen.set(call, edits);
    return edits;
  });
}

/** Several edits as one, applied in order. */
export function all(...edits: Edit[]): Edit {
  return when(() => true, ...edits);
}
