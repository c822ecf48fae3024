import { TargetError } from "../../../lib/basics/setup-error.ts";
import { type Api, KEY_VARIABLES } from "../../../lib/model/api/terms.ts";
import type { Exchange } from "../../../lib/model/runs/exchange.ts";
import type { Context, Outgoing, Probe, Session } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { replyOf } from "../subjects/reply.ts";
import { freeRequest, plainBody } from "./bodies.ts";

/** An error that says what answered in place of the API, when the response cannot be the API's own. */
export function whyNotTheApi({ contract }: Context, exchange: Exchange): TargetError | undefined {
  const reply = replyOf(exchange);
  if (!reply || reply.status >= 500 || reply.status === 429) return undefined;
  const { status, mediaType } = reply;
  const { url } = exchange.request;
  if (status >= 300 && status < 400) {
    // A login's address may hold a token after its path.
    const [location] = (reply.headers.location ?? "").split(/[?#]/);
    return new TargetError(
      "url",
      `${url} redirects (${status}) to ${JSON.stringify(location)}. Redirects are never followed: give the final URL.`,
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
    const other = exchange.api === "v3" ? "v2" : "v3";
    return new TargetError(
      "url",
      `${url} is not Vera's API: it gave a bare ${status}. Check the base URL. If it has only ${other}, give --api ${other}.`,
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
const EMPTY_BODY: Outgoing = { purpose: "contact", label: "an empty object", body: {} };

function plainQuestion(context: Context, api: Api): Outgoing {
  const label = "a plain question, to see whether the model is up";
  return {
    purpose: "question",
    label,
    body: plainBody(context, api),
    paid: true,
    urgent: true,
    repeat: true,
  };
}

/** Sends an empty body, and gives the API up if something else answers. */
async function makeContact(context: Context, session: Session): Promise<void> {
  const exchange = await session.send(EMPTY_BODY);
  const error = exchange && whyNotTheApi(context, exchange);
  if (!error) return;
  session.block(error.message);
  session.abandonApi(error);
}

export function v2Contact(context: Context): Probe {
  const cost = { requests: 1, answers: 0 };
  return {
    id: "v2.contact",
    round: "contact",
    cost,
    witnesses: [EMPTY_BODY],
    control: plainQuestion(context, "v2"),
    run: (it) => makeContact(context, it),
  };
}

const NO_V3_ACCESS = `${KEY_VARIABLES.main} is not enabled for v3. Ask Vera to enable it, or give --api v2.`;

export function lacksAccess(exchange: Exchange): boolean {
  return errorCode(exchange) === "access_not_enabled";
}

/** A free request that shows whether the target is the API and lets the key use v3. If v3 is `needed`, it must. */
export function v3Contact(context: Context, needed = true): Probe {
  return {
    id: "v3.contact",
    round: "contact",
    cost: { requests: 1, answers: 0 },
    witnesses: [freeRequest(context, "witness", ""), EMPTY_BODY],
    control: plainQuestion(context, "v3"),
    async run(session) {
      const exchange = await session.send(
        freeRequest(context, "unknown-thread", "a thread that does not exist"),
      );
      if (!exchange) return;
      if (lacksAccess(exchange)) {
        if (needed) session.block(NO_V3_ACCESS);
        session.abandonApi();
      }
      // A strange 404 may be the API's own fault, so a second request decides.
      else if (whyNotTheApi(context, exchange)) await makeContact(context, session);
    },
  };
}
