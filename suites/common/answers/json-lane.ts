import { type Check, check } from "../../../lib/model/check.ts";
import type { Api } from "../../../lib/model/terms.ts";
import type { Context } from "../../../lib/run/probe.ts";
import { jsonAnswers } from "../../subjects/answer.ts";
import { breachesOf } from "../../subjects/reply.ts";
import { reference } from "../sources.ts";

interface Owned {
  /** Matches the messages, which begin with a path, of faults that other checks report. */
  invalid: RegExp;
  /** The same for extra fields, and for places that may have any. */
  extra: RegExp;
}

export function jsonLaneChecks(api: Api, { contract }: Context, elsewhere: Owned): Check[] {
  const source = reference(api, "response 200, application/json");
  const probes = [`${api}.ask.*`];
  const schema = contract[api].answer;
  return [
    check({
      id: `${api}.json.schema`,
      level: "MUST",
      statement: "An answer in the JSON lane fits its schema",
      source,
      probes,
      // A body under another media type is that check's to report.
      over: jsonAnswers.where(({ json, mediaType }) => json || mediaType === "application/json"),
      test: ({ json }) =>
        json
          ? breachesOf(schema, json, ["invalid", "forbidden"]).filter(
              ({ message }) => !elsewhere.invalid.test(message),
            )
          : "the body is not a JSON object",
    }),

    check({
      id: `${api}.json.extra-fields`,
      level: "SHOULD",
      statement: "An answer in the JSON lane has only documented fields",
      source,
      probes,
      over: jsonAnswers.where(({ json }) => json),
      test: ({ json }) =>
        breachesOf(schema, json, ["undocumented"]).filter(({ message }) => !elsewhere.extra.test(message)),
    }),
  ];
}
