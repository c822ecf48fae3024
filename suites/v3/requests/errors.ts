import { dig, isObject, type Json } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import { requiredAt } from "../../../lib/model/checks/outcome.ts";
import { responseJson } from "../../../lib/wire/read.ts";
import { retryAfterMs } from "../../../lib/wire/trouble.ts";
import {
  errorExtraFields,
  expectBareEnvelope,
  expectEnvelope,
  notJson,
  throttles,
} from "../../common/requests/errors.ts";
import { rateLimit } from "../../common/requests/rate-limit.ts";
import { withStatus } from "../../subjects/cases.ts";
import { errors, excerpt, isJson, type Reply, statusChecks } from "../../subjects/reply.ts";
import { guide, must, reference, should, type Topic } from "../../topic.ts";
import { freeBody } from "../bodies.ts";

const OF_FIELDS = [
  "v3.body.question",
  "v3.body.country",
  "v3.body.thread-id",
  "v3.tools.unknown-id",
] as const;
const rejections = errors.where(({ status }) => status === 400, "no request was answered with 400");
const unparsed = ({ intent }: Reply): boolean => intent.purpose === "unparsable";
const aboutFields = rejections.where(({ intent }) => intent.mistake?.path.length);

function strings(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  if (Array.isArray(value)) return value.flatMap(strings);
  return isObject(value) ? Object.entries(value).flatMap(([key, member]) => [key, ...strings(member)]) : [];
}

const wordsOf = memoize(
  ({ exchange }: Reply) => new Set(strings(responseJson(exchange)).join(" ").toLowerCase().match(/\w+/g)),
);

export const errorBodies: Topic = (context) => {
  const { responses } = context.contract.v3;
  const flat = responses.get(400)?.body ?? {};
  return [
    must("v3.errors.validation", {
      statement: "A 400 is the flat {error, message, code: VALIDATION_ERROR}, with no metadata",
      source: reference("v3", "schema ValidationError"),
      probes: [...OF_FIELDS, "v3.body.unknown-field*"],
      over: rejections.where((reply) => !unparsed(reply)),
      test: (reply) => expectBareEnvelope(reply, flat),
    }),

    should("v3.errors.validation-not-json", {
      statement: "The 400 for a body that is absent or not JSON has the same flat form",
      source: reference("v3", "schema ValidationError"),
      probes: ["v3.body.not-json*"],
      over: rejections.where(unparsed),
      test: (reply) => (isJson(reply) ? expectBareEnvelope(reply, flat) : notJson(reply)),
    }),

    must("v3.errors.generic", {
      impact: "minor",
      statement: "A 400 does not name the offending field",
      source: guide("Errors"),
      probes: [...OF_FIELDS, "v3.body.unknown-field"],
      over: aboutFields,
      test(reply, evidence) {
        const path = reply.intent.mistake?.path ?? [];
        const names = [path[0], dig(reply.sent, ...path)].filter(
          (name) => typeof name === "string" && name.length > 3,
        );
        const others = aboutFields.in(evidence).filter(({ intent }) => intent.mistake?.path[0] !== path[0]);
        // A word that every 400 has is part of a fixed message, whatever field it happens to spell.
        const named = names
          .map((name) => String(name).toLowerCase())
          .find((name) => wordsOf(reply).has(name) && others.some((other) => !wordsOf(other).has(name)));
        const field = reply.intent.mistake?.rule === "unknown-field" ? "*" : path[0];
        return named
          ? {
              path: `/${field}`,
              message: "the 400 names the field or its value",
              mark: { in: "text", quote: named },
            }
          : undefined;
      },
    }),

    must("v3.errors.envelope", {
      statement: "A 403, 404, 409, 413, 422 or 500 is {error: {code, message}}, with a code of that status",
      source: reference("v3", "schema AgentChatError"),
      probes: ["v3.auth.access", "v3.tools.not-enabled", "v3.ask.plain", "v3.refusal.json", "v3.limits.*"],
      yieldsTo: statusChecks("v3"),
      over: errors.where(({ status }) => responses.get(status)?.codes.length),
      cases: [
        withStatus(403, { needs: ["noAccess"] }),
        withStatus(404),
        withStatus(409),
        withStatus(413, { profile: "full" }),
        withStatus(422, { needs: ["refusedQuestion"] }),
      ],
      test: (reply) =>
        expectEnvelope(reply, responses.get(reply.status)?.body ?? {}, responses.get(reply.status)?.codes),
    }),

    errorExtraFields("v3", context),
    ...rateLimit("v3", context, {
      purpose: "exhaust",
      label: "",
      body: freeBody(context),
      noSuchThread: true,
    }),

    must("v3.errors.retry-after", {
      statement: "A 429 has a usable Retry-After",
      source: reference("v3", "response 429"),
      probes: ["v3.errors.rate-limit"],
      over: throttles,
      test({ headers: { "retry-after": value } }) {
        if (retryAfterMs(value, 0) !== undefined) return undefined;
        const found =
          value === undefined ? "is missing" : `is ${excerpt(value)}, neither whole seconds nor a date`;
        return { ...requiredAt("retry-after", found), message: `Retry-After ${found}` };
      },
    }),
  ];
};
