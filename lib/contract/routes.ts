// The spec's operations other than the two that ask a question. They get only the checks that any operation can have.

import { dig, entries, items, type Json, type JsonObject, parseJson } from "../basics/json.ts";
import { API } from "../model/api/apis.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import type { RouteName } from "../model/runs/exchange.ts";
import { isChat } from "./form/document.ts";
import { examplesOf } from "./frames.ts";
import { jsonOf, type Responses, readResponses } from "./responses.ts";
import type { Schema } from "./schema.ts";
import { violations } from "./validate.ts";

/** A parameter or a JSON body. */
export interface RouteInput {
  schema: Schema;
  required: boolean;
  /** The values that the spec gives for it, which may not be valid. */
  examples: Json[];
}

export interface RouteParameter extends RouteInput {
  name: string;
  in: string;
  /** A list is sent as the parameter repeated, and not with commas. */
  repeats: boolean;
}

export interface SpecRoute {
  name: RouteName;
  /** What `--operation` takes: its `operationId`, or else its name. */
  id: string;
  method: string;
  path: string;
  /** The API whose version is in its path, or else the newest. */
  api: Api;
  /** It is that API's route for reconnecting. */
  isResume: boolean;
  needsKey: boolean;
  parameters: RouteParameter[];
  body?: RouteInput;
  responses: Responses;
  /** Why no request can be made for it. */
  unusable?: string;
}

/** OpenAPI has a parameter with one of the first three names ignored. The suite sets the others itself. */
const OWN_HEADER =
  /^(accept|content-type|authorization|x-api-key|host|content-length|transfer-encoding|connection)$/i;

export function readRoutes(document: JsonObject): SpecRoute[] {
  return entries(document.paths).flatMap(([path, item]) =>
    entries(item).flatMap(([method, operation]) =>
      isChat(method, path) ? [] : readRoute(method.toUpperCase(), path, operation),
    ),
  );
}

function readRoute(method: string, path: string, operation: Json | undefined): SpecRoute {
  const name = `${method} ${path}` as RouteName;
  const api = APIS.find((it) => path.split("/").includes(it)) ?? APIS[0];
  const security = items(dig(operation, "security"));
  const requestBody = dig(operation, "requestBody");
  const [json, needsBody] = [jsonOf(requestBody), dig(requestBody, "required") === true];
  const cause = dig(operation, "x-unusable") ?? (needsBody && !json ? "its body is not JSON" : undefined);
  const parameters = items(dig(operation, "parameters")).map(
    (it): RouteParameter => ({
      ...readInput(it, dig(it, "required") === true || dig(it, "in") === "path"),
      name: String(dig(it, "name")),
      in: String(dig(it, "in")),
      repeats: dig(it, "explode") !== false,
    }),
  );
  return {
    name,
    id: String(dig(operation, "operationId") ?? name),
    method,
    path,
    api,
    isResume: method === "GET" && path.replace(/\{.*?\}/g, "{id}") === API[api].resume.path("{id}"),
    // An empty alternative makes the key optional.
    needsKey: security.length > 0 && security.every((it) => entries(it).length > 0),
    parameters: parameters.filter((it) => !(it.in === "header" && OWN_HEADER.test(it.name))),
    body: json && method !== "GET" ? readInput(json, needsBody) : undefined,
    responses: readResponses(dig(operation, "responses")),
    unusable: cause === undefined ? undefined : String(cause),
  };
}

function readInput(holder: Json, required: boolean): RouteInput {
  const schema = (dig(holder, "schema") ?? {}) as Schema;
  const own = [
    schema["x-sample"],
    schema.example,
    ...items(schema.examples),
    schema.default,
    schema.enum?.[0],
  ];
  return { schema, required, examples: [...examplesOf(holder), ...own.filter((it) => it !== undefined)] };
}

/** What is wrong with a header or a parameter. It is text, which may stand for a number, a boolean or a list with commas. */
export function misfit(schema: Schema, text: string): string | undefined {
  const parts = text.split(/\s*,\s*/);
  const readings = [text, parseJson(text), parts, parts.map((part) => parseJson(part) ?? part)];
  if (readings.some((reading) => violations(schema, reading).length === 0)) return undefined;
  return violations(schema, schema.type === "string" ? text : (parseJson(text) ?? text))[0]?.message;
}
