// What replies say of the key that asked.

import { KEY_VARIABLES, type KeyRole } from "../../../lib/model/api/terms.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import { notApplicable } from "../../../lib/model/checks/outcome.ts";
import type { Unseen } from "../../../lib/model/checks/unseen.ts";
import type { Exchange } from "../../../lib/model/runs/exchange.ts";
import type { Session } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { posts, type Reply } from "./reply.ts";
import { enabledTools } from "./v3-answer.ts";

/** A 403 without an error code may be a firewall's, so it says nothing of the key's tools. */
export function lacksTool(exchange: Exchange): boolean {
  const code = errorCode(exchange);
  return exchange.response?.status === 403 && code !== undefined && code !== "access_not_enabled";
}

/**
 * Whether one of the optional keys cannot use the API at all. Its requests then prove nothing, and the run reports
 * that.
 */
export function isUnusable(exchange: Exchange): boolean {
  const refused = exchange.response?.status === 401 || errorCode(exchange) === "access_not_enabled";
  return refused && exchange.intent.key !== "main";
}

export function blockIfUnusable(session: Session, exchange: Exchange | undefined): boolean {
  if (!exchange || !isUnusable(exchange)) return false;
  const { api, intent, response } = exchange;
  const variable = KEY_VARIABLES[intent.key as KeyRole];
  session.block(
    `The target refused ${variable} for ${api} (${response?.status}). Replace the key, or unset it.`,
  );
  return true;
}

/** The main key's valid requests that name a tool, and were either answered or refused for it. */
export const namingTools = posts.where(
  (reply) =>
    reply.intent.key === "main" &&
    !["invalid", "key-twice"].includes(reply.intent.purpose) &&
    enabledTools(reply).length > 0 &&
    (reply.ok || lacksTool(reply.exchange)),
  "no request that names a tool was answered or refused",
);

export const answeredWith = (tool: unknown, evidence: Evidence, caller?: string): Reply | undefined =>
  namingTools
    .in(evidence)
    .find(
      (reply) => reply.ok && reply.intent.caller === caller && enabledTools(reply).some((id) => id === tool),
    );

/** The reply that shows whether the main key has a tool: an answer with it, or a refusal of it alone. */
export function showing(tool: string, evidence: Evidence): Reply | undefined {
  const isAlone = (reply: Reply): boolean => enabledTools(reply).every((id) => id === tool);
  return answeredWith(tool, evidence) ?? namingTools.in(evidence).find(isAlone);
}

/** Whether the main key has a tool: undefined when no request showed it. */
export function keyHas(tool: string, evidence: Evidence): boolean | undefined {
  return showing(tool, evidence)?.ok;
}

/** Skips what only these tools can show, once the main key is seen to lack them all. */
export function ifKeyLacks(...ids: string[]): (evidence: Evidence) => Unseen | undefined {
  return (evidence) =>
    ids.every((id) => keyHas(id, evidence) === false)
      ? notApplicable(`the key lacks ${ids.join(", ")}`)
      : undefined;
}
