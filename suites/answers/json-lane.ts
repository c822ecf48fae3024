import { isObject } from "../../lib/basics/json.ts";
import type { Problem } from "../../lib/contract/validate.ts";
import type { Api } from "../../lib/model/api/terms.ts";
import { markAt, RAW_TEXT } from "../../lib/model/checks/mark.ts";
import { breach, breachAt } from "../../lib/model/checks/outcome.ts";
import type { Context } from "../../lib/run/probe.ts";
import { jsonAnswers } from "../shared/subjects/answer.ts";
import { breachesOf, unexpectedGaps } from "../shared/subjects/fields.ts";
import { reference, type Section, type TopicItems, withUsual } from "../shared/topic.ts";

const { must, should } = withUsual({
  source: reference("v2", "response 200"),
  probes: ["v2.ask.plain", "v2.ask.turns"],
});
/** The page's prose says that these are there. The other ids are only in its example. */
const PROMISED = ["/vendor_metadata/references", "/vendor_metadata/workflow_run_id"];
const bodies = jsonAnswers.where(({ json }) => json);

/** `elsewhere` picks the problems that other checks report. */
function jsonLaneChecks(
  api: Api,
  { contract }: Context,
  elsewhere: (problem: Problem) => boolean,
): TopicItems {
  const { must, should } = withUsual({
    source: reference(api, "response 200, application/json"),
    probes: [`${api}.ask.*`],
  });
  const own = (problem: Problem): boolean => !elsewhere(problem);
  const schema = contract[api].answer;
  return [
    must(`${api}.json.schema`, {
      statement: "A JSON answer fits its schema",
      // A body under another media type is that check's to report.
      over: jsonAnswers.where(({ json, mediaType }) => json || mediaType === "application/json"),
      test: ({ json }) =>
        json
          ? breachesOf(schema, json, ["invalid", "forbidden"], "", own)
          : breach("malformed", "the body is not a JSON object", RAW_TEXT),
    }),

    should(`${api}.json.extra-fields`, {
      statement: "A JSON answer has only documented fields",
      over: bodies,
      test: ({ json }) => breachesOf(schema, json, ["undocumented"], "", own),
    }),
  ];
}

export const v3Json: Section = (context) => [
  // References and suggestions have checks of their own, as has a call of a tool that is not reported.
  ...jsonLaneChecks(
    "v3",
    context,
    ({ path, kind, keyword }) =>
      /^\/(references|suggestions)\//.test(path) ||
      (kind !== "undocumented" && path === "/suggestions") ||
      (keyword === "enum" && /^\/tool_outputs\/\d+\/tool$/.test(path)),
  ),

  should("v3.json.expected-fields", {
    statement: "A JSON answer has message_id and tool_outputs",
    source: reference("v3", "schema AgentChatResponse"),
    probes: ["v3.ask.plain"],
    over: bodies,
    test: ({ json }) => unexpectedGaps(context.contract.v3.answer, json),
  }),
];

export const v2Json: Section = (context) => {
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
        own
          .filter((name) => name in json)
          .map((name) => breachAt(`/${name}`, "is at the top level, and belongs under vendor_metadata")),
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
      statement: "A JSON answer has none of the streaming headers",
      over: bodies,
      test: ({ headers }) =>
        Object.keys(responses.get(200)?.headers ?? {})
          .filter((name) => name in headers)
          .map((name) => ({
            path: name,
            mark: markAt(name),
            message: `the JSON answer has the header ${name}, which is only for streams`,
          })),
    }),
  ];
};
