import { jsonLaneChecks } from "../../common/answers/json-lane.ts";
import { jsonAnswers } from "../../subjects/answer.ts";
import { unexpectedGaps } from "../../subjects/reply.ts";
import { reference, should, type Topic } from "../../topic.ts";

export const jsonLane: Topic = (context) => [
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
    statement: "An answer in the JSON lane has message_id and tool_outputs",
    source: reference("v3", "schema AgentChatResponse"),
    probes: ["v3.ask.plain"],
    over: jsonAnswers.where(({ json }) => json),
    test: ({ json }) => unexpectedGaps(context.contract.v3.answer, json),
  }),
];
