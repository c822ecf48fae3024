import { API } from "../model/apis.ts";
import { dig, isObject, items, type Json, type JsonObject, type Path, pointer } from "../model/json.ts";
import type { Report } from "../model/report.ts";
import type { Api } from "../model/terms.ts";
import type { Schema, ToolFacts } from "./schema.ts";
import { isKnownFormat } from "./validate.ts";

export interface DocumentedResponse {
  mediaTypes: string[];
  /** The schema of its JSON body. */
  body?: Schema;
  /** The headers that the spec lists, and apart from them those that it marks as required. */
  headers: Record<string, Schema>;
  requiredHeaders: Record<string, Schema>;
  /** The values of `error.code` that belong to this status. */
  codes: string[];
}

export interface Operation {
  request: Schema;
  responses: Map<number, DocumentedResponse>;
  /** The schema of an answer in the JSON lane. */
  answer: Schema;
  /** The schema of each frame type, less `type` itself. */
  frames: Map<string, Schema>;
}

export interface Tool extends ToolFacts {
  id: string;
  question: string;
  /** Whether its calls are reported at all. */
  reported: boolean;
  payload?: Schema;
}

/** The parts of the spec that checks and generators read. */
export interface Contract {
  source: Report["spec"];
  /** Vera's production servers. */
  servers: string[];
  /** Every word of the document, in lower case. None of them can be a secret. */
  words: Set<string>;
  /** The formats that the document uses and no validator knows. */
  unknownFormats: string[];
  v3: Operation & { tools: Tool[]; reference: Schema; suggestions: Schema };
  v2: Operation & { vendor: Schema; reference: Schema; evidenceLevel: Schema; questionLimit: number };
}

/** Picks those parts out of a dereferenced document. Throws when one is missing. */
export function readContract(document: JsonObject, source: Report["spec"]): Contract {
  const v3 = readOperation(document, "v3");
  const v2 = readOperation(document, "v2");
  const vendor = part(v2.answer, "the v2 answer", "properties", "vendor_metadata");
  const questionLimit = part(v2.request, "the v2 request", "properties", "question")["x-length-limit"];
  if (questionLimit === undefined) throw new Error("the v2 question has no x-length-limit");
  const text = JSON.stringify(document);
  const formats = new Set([...text.matchAll(/"format":"(.*?)"/g)].map(([, format = ""]) => format));
  return {
    source,
    unknownFormats: [...formats].filter((format) => !isKnownFormat(format)),
    servers: items(document.servers).map((server) => String(dig(server, "url"))),
    words: new Set(text.toLowerCase().match(/[\w/-]+/g)),
    v3: {
      ...v3,
      tools: readTools(document, v3),
      reference: part(v3.answer, "the v3 answer", "properties", "references", "items"),
      suggestions: part(v3.answer, "the v3 answer", "properties", "suggestions"),
    },
    v2: {
      ...v2,
      vendor,
      questionLimit,
      reference: part(vendor, "vendor_metadata", "properties", "references", "x-reference"),
      evidenceLevel: part(vendor, "vendor_metadata", "properties", "evidence_levels", "additionalProperties"),
    },
  };
}

/** Every schema that a run may compile. */
export function schemasOf({ v3, v2 }: Contract): Schema[] {
  const shared = [v3, v2].flatMap(({ request, responses, frames, reference }) => [
    request,
    reference,
    ...frames.values(),
    ...[...responses.values()].flatMap(({ body, headers, requiredHeaders }) => [
      body ?? {},
      ...Object.values({ ...headers, ...requiredHeaders }),
    ]),
  ]);
  return [...shared, ...v3.tools.flatMap((tool) => tool.payload ?? [])];
}

function part(root: object, name: string, ...path: Path): Schema {
  const found = dig(root as Json, ...path);
  if (!isObject(found)) throw new Error(`${name} has no ${pointer(path).replaceAll("~1", "/")}`);
  return found as Schema;
}

function entries(value: Json | undefined): [string, Json | undefined][] {
  return isObject(value) ? Object.entries(value) : [];
}

function readOperation(document: JsonObject, api: Api): Operation {
  const { path } = API[api];
  const post = dig(document, "paths", path, "post");
  if (!isObject(post)) throw new Error(`it has no POST ${path}`);
  const content = ["responses", "200", "content"];
  const frames = part(post, path, ...content, "text/event-stream", "x-frames");
  return {
    request: part(post, path, "requestBody", "content", "application/json", "schema"),
    answer: part(post, path, ...content, "application/json", "schema"),
    frames: new Map(Object.entries(frames)),
    responses: new Map(entries(post.responses).map(([status, it]) => [Number(status), readResponse(it)])),
  };
}

function readResponse(response: Json | undefined): DocumentedResponse {
  const headers = (required: boolean): Record<string, Schema> =>
    Object.fromEntries(
      entries(dig(response, "headers"))
        .filter(([, header]) => (dig(header, "required") === true) === required)
        .map(([name, header]) => [name.toLowerCase(), (dig(header, "schema") ?? {}) as Schema]),
    );
  return {
    mediaTypes: entries(dig(response, "content")).map(([type]) => type),
    body: dig(response, "content", "application/json", "schema") as Schema | undefined,
    headers: headers(false),
    requiredHeaders: headers(true),
    codes: items(dig(response, "x-codes")).map(String),
  };
}

function readTools(document: JsonObject, { request, answer }: Operation): Tool[] {
  const ids = part(request, "the v3 request", "properties", "tools", "items");
  const reported = part(answer, "the v3 answer", "properties", "tool_outputs", "items", "properties", "tool");
  return (ids.enum ?? []).map(String).map((id) => {
    // Vera names each payload's schema after its tool.
    const name = `AgentToolPayload${id.charAt(0).toUpperCase()}${id.slice(1)}`;
    const payload = dig(document, "components", "schemas", name) as Schema | undefined;
    return {
      id,
      question: `Use the ${id} tool for an adult with newly diagnosed hypertension.`,
      reported: payload !== undefined || (reported.enum ?? []).includes(id),
      payload,
      ...ids["x-tools"]?.[id],
    };
  });
}
