// What a reply says of the key that asked.

import { KEY_VARIABLES, type KeyRole } from "../../lib/model/api/terms.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import type { Session } from "../../lib/run/probe.ts";
import { errorCode } from "../../lib/wire/read.ts";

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
