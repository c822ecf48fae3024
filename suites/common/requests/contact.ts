import { TargetError } from "../../../lib/basics/setup-error.ts";
import type { Exchange } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Session } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { excerpt, replyOf } from "../../subjects/reply.ts";

/** An error that says what answered in place of the API, when the response cannot be the API's own. */
export function whyNotTheApi({ contract }: Context, exchange: Exchange): TargetError | undefined {
  const reply = replyOf(exchange);
  if (!reply || reply.status >= 500 || reply.status === 429) return undefined;
  const { status, headers, mediaType } = reply;
  const { url } = exchange.request;
  if (status >= 300 && status < 400) {
    const to = excerpt(headers.location ?? "");
    return new TargetError(
      "url",
      `${url} redirects (${status}) to ${to}. Redirects are never followed: give the final URL.`,
    );
  }
  if (status === 407) {
    return new TargetError(
      "network",
      "Your network's proxy wants a login (407). Put it in HTTPS_PROXY's URL.",
    );
  }
  const code = errorCode(exchange);
  if (contract[exchange.api].responses.get(status)?.codes.some((known) => known === code)) return undefined;
  if (status === 404 || status === 405) {
    return new TargetError(
      "url",
      `${url} is not Vera's API: it gave a bare ${status}. Check the base URL, and --api.`,
    );
  }
  if (status !== 403 && status !== 451 && (mediaType !== "text/html" || status === 400)) return undefined;
  return new TargetError(
    "network",
    `A proxy or gateway on the network, not Vera's API, answered ${url} with a block page (${status}). ` +
      "Have it allow this host, or pass its login with --header.",
  );
}

/** Any real server rejects it, at no cost. */
export const EMPTY_BODY: Outgoing = { purpose: "contact", label: "an empty object", body: {} };

/** Sends an empty body, and gives the API up if something else answers. */
export async function makeContact(context: Context, session: Session): Promise<void> {
  const exchange = await session.send(EMPTY_BODY);
  const error = whyNotTheApi(context, exchange);
  if (!error) return;
  session.block(error.message);
  session.abandonApi(error);
}
