import { type Check, check } from "../../lib/engine/check.ts";
import type { Context } from "../../lib/engine/probe.ts";
import type { Api } from "../../lib/terms.ts";
import { jsonAnswers } from "./answer.ts";
import { breachesOf } from "./reply.ts";
import { reference } from "./sources.ts";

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
