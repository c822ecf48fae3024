import type { Problem } from "../../../lib/contract/validate.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Check } from "../../../lib/model/checks/check.ts";
import { RAW_TEXT } from "../../../lib/model/checks/mark.ts";
import type { Context } from "../../../lib/run/probe.ts";
import { jsonAnswers } from "../../subjects/answer.ts";
import { breachesOf } from "../../subjects/reply.ts";
import { reference, withUsual } from "../../topic.ts";

/** `elsewhere` picks the problems that other checks report. */
export function jsonLaneChecks(
  api: Api,
  { contract }: Context,
  elsewhere: (problem: Problem) => boolean,
): Check[] {
  const { must, should } = withUsual({
    source: reference(api, "response 200, application/json"),
    probes: [`${api}.ask.*`],
  });
  const own = (problem: Problem): boolean => !elsewhere(problem);
  const schema = contract[api].answer;
  return [
    must(`${api}.json.schema`, {
      statement: "An answer in the JSON lane fits its schema",
      // A body under another media type is that check's to report.
      over: jsonAnswers.where(({ json, mediaType }) => json || mediaType === "application/json"),
      test: ({ json }) =>
        json
          ? breachesOf(schema, json, ["invalid", "forbidden"], "", own)
          : { message: "the body is not a JSON object", mark: RAW_TEXT },
    }),

    should(`${api}.json.extra-fields`, {
      statement: "An answer in the JSON lane has only documented fields",
      over: jsonAnswers.where(({ json }) => json),
      test: ({ json }) => breachesOf(schema, json, ["undocumented"], "", own),
    }),
  ];
}
