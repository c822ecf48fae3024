import type { Schema } from "../../../lib/contract/schema.ts";
import { type Check, check } from "../../../lib/model/check.ts";
import { isPaid } from "../../../lib/model/exchange.ts";
import { dig } from "../../../lib/model/json.ts";
import { type Breach, breachAt, type Outcome, unseen } from "../../../lib/model/outcome.ts";
import { type Api, KEY_VARIABLES } from "../../../lib/model/terms.ts";
import type { Catalogue, Context, Outgoing } from "../../../lib/run/probe.ts";
import { errorCode, responseJson } from "../../../lib/wire/read.ts";
import { breachesOf, errors, excerpt, isJson, type Reply } from "../../subjects/reply.ts";
import { reference } from "../sources.ts";

/** Requests to use up the low-quota key: those that are planned, and the most if the budget has room. */
const EXHAUSTING = { planned: 6, most: { free: 60, standard: 60, full: 200 } };

export const throttles = errors.where(({ status }) => status === 429, "no request was answered with 429");

/** Judges an error's body by a schema, and its code by those of its status. */
export function expectEnvelope(reply: Reply, schema: Schema, codes: string[] = []): Outcome {
  const { status, exchange, mediaType } = reply;
  if (!isJson(reply)) {
    return mediaType === "application/json" ? `the ${status} is not JSON` : unseen("no error was JSON");
  }
  const breaches = breachesOf(schema, responseJson(exchange), ["invalid", "forbidden"]);
  const code = errorCode(exchange);
  if (breaches.length === 0 && typeof code === "string" && codes.length > 0 && !codes.includes(code)) {
    breaches.push(breachAt("/error/code", `is ${excerpt(code)}, not ${codes.join(" or ")}`));
  }
  return breaches.map((breach) => inStatus(status, breach));
}

function inStatus(status: number, breach: Breach): Breach {
  return { ...breach, message: `in the ${status}, ${breach.message}` };
}

/** For errors from layers that come before the route, which have no `metadata`. */
export function expectBareEnvelope(reply: Reply, schema: Schema): Outcome {
  if (dig(responseJson(reply.exchange), "metadata") === undefined) return expectEnvelope(reply, schema);
  return inStatus(reply.status, breachAt("/metadata", "does not belong"));
}

/** `freeRequest` is a request that costs no answer, to repeat until the low-quota key is throttled. */
export function rateLimit(api: Api, { contract, scope }: Context, freeRequest: Outgoing): Catalogue {
  const id = `${api}.errors.rate-limit` as const;
  return {
    checks: [
      check({
        id,
        level: "MUST",
        statement: "A 429 is a rate_limited error, with no metadata",
        source: reference(api, "response 429"),
        probes: [id],
        over: throttles,
        test: (reply) =>
          isJson(reply)
            ? expectBareEnvelope(reply, contract[api].responses.get(429)?.body ?? {})
            : "the 429 is not JSON",
      }),
    ],
    probes: [
      {
        id,
        round: "last",
        needs: ["rateLimited"],
        cost: { requests: EXHAUSTING.planned, answers: 0 },
        async run(session) {
          const outgoing: Outgoing = {
            ...freeRequest,
            label: "using up the low quota",
            key: "rateLimited",
            wantsThrottle: true,
          };
          for (let sent = 0; sent < EXHAUSTING.most[scope.profile]; sent++) {
            const exchange = await (sent < EXHAUSTING.planned
              ? session.send(outgoing)
              : session.sendSpare(outgoing));
            const status = exchange?.response?.status;
            if (status === 401) session.block(`The target refused ${KEY_VARIABLES.rateLimited} (401).`);
            if (!exchange || !status || status === 401 || status >= 429 || isPaid(exchange)) return;
          }
        },
      },
    ],
  };
}

export function errorExtraFields(api: Api, { contract }: Context): Check {
  const { responses } = contract[api];
  return check({
    id: `${api}.errors.extra-fields`,
    level: "SHOULD",
    statement: "An error has only documented fields",
    source: reference(api, "responses"),
    probes: [`${api}.body.question`],
    over: errors.where((reply) => isJson(reply) && responses.get(reply.status)?.body),
    test: ({ status, exchange }) =>
      breachesOf(responses.get(status)?.body ?? {}, responseJson(exchange), ["undocumented"])
        .filter(({ path }) => path !== "/metadata")
        .map((breach) => inStatus(status, breach)),
  });
}
