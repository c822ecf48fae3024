import { dig, isObject } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import { requiredAt } from "../../../lib/model/checks/outcome.ts";
import { responseJson } from "../../../lib/wire/read.ts";
import { errorExtraFields, expectEnvelope, throttles } from "../../common/requests/errors.ts";
import { rateLimit } from "../../common/requests/rate-limit.ts";
import { withStatus } from "../../subjects/cases.ts";
import { errors, excerpt, statusChecks } from "../../subjects/reply.ts";
import { must, reference, type Topic } from "../../topic.ts";
import { plainBody } from "../bodies.ts";

export const errorBodies: Topic = (context) => {
  const { responses } = context.contract.v2;
  const chatError = responses.get(400)?.body ?? {};
  // The echo checks judge `metadata`, which need not be valid after an invalid request.
  const envelope: Schema = { ...chatError, properties: { ...chatError.properties, metadata: {} } };

  return [
    must("v2.errors.envelope", {
      statement:
        "A 400, 413 or 422 is {error: {code, message}, metadata}, with that status's code; a 500 may be flat",
      source: reference("v2", "schemas ChatError and Error"),
      probes: [
        "v2.body.question",
        "v2.body.metadata",
        "v2.body.not-json",
        "v2.refusal.json",
        "v2.limits.too-long-json",
      ],
      yieldsTo: statusChecks("v2"),
      over: errors.where(({ status }) => responses.get(status)?.codes.length),
      cases: [
        withStatus(400),
        withStatus(413, { profile: "standard" }),
        withStatus(422, { needs: ["refusedQuestion"] }),
      ],
      test(reply) {
        const { body = {}, codes } = responses.get(reply.status) ?? {};
        const flat = reply.status === 500 && !isObject(dig(responseJson(reply.exchange), "error"));
        return expectEnvelope(reply, flat ? body : envelope, codes);
      },
    }),

    errorExtraFields("v2", context),
    ...rateLimit("v2", context, {
      purpose: "exhaust",
      label: "",
      body: { ...plainBody(context), question: "" },
    }),

    must("v2.errors.rate-limit-headers", {
      statement:
        "A 429 has Retry-After, RateLimit-Limit, RateLimit-Remaining and RateLimit-Reset, as integers",
      source: reference("v2", "response 429"),
      probes: ["v2.errors.rate-limit"],
      over: throttles,
      test: ({ headers }) =>
        Object.entries(responses.get(429)?.headers ?? {}).flatMap(([name, { type }]) => {
          const value = headers[name];
          if (value !== undefined && (type !== "integer" || /^\d+$/.test(value))) return [];
          return requiredAt(
            name,
            `is ${value === undefined ? "missing" : `${excerpt(value)}, not a whole number`}`,
          );
        }),
    }),
  ];
};
