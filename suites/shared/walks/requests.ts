import type { JsonObject } from "../../../lib/basics/json.ts";
import { longQuestion } from "../../../lib/generate/long-question.ts";
import { API } from "../../../lib/model/api/apis.ts";
import { drugsIn, plainFollowUp } from "../../../lib/model/api/drugs.ts";
import type { KeyRole } from "../../../lib/model/api/terms.ts";
import type { Context, Outgoing, Session } from "../../../lib/run/probe.ts";
import { PASTED, question, withReferences } from "./questions.ts";
import { type Ask, describeStep, isAsk, type Reconnect, type Step, toolOf, type Walk } from "./steps.ts";

/** Where in its walk a step is taken. */
export interface Position {
  thread: string | undefined;
  /** Case references that no other question has. */
  words: string[];
  /** How many questions the walk has asked. Each takes the next wording. */
  asked: number;
  refusedQuestion: string | undefined;
  /** The thread's first question. */
  first?: string;
}

const PURPOSES = { interrupt: "busy", stranger: "foreign-thread", refuse: "refused" } as const;

export function strangerTo({ key }: Walk): KeyRole {
  return key === "otherPartner" ? "main" : "otherPartner";
}

/** The POST that a step stands for. */
export function requestFor(
  context: Context,
  walk: Walk,
  step: Exclude<Step, Reconnect>,
  position: Position,
): Outgoing {
  const { thread, words } = position;
  const body: JsonObject = {
    ...walk.base,
    question:
      step.do === "refuse"
        ? position.refusedQuestion
        : isAsk(step)
          ? wording(context, step, position)
          : withReferences(words, "own", question(context)),
    ...(thread && { thread_id: thread }),
    ...(step.lane === "json" && { stream: false }),
    ...("fields" in step && step.fields),
  };
  const common = {
    label: describeStep(step, thread !== undefined),
    step: step.do,
    key: walk.key,
    body,
    text: walk.spell?.(body),
  };
  if (isAsk(step)) {
    const { purpose = "question", headers, recalls } = step;
    return { ...common, purpose, headers, recalls, tool: toolOf(step), paid: true };
  }
  if (step.do === "reject")
    return { ...common, purpose: step.purpose, key: step.key ?? walk.key, mistake: step.mistake };
  return {
    ...common,
    purpose: PURPOSES[step.do],
    ...(step.do === "stranger" ? { key: strangerTo(walk) } : { paid: true }),
  };
}

function wording(context: Context, ask: Ask, { words, asked, thread, first }: Position): string {
  if (ask.plain && drugsIn(JSON.stringify([thread && first, ask.fields?.context])).length > 0)
    return plainFollowUp(asked);
  if (ask.plain && !ask.recalls) return question(context, ask.invites, asked);
  const writes = context.contract.v3.tools.some(
    ({ id, carrier }) => id === toolOf(ask) && carrier === "input",
  );
  // A first turn has no earlier case references, so asking for all of them shows any that leak in from elsewhere.
  const which = writes ? "deliverable" : ask.recalls || !thread ? "all" : "own";
  const asking = question(context, ask.invites, ask.common ? 0 : asked);
  // A firewall may take a NUL for an attack, and only a nightly run can afford to lose that answer.
  const isNightly = ["standard", "full"].includes(context.scope.profile);
  const pasted = ask.pasted ? [isNightly ? PASTED : PASTED.replace("\0", "")] : [];
  const room = (ask.length ?? 0) - withReferences(words, which, asking, pasted).length - 1;
  return withReferences(words, which, asking, room > 0 ? [...pasted, longQuestion(room, "sparse")] : pasted);
}

/** How long to read a reconnect to an answer that is over, which nothing says must end. */
const REPLAY_MS = 10_000;

/** The GET for an answer's id. A stranger hangs up at the first frame that would prove a leak. */
export function reconnectFor(
  { api, timeoutMs }: Session,
  walk: Walk,
  step: Reconnect,
  id: string,
  over: boolean,
): Outgoing {
  const patienceMs = Math.min(REPLAY_MS, timeoutMs / 2);
  const keys = {
    "the owner": walk.key,
    "an unknown id": walk.key,
    "another partner": strangerTo(walk),
    nobody: "none",
    "a wrong key": "wrong",
  } as const;
  const own = step.as === "the owner";
  return {
    purpose: own ? "resume" : "resume-as-stranger",
    label: describeStep(step, true),
    step: step.do,
    key: keys[step.as],
    method: "GET",
    path: API[api].resume.path(encodeURIComponent(id)),
    urgent: true,
    watcher: own ? { patienceMs: over ? patienceMs : undefined } : { patienceMs, onFrame: () => true },
  };
}
