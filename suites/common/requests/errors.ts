import { dig } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Check } from "../../../lib/model/checks/check.ts";
import { RAW_TEXT } from "../../../lib/model/checks/mark.ts";
import { type Breach, breachAt, type Outcome, unseen } from "../../../lib/model/checks/outcome.ts";
import type { Context } from "../../../lib/run/probe.ts";
import { errorCode, responseJson } from "../../../lib/wire/read.ts";
import { breachesOf, errors, excerpt, isJson, type Reply } from "../../subjects/reply.ts";
import { reference, should } from "../../topic.ts";

export const throttles = errors.where(({ status }) => status === 429, "no request was answered with 429");

export function notJson({ status }: Reply): Breach {
  return { message: `the ${status} is not JSON`, mark: RAW_TEXT };
}

/** Judges an error's body by a schema, and its code by those of its status. */
export function expectEnvelope(reply: Reply, schema: Schema, codes: string[] = []): Outcome {
  const { status, exchange, mediaType } = reply;
  if (!isJson(reply)) {
    return mediaType === "application/json" ? notJson(reply) : unseen("no error was JSON");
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

export function errorExtraFields(api: Api, { contract }: Context): Check {
  const { responses } = contract[api];
  return should(`${api}.errors.extra-fields`, {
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
