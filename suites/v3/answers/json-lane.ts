import { check } from "../../../lib/model/check.ts";
import type { Topic } from "../../../lib/run/probe.ts";
import { jsonLaneChecks } from "../../common/answers/json-lane.ts";
import { reference } from "../../common/sources.ts";
import { jsonAnswers } from "../../subjects/answer.ts";
import { unexpectedGaps } from "../../subjects/reply.ts";

export const jsonLane: Topic = (context) => ({
  checks: [
    // References and suggestions have checks of their own, as has a call of a tool that is not reported.
    ...jsonLaneChecks(
      "v3",
      context,
      ({ path, kind, keyword }) =>
        /^\/(references|suggestions)\//.test(path) ||
        (kind !== "undocumented" && path === "/suggestions") ||
        (keyword === "enum" && /^\/tool_outputs\/\d+\/tool$/.test(path)),
    ),

    check({
      id: "v3.json.expected-fields",
      level: "SHOULD",
      statement: "An answer in the JSON lane has message_id and tool_outputs",
      source: reference("v3", "schema AgentChatResponse"),
      probes: ["v3.ask.plain"],
      over: jsonAnswers.where(({ json }) => json),
      test: ({ json }) => unexpectedGaps(context.contract.v3.answer, json),
    }),
  ],
});
