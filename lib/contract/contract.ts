import { dig, isObject, items, type Json, type JsonObject, type Path, pointer } from "../basics/json.ts";
import { capitalized } from "../basics/text.ts";
import { API } from "../model/api/apis.ts";
import type { Api } from "../model/api/terms.ts";
import type { Report } from "../model/reports/report.ts";
import { type Grammar, readGrammar } from "./grammar.ts";
import { branches, type Schema, type ToolFacts } from "./schema.ts";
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
  /**
   * The codes that only a user's newer spec gives this status. Their meaning is unknown, so each is accepted in place
   * of any other.
   */
  newCodes: string[];
}

export interface Operation {
  request: Schema;
  responses: Map<number, DocumentedResponse>;
  /** The schema of an answer in the JSON lane. */
  answer: Schema;
  /** The schema of each frame type, less `type` itself. */
  frames: Map<string, Schema>;
  order: Grammar;
}

export interface Tool extends ToolFacts {
  id: string;
  question: string;
  /** Whether its calls are reported at all. */
  reported: boolean;
  payload?: Schema;
  /**
   * An answer may have no text when this tool runs: its payload is the whole answer, or the spec does not say which
   * half of a call carries it.
   */
  mayReplaceText: boolean;
}

/** The parts of the spec that checks and generators read. */
export interface Contract {
  source: Report["spec"];
  /** The built-in contract, when this one comes from a user's files. */
  builtIn?: Contract;
  /** Every operation of the document, such as "POST /api/chat/v3". */
  operations: string[];
  /** Vera's production servers. */
  servers: string[];
  /** Every word of the document, in lower case. None of them can be a secret. */
  words: Set<string>;
  /** The formats that the document uses and no validator knows. */
  unknownFormats: string[];
  v3: Operation & { tools: Tool[]; reference: Schema; suggestions: Schema };
  v2: Operation & { vendor: Schema; reference: Schema; evidenceLevel: Schema; questionLimit: number };
}

const METHOD = /^(get|put|post|delete|options|head|patch|trace)$/;

/** Picks those parts out of a dereferenced document. Throws when one is missing. */
export function readContract(document: JsonObject, source: Report["spec"], builtIn?: Contract): Contract {
  const v3 = readOperation(document, "v3", builtIn?.v3);
  const v2 = readOperation(document, "v2", builtIn?.v2);
  const vendor = part(v2.answer, "the v2 answer", "properties", "vendor_metadata");
  const questionLimit = part(v2.request, "the v2 request", "properties", "question")["x-length-limit"];
  if (questionLimit === undefined) throw new Error("the v2 question has no x-length-limit");
  const text = JSON.stringify(document);
  const formats = new Set([...text.matchAll(/"format":"(.*?)"/g)].map(([, format = ""]) => format));
  return {
    source,
    builtIn,
    operations: entries(document.paths).flatMap(([path, methods]) =>
      entries(methods).flatMap(([method]) => (METHOD.test(method) ? `${method.toUpperCase()} ${path}` : [])),
    ),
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

function readOperation(document: JsonObject, api: Api, builtIn: Operation | undefined): Operation {
  const { path } = API[api];
  const post = dig(document, "paths", path, "post");
  if (!isObject(post)) throw new Error(`it has no POST ${path}`);
  const content = ["responses", "200", "content"];
  const frames = part(post, path, ...content, "text/event-stream", "x-frames");
  const responses = new Map(
    entries(post.responses).map(([status, it]) => [Number(status), readResponse(it)]),
  );
  if (builtIn) addNewCodes(responses, post.responses, builtIn);
  return {
    request: part(post, path, "requestBody", "content", "application/json", "schema"),
    answer: part(post, path, ...content, "application/json", "schema"),
    frames: new Map([...framesIn(dig(post, ...content, "text/event-stream")), ...Object.entries(frames)]),
    order: readGrammar(dig(post, ...content, "text/event-stream", "x-order")),
    responses,
  };
}

function examplesOf(media: Json | undefined): (Json | undefined)[] {
  return [dig(media, "example"), ...entries(dig(media, "examples")).map(([, it]) => dig(it, "value"))];
}

/** The frames that a spec shows without our `x-frames`: in its examples, or as the branches of the stream's schema. */
function framesIn(media: Json | undefined): [string, Schema][] {
  const shown = examplesOf(media).flatMap((text) => [
    ...String(text).matchAll(/data:\s*\{\s*"type":\s*"([\w-]+)"/g),
  ]);
  const described = branches((dig(media, "schema") ?? {}) as Schema).flatMap((schema) => {
    const { type, ...properties } = schema.properties ?? {};
    const rest = { ...schema, properties, required: schema.required?.filter((name) => name !== "type") };
    return [type?.const ?? type?.enum ?? []].flat().map((name): [string, Schema] => [String(name), rest]);
  });
  // An example says nothing of which fields are required, so a v3 data frame keeps the rules of all data frames.
  const general = dig(media, "x-frames", "data-*") as Schema | undefined;
  return [
    ...shown.map(([, type = ""]): [string, Schema] => [type, (type.startsWith("data-") && general) || {}]),
    ...described,
  ];
}

function codesAllowedBy({ body }: DocumentedResponse): string[] {
  return (body?.properties?.error?.properties?.code?.enum ?? []).map(String);
}

/** Gives each status the error codes in its examples, and any new code in its schema that the spec ties to no status. */
function addNewCodes(responses: Operation["responses"], listed: Json | undefined, builtIn: Operation): void {
  const givenTo = (status: number): string[] => [
    ...items(dig(listed, status, "x-codes")).map(String),
    ...examplesOf(dig(listed, status, "content", "application/json"))
      .map((example) => dig(example, "error", "code"))
      .filter((code) => typeof code === "string"),
  ];
  const placed = [
    ...[...responses.keys()].flatMap(givenTo),
    ...[...builtIn.responses.values()].flatMap(codesAllowedBy),
  ];
  for (const [status, response] of responses) {
    const known = builtIn.responses.get(status)?.codes;
    // A 429's code has a check of its own.
    if (known?.length === 0) continue;
    const unplaced = codesAllowedBy(response).filter((code) => !placed.includes(code));
    response.codes = [...new Set([...givenTo(status), ...unplaced])];
    response.newCodes = response.codes.filter((code) => !known?.includes(code));
  }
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
    newCodes: [],
  };
}

function readTools(document: JsonObject, { request, answer }: Operation): Tool[] {
  const ids = part(request, "the v3 request", "properties", "tools", "items");
  const listed = part(answer, "the v3 answer", "properties", "tool_outputs", "items", "properties", "tool");
  return (ids.enum ?? []).map(String).map((id) => {
    // Vera names each payload's schema after its tool.
    const name = `AgentToolPayload${capitalized(id)}`;
    const payload = dig(document, "components", "schemas", name) as Schema | undefined;
    const reported = payload !== undefined || (listed.enum ?? []).includes(id);
    const facts = ids["x-tools"]?.[id];
    return {
      id,
      question: `Use the ${id} tool for an adult with newly diagnosed hypertension.`,
      reported,
      payload,
      mayReplaceText: reported && facts?.carrier !== "output",
      ...facts,
    };
  });
}
