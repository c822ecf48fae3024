// Tries the generators on a user's spec, so that one from which no request can be made is refused before a run begins.

import fc from "fast-check";
import { pointer } from "../../lib/basics/json.ts";
import { explaining, SetupError } from "../../lib/basics/setup-error.ts";
import { listed } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { suggestion } from "../../lib/contract/explain/meant.ts";
import { branches, type Schema, schemasIn } from "../../lib/contract/schema.ts";
import { violations } from "../../lib/contract/validate.ts";
import { invalidCases } from "../../lib/generate/mistakes.ts";
import { sample, validBodies } from "../../lib/generate/valid.ts";
import { API } from "../../lib/model/api/apis.ts";
import { APIS } from "../../lib/model/api/terms.ts";
import { inWords, type Unseen } from "../../lib/model/checks/unseen.ts";
import type { Context } from "../../lib/run/probe.ts";
import { withinTimeLimit } from "../../lib/system/time-limit.ts";
import { whyUnsent } from "../../suites/http/route-requests.ts";

function recurs(schema: Schema): boolean {
  return schema["x-repeats"] !== undefined || schemasIn(schema).some(recurs);
}

/** Each schema with its path in a body, the innermost first, so that an error names the field at fault. */
function fieldsIn(schema: Schema, path: string[]): [Schema, string[]][] {
  const inner = branches(schema).flatMap(({ properties = {}, items }) =>
    Object.entries({ ...properties, ...(items && { "*": items }) }),
  );
  const within = inner.flatMap(([name, field]) => fieldsIn(field, [...path, name]));
  // Generated requests stop where a schema recurs, so such a field has no value of its own.
  return path.length > 0 && recurs(schema) ? within : [...within, [schema, path]];
}

export function rehearse(contract: Contract): void {
  for (const api of APIS) {
    const { request } = contract[api];
    let place = "";
    explaining(`The spec's request for POST ${API[api].path} cannot be used`, () =>
      withinTimeLimit(
        () => `at ${place}, generating a value`,
        () => {
          for (const [schema, path] of fieldsIn(request, [])) {
            place = pointer(path) || "its top level";
            explaining(`at ${place}`, () => {
              const [wrong] = violations(schema, sample(schema));
              if (wrong)
                throw new Error(
                  `no valid value could be generated, since it ${wrong.message}. Give it an x-sample with an --overlay`,
                );
              fc.sample(validBodies(schema), { seed: 1, numRuns: 10 });
            });
          }
          fc.sample(invalidCases(request, validBodies(request)), { seed: 1, numRuns: 10 });
        },
      ),
    );
  }
}

/** An operation that was asked for must not go untested in silence. */
export function requireOperations({ contract: { routes }, scope }: Context): void {
  for (const id of scope.operations ?? []) {
    const route = routes.find((it) => it.id === id);
    const why: Unseen | undefined =
      route && (scope.apis.includes(route.api) ? whyUnsent(route, scope) : { unseen: "left-out", by: "api" });
    if (why) throw new SetupError(`--operation ${id} cannot be tested. ${inWords(why)}`).about("operations");
    if (route) continue;
    const ids = routes.map((it) => it.id);
    const remedy =
      ids.length > 0 ? `Those are ${listed(ids, 10)}.${suggestion(id, ids)}` : "Give a --spec that has it.";
    throw new SetupError(`--operation ${id} is not one of the spec's other operations. ${remedy}`).about(
      "operations",
    );
  }
}
