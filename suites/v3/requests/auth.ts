import { dig } from "../../../lib/basics/json.ts";
import { API } from "../../../lib/model/api/apis.ts";
import { KEY_VARIABLES } from "../../../lib/model/api/terms.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import { CONTENT_TYPE, RAW_TEXT } from "../../../lib/model/checks/mark.ts";
import { unseen } from "../../../lib/model/checks/outcome.ts";
import type { Outgoing } from "../../../lib/run/probe.ts";
import { responseJson } from "../../../lib/wire/read.ts";
import { expectUnauthorized, auth as sharedAuth } from "../../common/requests/auth.ts";
import { BOTH_LANES } from "../../subjects/cases.ts";
import { blockIfUnusable } from "../../subjects/keys.ts";
import { atGate, expectError, mismatch, repliesTo } from "../../subjects/reply.ts";
import { guide, must, type Topic } from "../../topic.ts";
import { freeBody, plainBody } from "../bodies.ts";

const ON_V2: Outgoing = { purpose: "aside", label: "an empty body on v2", path: API.v2.path, body: {} };

/** A 401 for a key without v3 is the server's fault only if v2, which refuses a made-up key, takes this one. */
function worksOnV2(evidence: Evidence): boolean {
  const got = (key: string, status: number): boolean =>
    evidence.some(
      ({ intent, response }) =>
        intent.purpose === "aside" && intent.key === key && response?.status === status,
    );
  return got("wrong", 401) && got("noAccess", 400);
}

export const auth: Topic = (context) => {
  const shared = sharedAuth("v3", freeBody(context), {
    statement: 'No key header gets 401 with {"error":"unauthorized"}; the plain-text form warns',
    test(reply) {
      if (reply.status !== 401) return mismatch(reply, "401");
      const documented = dig(responseJson(reply.exchange), "error") === "unauthorized";
      if (documented && reply.mediaType === "application/json") return undefined;
      if (expectUnauthorized(reply))
        return {
          message: 'the 401 is neither JSON {"error":"unauthorized"} nor text Unauthorized',
          mark: documented ? CONTENT_TYPE : RAW_TEXT,
        };
      return {
        soft: true,
        mark: RAW_TEXT,
        message: "the 401 is plain text, as in the API reference, and not JSON, as in the guide",
      };
    },
  });
  return [
    ...shared,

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
          const body = { ...plainBody(context), stream };
          // A server may remember, from v2, that the key is good.
          if (!stream && context.scope.apis.length > 1) await session.send({ ...ON_V2, key: "noAccess" });
          const exchange = await session.send({
            purpose: "no-access",
            label: "a key without v3",
            key: "noAccess",
            body,
          });
          if (exchange.response?.status === 401) {
            for (const key of ["wrong", "noAccess"] as const) await session.send({ ...ON_V2, key });
            if (!worksOnV2(session.evidence())) blockIfUnusable(session, exchange);
          }
          if (exchange.response?.status !== 403) return;
        }
      },
    },
  ];
};
