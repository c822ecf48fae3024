import type { JsonObject } from "../../lib/basics/json.ts";
import { dig } from "../../lib/basics/json.ts";
import { API } from "../../lib/model/api/apis.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { KEY_VARIABLES } from "../../lib/model/api/terms.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import { CONTENT_TYPE, RAW_TEXT } from "../../lib/model/checks/mark.ts";
import type { Outcome } from "../../lib/model/checks/outcome.ts";
import { breach, unseen } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { UNKNOWN_CALLER } from "../../lib/model/runs/exchange.ts";
import { type Outgoing, sending } from "../../lib/run/probe.ts";
import { responseJson, responseText } from "../../lib/wire/read.ts";
import { plainBody } from "../shared/requests/bodies.ts";
import { BODIES } from "../shared/requests/invalid-bodies.ts";
import { pairs } from "../shared/requests/pairs.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { blockIfUnusable } from "../shared/subjects/keys.ts";
import { anyGot, atGate, expectError, mismatch, type Reply, repliesTo } from "../shared/subjects/reply.ts";
import { guide, must, type Section, type Topic, withUsual } from "../shared/topic.ts";

/** Holds for the plain-text 401. */
function expectUnauthorized(reply: Reply): Outcome {
  if (reply.status !== 401) return mismatch(reply, "401");
  const text = responseText(reply.exchange).trim();
  if (text !== "Unauthorized")
    return breach("wrong-value", `the 401's body is ${quoted(text)}, not "Unauthorized"`, RAW_TEXT);
  return reply.mediaType === "text/plain"
    ? undefined
    : breach(
        "wrong-type",
        `the 401's Content-Type is ${quoted(reply.headers["content-type"])}, not text/plain`,
        CONTENT_TYPE,
      );
}

const WRONG_KEYS = {
  wrong: "a made-up key",
  longer: "the key with a character added",
  shorter: "the key less its last character",
  recased: "the key in the other letter case",
  empty: "an empty key header",
};
const LABELS = { ...WRONG_KEYS, none: "no key header" };

export function keyRequest(key: keyof typeof LABELS, body: JsonObject): Outgoing {
  const purpose = key === "none" ? "missing-key" : key === "empty" ? "empty-key" : "wrong-key";
  return { purpose, label: LABELS[key], key, body };
}

function expectJsonUnauthorized(reply: Reply): Outcome {
  if (reply.status !== 401) return mismatch(reply, "401");
  const documented = dig(responseJson(reply.exchange), "error") === "unauthorized";
  if (documented && reply.mediaType === "application/json") return undefined;
  if (expectUnauthorized(reply))
    return breach(
      documented ? "wrong-type" : "wrong-value",
      'the 401 is neither the JSON {"error":"unauthorized"} nor the plain text "Unauthorized"',
      documented ? CONTENT_TYPE : RAW_TEXT,
    );
  if (reply.intent.caller === UNKNOWN_CALLER) return unseen("the request may have had a wrong key");
  return breach(
    "suspected",
    'the 401 is plain text. The API reference allows that, but the guide tells clients to expect {"error":"unauthorized"}',
    RAW_TEXT,
  );
}

const WITHOUT_KEY: Record<Api, { statement: string; test(reply: Reply): Outcome }> = {
  v3: {
    statement: 'No key header gets 401 with {"error":"unauthorized"}; the plain-text form warns',
    test: expectJsonUnauthorized,
  },
  v2: { statement: "No key header gets 401 with the plain text Unauthorized", test: expectUnauthorized },
};

const keys: Section = (context, api) => {
  // The body is valid, since a server may validate before it looks at the key.
  const body = BODIES[api].base(context);
  const request = (key: keyof typeof LABELS, lane: JsonObject = {}): Outgoing =>
    keyRequest(key, { ...body, ...lane });
  const { must } = withUsual({ source: API[api].sources.keys });
  const later = { round: "variations" } as const;
  const json = { stream: false };

  return [
    must(`${api}.auth.wrong-key`, {
      impact: "critical",
      statement: "A wrong key gets 401 with the plain text Unauthorized",
      probes: [`${api}.auth.wrong-key*`],
      over: repliesTo("wrong-key", "empty-key"),
      // An empty header may be taken for a wrong key or for none, so any 401 will do.
      cases: Object.entries(WRONG_KEYS).map(([key, name]) => ({
        name,
        is: ({ intent }: Reply) => intent.key === key,
      })),
      test: (reply) =>
        reply.intent.key === "empty" && reply.status === 401
          ? undefined
          : atGate(reply, expectUnauthorized(reply)),
    }),

    must(`${api}.auth.missing-key`, {
      impact: "critical",
      probes: [`${api}.auth.missing-key*`],
      over: repliesTo("missing-key"),
      statement: WITHOUT_KEY[api].statement,
      cases: BOTH_LANES,
      test: (reply) => atGate(reply, WITHOUT_KEY[api].test(reply)),
    }),
    sending(`${api}.auth.wrong-key`, [request("wrong")]),
    sending(`${api}.auth.missing-key`, [request("none")]),
    sending(
      `${api}.auth.wrong-key-variations`,
      [request("longer", json), request("shorter"), request("recased"), request("empty")],
      later,
    ),
    sending(`${api}.auth.missing-key-variations`, [request("none", json)], later),
  ];
};

const ON_V2: Outgoing = { purpose: "aside", label: "an empty body on v2", path: API.v2.path, body: {} };

/** A 401 for a key without v3 is the server's fault only if v2, which refuses a made-up key, takes this one. */
function worksOnV2(evidence: Evidence): boolean {
  return anyGot(evidence, "aside", 401, "wrong") && anyGot(evidence, "aside", 400, "noAccess");
}

const v3Access: Section = (context) => [
  must("v3.auth.access", {
    impact: "critical",
    statement: "A key that is not enabled for v3 gets 403 access_not_enabled",
    source: guide("Errors"),
    probes: ["v3.auth.access"],
    over: repliesTo("no-access"),
    cases: BOTH_LANES,
    test(reply, evidence) {
      if (reply.status === 401 && !worksOnV2(evidence))
        return unseen(`the target refused ${KEY_VARIABLES.noAccess}`);
      return atGate(reply, expectError(reply, 403, "access_not_enabled", context.contract));
    },
  }),

  {
    id: "v3.auth.access",
    needs: ["noAccess"],
    cost: { requests: 3, answers: 0 },
    async run(session) {
      // With no thread, so that no other error can win.
      for (const stream of [true, false]) {
        const body = { ...plainBody(context, "v3"), stream };
        // A server may remember, from v2, that the key is good.
        if (!stream && context.scope.apis.length > 1) await session.send({ ...ON_V2, key: "noAccess" });
        const exchange = await session.send({
          purpose: "no-access",
          label: "a key without v3",
          key: "noAccess",
          body,
        });
        if (exchange?.response?.status === 401) {
          for (const key of ["wrong", "noAccess"] as const) await session.send({ ...ON_V2, key });
          if (!worksOnV2(session.evidence())) blockIfUnusable(session, exchange);
        }
        if (exchange?.response?.status !== 403) return;
      }
    },
  },
];

const v2Pairs: Section = (context) => [
  sending("v2.auth.wrong-key-pairs", pairs(context).keys, { round: "variations" }),
];

export const access: Topic = { both: [keys], v3: [v3Access], v2: [v2Pairs] };
