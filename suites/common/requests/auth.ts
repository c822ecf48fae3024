import type { JsonObject } from "../../../lib/basics/json.ts";
import { API } from "../../../lib/model/api/apis.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Check } from "../../../lib/model/checks/check.ts";
import { CONTENT_TYPE, RAW_TEXT } from "../../../lib/model/checks/mark.ts";
import type { Outcome } from "../../../lib/model/checks/outcome.ts";
import { type Outgoing, sending } from "../../../lib/run/probe.ts";
import { responseText } from "../../../lib/wire/read.ts";
import { BOTH_LANES, withKeys } from "../../subjects/cases.ts";
import { atGate, excerpt, mismatch, type Reply, repliesTo } from "../../subjects/reply.ts";
import { type TopicItems, withUsual } from "../../topic.ts";

/** Holds for the plain-text 401. */
export function expectUnauthorized(reply: Reply): Outcome {
  if (reply.status !== 401) return mismatch(reply, "401");
  const text = responseText(reply.exchange).trim();
  if (text !== "Unauthorized")
    return { message: `the 401's body is ${excerpt(text)}, not "Unauthorized"`, mark: RAW_TEXT };
  return reply.mediaType === "text/plain"
    ? undefined
    : { message: `the 401 is ${excerpt(reply.mediaType)}, not text/plain`, mark: CONTENT_TYPE };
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

/** `body` is valid, since a server may validate before it looks at the key. */
export function auth(
  api: Api,
  body: JsonObject,
  missing: Pick<Check, "statement"> & { test(reply: Reply): Outcome },
): TopicItems {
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
      cases: withKeys(WRONG_KEYS),
      test: (reply) =>
        reply.intent.key === "empty" && reply.status === 401
          ? undefined
          : atGate(reply, expectUnauthorized(reply)),
    }),

    must(`${api}.auth.missing-key`, {
      impact: "critical",
      probes: [`${api}.auth.missing-key*`],
      over: repliesTo("missing-key"),
      statement: missing.statement,
      cases: BOTH_LANES,
      test: (reply) => atGate(reply, missing.test(reply)),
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
}
