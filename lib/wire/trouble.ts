import type { Exchange } from "../model/exchange.ts";
import { streamOf } from "./read.ts";

/** What may happen to any request without being an answer to it, and so earns a retry. */
export type Trouble = "throttled" | "gateway" | "server-error" | "error-frame" | "cut" | "unreachable";

export function troubleOf(exchange: Exchange): Trouble | undefined {
  const status = exchange.response?.status ?? 0;
  if (status === 429) return "throttled";
  if (status === 500) return "server-error";
  if (status >= 502 && status <= 504) return "gateway";
  const { kind } = exchange.ending;
  if (kind === "cut" || kind === "unreachable") return kind;
  const failed = streamOf(exchange)?.frames.some(({ type }) => type === "error" || type === "abort");
  return failed ? "error-frame" : undefined;
}

/** Whether the trouble is the server's own, which fails if it repeats. */
export function isServerTrouble(trouble: Trouble | undefined): boolean {
  return trouble === "server-error" || trouble === "error-frame" || trouble === "cut";
}

/** The wait that `Retry-After` asks for, in milliseconds: whole seconds, or an HTTP date. */
export function retryAfterMs(value: string | undefined, now: number): number | undefined {
  if (value === undefined) return undefined;
  if (/^\d+$/.test(value)) return Number(value) * 1000;
  const date = /^[A-Z][a-z]{2}.* \d\d:\d\d:\d\d/.test(value) ? Date.parse(value) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - now);
}
