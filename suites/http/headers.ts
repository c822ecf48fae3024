import { misfit } from "../../lib/contract/routes.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import { badHeader } from "../../lib/model/checks/outcome.ts";
import { named } from "../../lib/model/checks/quote.ts";
import { isPaid } from "../../lib/model/runs/exchange.ts";
import { type Outgoing, sending } from "../../lib/run/probe.ts";
import { answerOf } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { posts, postsByStatus, replies, reusedId, successes, withVariant } from "../shared/subjects/reply.ts";
import { guide, must, reference, type Section } from "../shared/topic.ts";

const REQUEST_ID = "x-vera-request-id";

const ASKING = {
  "access-control-request-method": "POST",
  "access-control-request-headers": "content-type,x-api-key",
};

/** Sent with every v3 request of the suite, as a server may add CORS headers on one path only. */
export const ORIGIN = { origin: "https://partner.example" };

/** Allow-lists often keep a developer's own machine. */
export const LOCAL_ORIGIN = "http://localhost:3000";

export function preflight(origin: string): Outgoing {
  const label = `a preflight from ${origin}`;
  return { purpose: "preflight", label, method: "OPTIONS", key: "none", headers: { ...ASKING, origin } };
}

export const v3Headers: Section = () => [
  must("v3.http.request-id", {
    impact: "minor",
    statement: `Every success has a non-empty ${REQUEST_ID}`,
    source: guide("Errors"),
    probes: ["v3.ask.plain", "v3.refusal.streamed"],
    over: successes,
    cases: BOTH_LANES,
    test: ({ headers }) => (headers[REQUEST_ID] ? undefined : badHeader(REQUEST_ID, headers[REQUEST_ID])),
  }),

  must("v3.http.no-request-id-on-errors", {
    impact: "minor",
    statement: `No error has ${REQUEST_ID}`,
    source: guide("Errors"),
    probes: ["v3.auth.*", "v3.body.question", "v3.errors.rate-limit", "v3.refusal.json"],
    over: postsByStatus.where(({ status }) => status >= 400, "no error was returned"),
    test: ({ headers, status }) =>
      REQUEST_ID in headers
        ? {
            message: `the ${status} has the header ${REQUEST_ID}, which only a success may have`,
            mark: markAt(REQUEST_ID),
          }
        : undefined,
  }),

  must("v3.http.fresh-ids", {
    impact: "minor",
    statement: "Each answer has a new request id and a new message id",
    source: reference("v3", "response 200"),
    probes: ["v3.ask.plain"],
    over: successes,
    cases: BOTH_LANES,
    test: (reply, evidence) => [
      ...reusedId(reply, evidence, REQUEST_ID),
      ...reusedId(reply, evidence, "/message_id", ({ exchange }) => answerOf(exchange)?.json?.message_id),
    ],
  }),

  must("v3.http.no-cors", {
    impact: "minor",
    statement: "No response has an Access-Control header, not even a preflight's",
    source: reference("v3", "introduction"),
    probes: ["v3.http.preflight", "v3.ask.plain", "v3.auth.wrong-key", "v3.body.question"],
    over: withVariant(replies, (it) => `${it.exchange.request.method} ${it.status}`).where(
      ({ intent }) => intent.purpose !== "aside",
    ),
    cases: [
      { name: "a preflight", is: ({ intent }) => intent.purpose === "preflight" },
      { name: "an answer", is: ({ exchange }) => isPaid(exchange) },
      { name: "an error", is: ({ ok }) => !ok },
    ],
    test({ headers, status }) {
      const found = Object.keys(headers).filter((name) => name.startsWith("access-control-"));
      return (
        found[0] && {
          message: `the ${status} has ${found.map(named).join(", ")}, though v3 must send no CORS header`,
          mark: markAt(found[0]),
        }
      );
    },
  }),
  sending("v3.http.preflight", [ORIGIN.origin, LOCAL_ORIGIN].map(preflight)),
];

/** The check exists only with a spec or an overlay that marks a response header as required. Vera's marks none. */
export const requiredHeaders: Section = ({ contract }, api) => {
  const { responses } = contract[api];
  const dueWith = (status: number): [string, Schema][] =>
    Object.entries(responses.get(status)?.requiredHeaders ?? {});
  if (![...responses.keys()].some((status) => dueWith(status).length > 0)) return [];
  return [
    must(`${api}.http.required-headers`, {
      statement: "Each response has the headers that the spec requires of its status",
      source: "The spec, with its overlays",
      probes: [`${api}.ask.plain*`, `${api}.auth.*`, `${api}.body.question`, `${api}.errors.*`],
      over: posts.where(
        ({ status }) => dueWith(status).length > 0,
        "no response had a status that requires a header",
      ),
      test: ({ status, headers }) =>
        dueWith(status).flatMap(([name, schema]) => {
          const value = headers[name];
          const wrong = value === undefined ? "is missing" : misfit(schema, value);
          return wrong
            ? { ...badHeader(name, value), message: `the header ${name} ${wrong} on a ${status}` }
            : [];
        }),
    }),
  ];
};
