import { isObject } from "../../../lib/basics/json.ts";
import { markAt } from "../../../lib/model/checks/mark.ts";
import { breachAt } from "../../../lib/model/checks/outcome.ts";
import { jsonLaneChecks } from "../../common/answers/json-lane.ts";
import { jsonAnswers } from "../../subjects/answer.ts";
import { unexpectedGaps } from "../../subjects/reply.ts";
import { reference, type Topic, withUsual } from "../../topic.ts";

const { must, should } = withUsual({
  source: reference("v2", "response 200"),
  probes: ["v2.ask.plain", "v2.ask.turns"],
});
/** The page's prose says that these are there. The other ids are only in its example. */
const PROMISED = ["/vendor_metadata/references", "/vendor_metadata/workflow_run_id"];
const bodies = jsonAnswers.where(({ json }) => json);

export const jsonLane: Topic = (context) => {
  const { vendor, answer, responses } = context.contract.v2;
  const own = Object.keys(vendor.properties ?? {}).filter((name) => !answer.properties?.[name]);
  return [
    // The echo, the evidence levels and Vera's own fields out of place have checks of their own.
    ...jsonLaneChecks("v2", context, ({ path, kind }) =>
      kind === "undocumented"
        ? /^\/(vendor_)?metadata\//.test(path) || own.includes(path.slice(1))
        : /^\/(metadata|vendor_metadata\/evidence_levels)\//.test(path),
    ),

    must("v2.json.vendor-fields", {
      statement: "Vera's own fields sit under vendor_metadata, not beside it",
      over: bodies,
      test: ({ json = {} }) =>
        own.filter((name) => name in json).map((name) => breachAt(`/${name}`, "is at the top level")),
    }),

    must("v2.json.expected-fields", {
      statement:
        "vendor_metadata has the references and the run id that a resume needs; a missing thread or message id warns",
      source: reference("v2", "introduction"),
      over: bodies.where(({ json }) => isObject(json?.vendor_metadata)),
      test: ({ json }) =>
        unexpectedGaps(vendor, json?.vendor_metadata, "/vendor_metadata").map((it) => ({
          ...it,
          soft: !PROMISED.includes(it.path ?? ""),
        })),
    }),

    should("v2.json.no-stream-headers", {
      statement: "An answer in the JSON lane has none of the streaming headers",
      over: bodies,
      test: ({ headers }) =>
        Object.keys(responses.get(200)?.headers ?? {})
          .filter((name) => name in headers)
          .map((name) => ({ path: name, mark: markAt(name), message: `it has ${name}` })),
    }),
  ];
};
