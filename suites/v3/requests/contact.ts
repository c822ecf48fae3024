import { KEY_VARIABLES } from "../../../lib/model/api/terms.ts";
import { type Exchange, isPaid } from "../../../lib/model/runs/exchange.ts";
import type { Context, Probe, Session } from "../../../lib/run/probe.ts";
import { errorCode } from "../../../lib/wire/read.ts";
import { EMPTY_BODY, makeContact, whyNotTheApi } from "../../common/requests/contact.ts";
import { freeBody } from "../bodies.ts";

const NO_V3_ACCESS = `${KEY_VARIABLES.main} is not enabled for v3. Ask Vera to enable it, or give --api v2.`;

export function lacksAccess(exchange: Exchange): boolean {
  return errorCode(exchange) === "access_not_enabled";
}

/** A free request that shows whether the target is the API and lets the key use v3. If v3 is `needed`, it must. */
export function contact(context: Context, needed = true): Probe {
  return {
    id: "v3.contact",
    round: "contact",
    cost: { requests: 1, answers: 0 },
    witnesses: [{ purpose: "witness", label: "", body: freeBody(context), noSuchThread: true }, EMPTY_BODY],
    async run(session) {
      const label = "a thread that does not exist";
      const body = freeBody(context);
      const exchange = await session.send({ purpose: "unknown-thread", label, body, noSuchThread: true });
      if (lacksAccess(exchange)) {
        if (needed) session.block(NO_V3_ACCESS);
        session.abandonApi();
      }
      // A strange 404 may be the API's own fault, so a second request decides.
      else if (whyNotTheApi(context, exchange)) await makeContact(context, session);
    },
  };
}

/** Whether this target answers for a thread that does not exist, so that valid bodies are not free on it. */
export function chargesForUnknownThreads(session: Session): boolean {
  return session
    .evidence()
    .some((exchange) => exchange.intent.purpose === "unknown-thread" && isPaid(exchange));
}
