// The vocabulary that faults and scenarios are written in. Each helper returns an Edit, so they nest.
import { dig, isObject, type Json, type JsonObject } from "../../model/json.ts";
import type { Api, KeyRole, Lane } from "../../model/terms.ts";
import type { Call, Route } from "../call.ts";
import type { MockAnswer } from "../content/answer.ts";
import type { MockReply } from "../render/reply.ts";
import { readFields } from "../route/fields.ts";
import type { Gate, Settings } from "../route/settings.ts";
import { applyEdits, type Edit, type History, type Hook, type Stages } from "./edit.ts";

export * from "./frames.ts";
export * from "./json.ts";
export * from "./wire.ts";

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

export type Condition = Where | ((call: Call, history: History) => boolean);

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

/** Confines edits to the calls that meet a condition, which is asked afresh at each stage. */
export function when(condition: Condition, ...edits: Edit[]): Edit {
  const holds = typeof condition === "function" ? condition : (call: Call) => meets(condition, call);
  const hook =
    <Stage extends keyof Stages>(stage: Stage): Hook<Stages[Stage]> =>
    (value, call, history) =>
      edits.some((edit) => edit[stage]) && holds(call, history)
        ? applyEdits(edits, stage, value, call, history)
        : value;
  return {
    settings: hook("settings"),
    intercept: hook("intercept"),
    account: hook("account"),
    body: hook("body"),
    prompt: hook("prompt"),
    answer: hook("answer"),
    reply: hook("reply"),
    wire: hook("wire"),
  } satisfies Required<Edit>;
}

/** Several edits as one, applied in order. */
export function all(...edits: Edit[]): Edit {
  return when(() => true, ...edits);
}

export function withSettings(changes: Partial<Settings>): Edit {
  return { settings: (settings) => ({ ...settings, ...changes }) };
}

/** Lets through every request that this gate would stop. */
export function withoutGate(gate: Gate): Edit {
  return {
    settings: (settings) => ({ ...settings, gates: settings.gates.filter((other) => other !== gate) }),
  };
}

/** Answers outright, with no gate passed and no answer planned. */
export function replyWith(reply: MockReply | ((call: Call) => MockReply)): Edit {
  return { intercept: (_, call) => (typeof reply === "function" ? reply(call) : reply) };
}

/** Rewrites a request body that is an object. A field set to undefined counts as absent. */
export function editBody(change: (body: JsonObject, call: Call) => Json): Edit {
  return { body: (body, call) => (isObject(body) ? change(body, call) : body) };
}

/** Replaces parts of each answer that is not a refusal. */
export function editAnswer(
  change: (answer: MockAnswer, call: Call, history: History) => Partial<MockAnswer>,
): Edit {
  return {
    answer: (answer, call, history) =>
      answer.refusal ? answer : { ...answer, ...change(answer, call, history) },
  };
}

export function mapReferences(change: (reference: JsonObject) => JsonObject): Edit {
  return editAnswer((answer) => ({ references: answer.references.map(change) }));
}

export function editPayload(tool: string, change: (payload: JsonObject) => Json): Edit {
  return editAnswer((answer) => ({
    toolCalls: answer.toolCalls.map((call) =>
      call.tool === tool && isObject(call.payload) ? { ...call, payload: change(call.payload) } : call,
    ),
  }));
}

/** Replaces parts of each reply that has this status. */
export function editStatus(
  status: number,
  change: (reply: MockReply, call: Call) => Partial<MockReply>,
): Edit {
  return { reply: (reply, call) => (reply.status === status ? { ...reply, ...change(reply, call) } : reply) };
}

/** Sets headers by lower-case name. An undefined value removes one. */
export function setHeaders(headers: MockReply["headers"]): Edit {
  return { reply: (reply) => ({ ...reply, headers: { ...reply.headers, ...headers } }) };
}
