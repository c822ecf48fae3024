// Reads from an exchange its tools and its position in a conversation. Findings and slips are grouped by these.

import { dig, items } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { API } from "../model/api/apis.ts";
import type { Turn } from "../model/reports/finding.ts";
import { type Exchange, isPaid } from "../model/runs/exchange.ts";
import { sentJson, stopFrameOf } from "./read.ts";

/** The tools that a request enables, each once. */
export function toolsOf(exchange: Exchange): string[] {
  const named = items(dig(sentJson(exchange), "tools")).filter((id) => typeof id === "string");
  return [...new Set(named)].sort();
}

/** A follow-up names a thread, or brings its earlier turns as `context`. */
export function turnOf(exchange: Exchange): Turn | undefined {
  if (exchange.operation !== "chat" || exchange.intent.noSuchThread || exchange.bodyOnly) return undefined;
  const earlier = dig(sentJson(exchange), API[exchange.api].threads ? "thread_id" : "context");
  return (typeof earlier === "string" ? earlier : items(earlier)).length > 0 ? "follow-up" : "first";
}

/** The tool of a turn that reached the model: the one that it was about, `stop` if it was declined, or `none`. */
export const toolOfTurn = memoize((exchange: Exchange): string | undefined => {
  if (stopFrameOf(exchange) || exchange.response?.status === 422) return "stop";
  if (!isPaid(exchange) || exchange.bodyOnly) return undefined;
  return exchange.intent.tool ?? (toolsOf(exchange).join("+") || "none");
});
