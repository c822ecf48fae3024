// Recognises a reply that a host or its firewall gave in place of the API.

import { dig, isObject } from "../basics/json.ts";
import { type Exchange, mediaType } from "../model/runs/exchange.ts";
import { responseJson } from "./read.ts";

export interface HostReply {
  /** "Vercel's firewall". */
  name: string;
  /** How to let the suite through, as a sentence. */
  remedy: string;
  /** It wants a login, so no retry can help. */
  isLogin?: boolean;
}

const BYPASS = "--header 'x-vercel-protection-bypass: SECRET'";
const ALLOW = "Have it allow the suite's address, or its User-Agent, vera-conformance.";
/** Errors of Vercel's that the server's own code causes, by crashing. */
const CRASH = /INVOCATION_FAILED$|^NO_RESPONSE_FROM_FUNCTION$/;

export function hostReplyOf(exchange: Exchange): HostReply | undefined {
  const { response, intent } = exchange;
  if (!response || response.status < 300) return undefined;
  const { status, headers } = response;
  const error = headers["x-vercel-error"];
  if (status === 401) {
    const isProtected =
      isObject(dig(responseJson(exchange), "protection")) ||
      (headers.server === "Vercel" && mediaType(headers) === "text/html");
    if (isProtected || error)
      return {
        name: "Vercel's deployment protection",
        remedy: `Pass its secret with ${BYPASS}.`,
        isLogin: true,
      };
  }
  if ("x-vercel-mitigated" in headers)
    return { name: "Vercel's firewall", remedy: `${ALLOW} For its bot challenge, ${BYPASS} will do.` };
  if ("cf-mitigated" in headers) return { name: "Cloudflare's firewall", remedy: ALLOW };
  if (error && !CRASH.test(error))
    return { name: "Vercel", remedy: "Its x-vercel-error header names the cause." };
  // The API's own 403s are JSON, and are owed only to a key that lacks something.
  const isOwed = intent.key === "noAccess" || intent.key === "noTools";
  const isPage = [403, 406].includes(status) && mediaType(headers) === "text/html" && !isOwed;
  // Such a page at first contact is a setup error, which the contact probe reports.
  const isOfRun = exchange.operation !== "preflight" && !exchange.probe?.endsWith(".contact");
  return isPage && isOfRun ? { name: "A firewall", remedy: ALLOW } : undefined;
}
