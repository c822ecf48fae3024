import { parseJson } from "../../../lib/basics/json.ts";
import type { Schema } from "../../../lib/contract/schema.ts";
import { violations } from "../../../lib/contract/validate.ts";
import type { Api } from "../../../lib/model/api/terms.ts";
import type { Check } from "../../../lib/model/checks/check.ts";
import { requiredAt } from "../../../lib/model/checks/outcome.ts";
import type { Context } from "../../../lib/run/probe.ts";
import { posts } from "../../subjects/reply.ts";
import { must } from "../../topic.ts";

/** The check exists only with a spec or an overlay that marks a response header as required. Vera's marks none. */
export function requiredHeaderChecks(api: Api, { contract }: Context): Check[] {
  const { responses } = contract[api];
  const dueWith = (status: number): [string, Schema][] =>
    Object.entries(responses.get(status)?.requiredHeaders ?? {});
  if (![...responses.keys()].some((status) => dueWith(status).length > 0)) return [];
  return [
    must(`${api}.http.required-headers`, {
      statement: "Each response has the headers that the spec requires of its status",
      source: "The spec, with its overlays",
      probes: [`${api}.ask.plain*`, `${api}.auth.*`, `${api}.body.question`, `${api}.errors.*`],
      over: posts.where(
        ({ status }) => dueWith(status).length > 0,
        "no response had a status that requires a header",
      ),
      test: ({ status, headers }) =>
        dueWith(status).flatMap(([name, schema]) => {
          const value = headers[name];
          const wrong = value === undefined ? "is missing" : misfit(schema, value);
          return wrong ? requiredAt(name, `${wrong} on a ${status}`) : [];
        }),
    }),
  ];
}

/** A header is text, which may stand for a number, a boolean or a list with commas. */
function misfit(schema: Schema, text: string): string | undefined {
  const parts = text.split(/\s*,\s*/);
  const readings = [text, parseJson(text), parts, parts.map((part) => parseJson(part) ?? part)];
  if (readings.some((reading) => violations(schema, reading).length === 0)) return undefined;
  return violations(schema, schema.type === "string" ? text : (parseJson(text) ?? text))[0]?.message;
}
