import { dig, isObject, type Json, type Path, pointer } from "../../lib/basics/json.ts";
import { memoize } from "../../lib/basics/memoize.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import { RAW_TEXT } from "../../lib/model/checks/mark.ts";
import { type Breach, breach, breachAt, type Outcome, unseen } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { hasStackTrace } from "../../lib/privacy/allowed.ts";
import { errorCode, responseJson, responseText, streamOf } from "../../lib/wire/read.ts";
import { withStatus } from "../shared/subjects/cases.ts";
import { breachesOf } from "../shared/subjects/fields.ts";
import { errors, isJson, posts, type Reply, statusChecks, throttles } from "../shared/subjects/reply.ts";
import { guide, must, reference, type Section, should, type Topic } from "../shared/topic.ts";
import { refusal } from "./refusal.ts";

const OF_FIELDS = [
  "v3.body.question",
  "v3.body.country",
  "v3.body.thread-id",
  "v3.tools.unknown-id",
] as const;
const rejections = errors.where(({ status }) => status === 400, "no request was answered with 400");
const unparsed = ({ intent }: Reply): boolean => intent.purpose === "unparsable";
const aboutFields = rejections.where(({ intent }) => intent.mistake?.path.length);

function notJson({ status }: Reply): Breach {
  return breach("malformed", `the ${status}'s body is not JSON`, RAW_TEXT);
}

/** Judges an error's body by a schema, and its code by those of its status. */
function expectEnvelope(reply: Reply, schema: Schema, codes: string[] = []): Outcome {
  const { status, exchange, mediaType } = reply;
  if (!isJson(reply)) {
    return mediaType === "application/json" ? notJson(reply) : unseen("no error was JSON");
  }
  const breaches = breachesOf(schema, responseJson(exchange), ["invalid", "forbidden"]);
  const code = errorCode(exchange);
  if (breaches.length === 0 && typeof code === "string" && codes.length > 0 && !codes.includes(code)) {
    breaches.push(breachAt("/error/code", `is ${quoted(code)}, not ${codes.join(" or ")}`, "wrong-code"));
  }
  return breaches.map((breach) => inStatus(status, breach));
}

function inStatus(status: number, breach: Breach): Breach {
  return { ...breach, message: `in the ${status} response, ${breach.message}` };
}

/** For errors from layers that come before the route, which have no `metadata`. */
function expectBareEnvelope(reply: Reply, schema: Schema): Outcome {
  if (dig(responseJson(reply.exchange), "metadata") === undefined) return expectEnvelope(reply, schema);
  return inStatus(reply.status, breachAt("/metadata", "must not be there", "unexpected"));
}

/** The words of a body's names and values. JSON's escapes part words, and are none themselves. */
const wordsOf = memoize(({ exchange }: Reply) => {
  const text = JSON.stringify(responseJson(exchange) ?? "").replace(/\\(u....|.)/g, " ");
  return new Set(text.toLowerCase().match(/\w+/g));
});

const v3Errors: Section = (context) => {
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
        const found = names
          .map((name) => String(name).toLowerCase())
          .find((name) => wordsOf(reply).has(name) && others.some((other) => !wordsOf(other).has(name)));
        const field = reply.intent.mistake?.rule === "unknown-field" ? "*" : path[0];
        return found
          ? {
              path: `/${field}`,
              message:
                "the 400 names the invalid field or its value, where the documents promise a generic message",
              mark: { in: "text", quote: found },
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
  ];
};

const v2Errors: Section = (context) => {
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
  ];
};

/** The errors, and the streams that report one in a frame. */
const failures = posts.where(
  ({ status, exchange }) => status >= 400 || streamOf(exchange)?.frames.some(isErrorFrame),
  errors.none,
);

function isErrorFrame({ type = "" }: Frame): boolean {
  return /error$|^abort$|^data-stop$/.test(type);
}

/** The places of the strings that hold a stack trace. An echo and a tool's input are not the server's own words. */
function tracesIn(value: Json | undefined, path: Path = []): string[] {
  if (typeof value === "string") return hasStackTrace(value) ? [pointer(path)] : [];
  if (typeof value !== "object" || value === null || path[0] === "metadata" || path[0] === "input") return [];
  return Object.entries(value).flatMap(([step, member]) => tracesIn(member, [...path, step]));
}

function traces({ exchange }: Reply): Breach[] {
  const what = "holds a stack trace or a path of the server's files";
  const frames = streamOf(exchange)?.frames.filter(isErrorFrame);
  const json = responseJson(exchange);
  if (!frames && json === undefined)
    return hasStackTrace(responseText(exchange)) ? [breach("unexpected", `the body ${what}`)] : [];
  return (frames ?? [{ json, number: undefined }]).flatMap(({ json, number: frame }) =>
    tracesIn(json)
      .slice(0, 1)
      .map((path) => ({ ...breachAt(path, what, "unexpected"), frame })),
  );
}

const anyError: Section = ({ contract }, api) => {
  const { responses } = contract[api];
  return [
    must(`${api}.errors.rate-limit`, {
      statement: "A 429 is a rate_limited error, with no metadata",
      source: reference(api, "response 429"),
      probes: [`${api}.errors.rate-limit`],
      over: throttles,
      test: (reply) =>
        isJson(reply) ? expectBareEnvelope(reply, responses.get(429)?.body ?? {}) : notJson(reply),
    }),

    should(`${api}.errors.no-traces`, {
      impact: "major",
      statement: "No error holds a stack trace or a path of the server's files",
      source: `${reference(api, "responses")}; hiding these is customary`,
      probes: [`${api}.body.question`, `${api}.body.not-json*`, `${api}.auth.wrong-key`],
      over: failures,
      test: traces,
    }),

    should(`${api}.errors.extra-fields`, {
      statement: "An error has only documented fields",
      source: reference(api, "responses"),
      probes: [`${api}.body.question`],
      over: errors.where((reply) => isJson(reply) && responses.get(reply.status)?.body),
      test: ({ status, exchange }) =>
        breachesOf(responses.get(status)?.body ?? {}, responseJson(exchange), ["undocumented"])
          .filter(({ path }) => path !== "/metadata")
          .map((breach) => inStatus(status, breach)),
    }),
  ];
};

export const errorEnvelopes: Topic = { v3: [v3Errors], v2: [v2Errors], both: [anyError, refusal] };
