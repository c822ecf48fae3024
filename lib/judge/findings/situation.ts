// Which requests can show a finding. The baseline and the history both ask that, and both ask it here.

import { dig, items } from "../../basics/json.ts";
import { memoize } from "../../basics/memoize.ts";
import type { Observation, Subject } from "../../model/checks/check.ts";
import type { Breach } from "../../model/checks/outcome.ts";
import type { Conditions, Situation } from "../../model/reports/finding.ts";
import type { Exchange } from "../../model/runs/exchange.ts";
import { laneOf, responseJson, streamOf } from "../../wire/read.ts";
import { toolOfTurn, toolsOf, turnOf } from "../../wire/turn.ts";

/** The tools that a request was about, whether or not it got an answer. A fix that turns it away changes nothing here. */
function toolsAskedFor(exchange: Exchange): string[] {
  const { purpose, tool, mistake } = exchange.intent;
  if (purpose === "refused" || toolOfTurn(exchange) === "stop") return ["stop"];
  const enabled = mistake ? [] : toolsOf(exchange);
  // A breach gives a misspelt id such as " drug" as `*`, so a request without the breach must too.
  if (tool) return [/^[\w-]+$/.test(tool) ? tool : "*"];
  return enabled.length > 0 ? enabled : ["none"];
}

/** Those tools, and any other that the request enabled and the model called. */
const toolsOfTurn = memoize((exchange: Exchange): string[] => {
  if (exchange.operation !== "chat" || exchange.bodyOnly) return toolOfTurn(exchange) ? ["stop"] : [];
  const frames = streamOf(exchange)?.frames.filter(({ type }) => type === "tool-input-available");
  const outputs = items(dig(responseJson(exchange), "tool_outputs"));
  const called = frames?.map(({ json }) => json?.toolName) ?? outputs.map((it) => dig(it, "tool"));
  return [...new Set([...toolsAskedFor(exchange), ...toolsOf(exchange).filter((id) => called.includes(id))])];
});

export function situationOf(subject: Subject, breach: Partial<Breach> = {}): Situation {
  const { exchange } = subject;
  const tool = breach.tool ?? subject.tool;
  return {
    case: exchange.intent.label,
    tools: tool ? [tool] : toolsOfTurn(exchange),
    lane: breach.lane ?? subject.lane ?? (exchange.operation === "chat" ? laneOf(exchange) : undefined),
    turn: turnOf(exchange),
  };
}

/** Whether a situation has these tools, lanes and turn. The conditions' `case` is not compared. */
export function isWithin({ tools, lanes, turn }: Conditions, situation: Situation): boolean {
  return (
    (!tools || tools.some((tool) => situation.tools.includes(tool))) &&
    (!lanes || lanes.some((lane) => lane === situation.lane)) &&
    (!turn || turn === situation.turn)
  );
}

export function meets(conditions: Conditions, situation: Situation): boolean {
  return isWithin(conditions, situation) && (conditions.case ?? situation.case) === situation.case;
}

/**
 * Whether a subject could have shown a finding at this path, and did not. A body that was read only in part could not.
 * Nor could a subject with another breach there or around it: a missing `[DONE]` cannot also come twice.
 */
export function isFreeAt(path: string | undefined, { subject, breaches }: Observation): boolean {
  const { ending, response } = subject.exchange;
  // A hang-up right after the status is no part-read body, since only the status was wanted.
  if (ending.kind !== "complete" && response?.chunks.length) return false;
  return breaches.every((it) => path && it.path && !`${path}/`.startsWith(`${it.path}/`));
}

/** Whether these observations tried a finding, and show no sign of it. */
export function showsAbsence(
  observations: Observation[],
  path: string | undefined,
  conditions: Conditions,
): boolean {
  // The same request, judged as a whole, has tried the finding, whichever tool its breach named.
  const forWhole = conditions.case ? { ...conditions, tools: undefined } : conditions;
  return observations.some(
    (it) => isFreeAt(path, it) && meets(it.subject.tool ? conditions : forWhole, situationOf(it.subject)),
  );
}
