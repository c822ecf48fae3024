// The mock's replies to the other operations of a user's spec, made from their schemas.

import { parseJson } from "../../lib/basics/json.ts";
import { escapeRegExp } from "../../lib/basics/text.ts";
import { isJsonType } from "../../lib/contract/responses.ts";
import { misfit, type SpecRoute } from "../../lib/contract/routes.ts";
import { violations } from "../../lib/contract/validate.ts";
import { sample } from "../../lib/generate/valid.ts";
import type { Call } from "../../lib/mock/call.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { jsonReply, type MockReply, textReply } from "../../lib/mock/render/reply.ts";

/** The values of a route's path parameters, if the call is to that route. */
function inPath({ method, path }: SpecRoute, call: Call): URLSearchParams | undefined {
  const parts = path.split(/\{(.*?)\}/);
  const pattern = parts.map((part, at) => (at % 2 ? "([^/]+)" : escapeRegExp(part))).join("");
  const found = method === call.method ? new RegExp(`^${pattern}$`).exec(call.path) : null;
  const pairs = found?.slice(1).map((value, at) => `${encodeURIComponent(parts[2 * at + 1] ?? "")}=${value}`);
  return pairs && new URLSearchParams(pairs.join("&"));
}

function isValid(route: SpecRoute, call: Call): boolean {
  const places: Record<string, URLSearchParams | undefined> = {
    path: inPath(route, call),
    query: new URLSearchParams(call.query),
  };
  const { body, parameters } = route;
  const bodyFits =
    !body || (call.rawBody ? violations(body.schema, parseJson(call.rawBody)).length === 0 : !body.required);
  return (
    bodyFits &&
    parameters.every(({ name, schema, required, in: place }) => {
      const text = place === "header" ? call.headers[name.toLowerCase()] : places[place]?.getAll(name).join();
      return text ? !misfit(schema, text) : !required;
    })
  );
}

/** The first of these statuses that the route documents, or else the first of all. */
function replyWith({ responses }: SpecRoute, statuses: [number, ...number[]]): MockReply {
  const status = statuses.find((it) => responses.has(it)) ?? statuses[0];
  const { mediaTypes: [first] = [], body } = responses.get(status) ?? {};
  if (first === undefined) return { status, headers: {} };
  const type = responses.get(status)?.mediaTypes.find(isJsonType);
  return type
    ? jsonReply(status, sample(body ?? {}), { "content-type": type })
    : textReply(status, "", first);
}

export function serving(routes: SpecRoute[]): Edit {
  // A path with no parameter goes before one whose parameter would match it.
  const usable = routes
    .filter((it) => !it.unusable)
    .sort((a, b) => a.path.split("{").length - b.path.split("{").length);
  return {
    intercept(earlier, call) {
      const route = call.route === "other" && usable.find((it) => inPath(it, call));
      if (earlier || !route) return earlier;
      if (route.needsKey && !call.role) return replyWith(route, [401, 403]);
      return replyWith(route, isValid(route, call) ? [200, 201, 202, 204] : [400, 422, 404]);
    },
  };
}
