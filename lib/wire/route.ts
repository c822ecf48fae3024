// Which requests are Vera's, and which conversation each belongs to.

import { API } from "../model/api/apis.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import {
  type Exchange,
  isPaidRoute,
  isSuccess,
  type OperationName,
  type RecordedRequest,
} from "../model/runs/exchange.ts";

/** An exchange that the suite did not send, before its operation and intent are inferred. */
export interface Overheard extends Omit<Exchange, "intent" | "operation"> {
  /** Who sent it, where the key is no longer there to tell. */
  caller?: string;
}

export interface ApiRoute {
  api: Api;
  /** Without any prefix or query. */
  path: string;
  /** The id in a reconnect route. */
  id?: string;
}

const PATTERNS = APIS.map((api) => ({
  api,
  pattern: new RegExp(`(${API[api].path}|${API[api].resume.path("([^/]+)")})/?$`),
}));

/** The route at the end of a URL or a path. A gateway may put any prefix before it. */
export function routeOf(url: string): ApiRoute | undefined {
  for (const { api, pattern } of PATTERNS) {
    const [, path, id] = pattern.exec(url.replace(/[?#].*/s, "")) ?? [];
    if (path) return { api, path, id };
  }
  return undefined;
}

/** The operation of a request to one of the chat routes. Only this function reads a request's method for its meaning. */
export function operationOf({ method, url }: Pick<RecordedRequest, "method" | "url">): OperationName {
  if (method === "OPTIONS") return "preflight";
  const namesAnswer = routeOf(url)?.id !== undefined;
  if (namesAnswer) return method === "GET" ? "resume" : "other";
  return method === "POST" ? "chat" : "other";
}

/** The thread, or v2's run. The body is searched and not parsed, since the proxy asks while traffic waits. */
export function conversationOf(
  api: Api,
  { url, body = "" }: Pick<RecordedRequest, "url" | "body">,
  responseHeaders: Record<string, string> = {},
): string | undefined {
  const named = API[api].threads ? /"thread_id"\s*:\s*"([\w-]+)"/.exec(body)?.[1] : undefined;
  return (routeOf(url)?.id ?? named ?? responseHeaders[API[api].resume.header])?.toLowerCase();
}

/** Whether a request that may destroy data named this id, and got through. */
export function mayBeGone(id: string, exchanges: readonly Exchange[]): boolean {
  return exchanges.some((it) => isPaidRoute(it) && isSuccess(it) && it.request.url.includes(id));
}

/** Names in lower case, with repeated headers joined. */
export function byName(headers: [name: string, value: string][]): Record<string, string> {
  const joined = new Map<string, string>();
  for (const [typed, value] of headers) {
    const name = typed.toLowerCase();
    joined.set(name, joined.has(name) ? `${joined.get(name)}, ${value}` : value);
  }
  return Object.fromEntries(joined);
}
