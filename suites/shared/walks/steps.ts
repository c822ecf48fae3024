// A walk is a conversation as a list of plain values, so that it can be generated, shrunk and printed.

import { items, type JsonObject } from "../../../lib/basics/json.ts";
import type { Tool } from "../../../lib/contract/contract.ts";
import type { Purpose } from "../../../lib/model/api/purposes.ts";
import { type KeyRole, LANE_NAMES, type Lane } from "../../../lib/model/api/terms.ts";
import type { Cost, Outgoing } from "../../../lib/run/probe.ts";

/** A paid question. `again` repeats the last one word for word, with any lane and fields that it gives itself; `together` sends two at once. */
export interface Ask {
  do: "ask" | "again" | "drop" | "together";
  lane: Lane;
  /** The tools that the question calls for, enabled or not. With none it is a plain question. */
  invites?: string[];
  /** The rest of the body. A `question` here is sent as it stands. */
  fields?: JsonObject;
  headers?: Record<string, string>;
  /** It asks for the case references of all earlier turns, and not only its own. */
  recalls?: boolean;
  /** It has no case references. If it `recalls`, it is "And in children?", or after a turn on no drug, the usual question. */
  plain?: boolean;
  /** It carries a long note, with characters that storing or templating can break. */
  pasted?: boolean;
  /** It is word for word the same in every walk that has it, including its case references. */
  common?: boolean;
  /** It begins another thread. With `again`, it repeats the question that began this one. */
  newThread?: boolean;
  /** It is padded to this many characters. */
  length?: number;
  /** A question that begins another thread at the same moment. With other tools, it shows state that requests share. */
  beside?: Ask;
  /** Free steps to take while its answer is being made. */
  during?: Visit[];
  /** What it tries, where its tools do not say. */
  about?: string;
  purpose?: Purpose;
}

/** A request that breaks one rule. */
export interface Reject extends Pick<Outgoing, "purpose" | "key" | "mistake"> {
  do: "reject";
  lane: Lane;
  about: string;
  fields?: JsonObject;
}

export interface Reconnect {
  do: "reconnect";
  as: "the owner" | "another partner" | "nobody" | "a wrong key" | "an unknown id";
  /** Free steps to take while it still delivers text. */
  during?: Visit[];
}

/** A step that should leave the thread as it was. Only a refusal is paid for. */
export type Visit =
  Reject | Reconnect | { do: "interrupt" | "stranger" | "refuse"; lane: Lane; fields?: JsonObject };

export type Step = Ask | Visit;

export interface Walk {
  steps: Step[];
  /** Whose conversation it is: the main key's by default. */
  key?: KeyRole;
  /** What each body has besides its step's fields. */
  base?: JsonObject;
  /** Writes each body, where `JSON.stringify` will not do. */
  spell?(body: JsonObject): string;
}

export const ask = (lane: Lane, rest: Partial<Ask> = {}): Ask => ({ do: "ask", lane, ...rest });

/** Invites and enables a calculator beside this tool, so that the turn has the payloads of two tools. */
export function withResult(id: string, tools: Tool[]): Partial<Ask> {
  const both = [...new Set([id, tools.find((it) => it.reported && it.carrier === "output")?.id ?? id])];
  return { invites: both, fields: { tools: both } };
}

/** The thread's first question again, in a new thread. It shows a cache whose key leaves out the tools. */
export function againWithoutTools(lane: Lane): Ask {
  return ask(lane, { do: "again", newThread: true, fields: { tools: [] } });
}

export function rejection(lane: Lane, purpose: Purpose, about: string, rest: Partial<Reject>): Reject {
  return { do: "reject", lane, purpose, about, ...rest };
}

export const reconnect = (as: Reconnect["as"] = "the owner"): Reconnect => ({ do: "reconnect", as });

/** Every reconnect that must get no stream. */
export const STRANGERS_RECONNECT = (
  ["nobody", "a wrong key", "another partner", "an unknown id"] as const
).map(reconnect);

export function isAsk(step: Step): step is Ask {
  return step.do === "ask" || step.do === "again" || step.do === "drop" || step.do === "together";
}

export function toolsIn({ fields }: Ask): string[] {
  return [...new Set(items(fields?.tools).map(String))];
}

/** The tool that a question both invites first and enables. */
export function toolOf(ask: Ask): string | undefined {
  return ask.invites?.slice(0, 1).find((id) => toolsIn(ask).includes(id));
}

/** What a conformant target makes it cost. */
export function costOf(given: Step[]): Cost {
  const steps = given.flatMap((step) => (isAsk(step) && step.beside ? [step, step.beside] : step));
  const all = steps.flatMap((step) => [step, ...(("during" in step && step.during) || [])]);
  return {
    requests: all.length + all.filter((step) => step.do === "together").length,
    answers: steps.filter((step) => isAsk(step) || step.do === "refuse").length,
  };
}

/** "follow up (JSON, medcalc)". It is the same on every run, so it also names the case in a baseline. */
export function describeStep(step: Step, inThread: boolean): string {
  if (step.do === "reconnect")
    return `reconnect ${step.as === "an unknown id" ? "to" : step.as === "a wrong key" ? "with" : "as"} ${step.as}`;
  const asking = inThread ? "follow up" : "ask";
  const verb = {
    ask: asking,
    again: `ask the same again${inThread ? "" : " in a new thread"}`,
    drop: `${asking} and drop`,
    together: `${asking} twice at once`,
    interrupt: "follow up during the answer",
    stranger: "follow up as another partner",
    refuse: `${asking} with the refused question`,
    reject: `${asking} with ${step.do === "reject" && step.about}`,
  }[step.do];
  const about = isAsk(step)
    ? [step.about ?? (toolsIn(step).join("+") || "no tools"), step.pasted && "a pasted note"]
    : [];
  return `${verb} (${[LANE_NAMES[step.lane], ...about].filter(Boolean).join(", ")})`;
}
