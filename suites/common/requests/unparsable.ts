import type { JsonObject } from "../../../lib/basics/json.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Outgoing } from "../../../lib/run/probe.ts";
import { repliesTo } from "../../subjects/reply.ts";
import { must, reference, type TopicItems } from "../../topic.ts";
import { expectRejection, firstAndVariations } from "./invalid-bodies.ts";

export const NO_BODY: Outgoing = { purpose: "unparsable", label: "no body" };

/** Bodies that are no JSON at all, made from a valid one. */
export function unparsable(api: Api, base: JsonObject): TopicItems {
  const id = `${api}.body.not-json` as const;
  const open = JSON.stringify(base).slice(0, -1);
  const texts = { "JSON cut short": open, "JSON with a trailing comma": `${open},}` };
  return [
    must(id, {
      impact: "minor",
      statement: "A body that is absent or not JSON gets 400",
      source: reference(api, "response 400"),
      probes: [`${id}*`],
      over: repliesTo("unparsable"),
      cases: [
        { name: "no body", is: ({ exchange }) => !exchange.request.body },
        { name: "broken JSON", is: ({ exchange }) => exchange.request.body },
      ],
      test: expectRejection,
    }),
    ...firstAndVariations(id, [
      ...Object.entries(texts).map(([label, text]): Outgoing => ({ purpose: "unparsable", label, text })),
      NO_BODY,
    ]),
  ];
}
