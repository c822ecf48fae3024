import { dig, entries, isObject, type Json, type JsonObject, type Path, pointer } from "../basics/json.ts";
import { capitalized } from "../basics/text.ts";
import { API } from "../model/api/apis.ts";
import { APIS, type Api } from "../model/api/terms.ts";
import type { Report } from "../model/reports/report.ts";
import { PAYLOAD } from "./form/document.ts";
import { type Frames, overruled, readFrames } from "./frames.ts";
import { type Grammar, readGrammar } from "./grammar.ts";
import { type Responses, readResponses } from "./responses.ts";
import { readRoutes, type SpecRoute } from "./routes.ts";
import { type Schema, schemasIn, type ToolFacts } from "./schema.ts";
import { unknownIn } from "./validate.ts";

export interface Operation extends Frames {
  request: Schema;
  responses: Responses;
  /** The schema of an answer in the JSON lane. */
  answer: Schema;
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
  /** Every operation but the two that ask a question. */
  routes: SpecRoute[];
  /** Vera's production servers. */
  servers: string[];
  /** Every word of the document, in lower case. None of them can be a secret. */
  words: Set<string>;
  v3: Operation & { tools: Tool[]; reference: Schema; suggestions: Schema };
  v2: Operation & { vendor: Schema; reference: Schema; evidenceLevel: Schema; questionLimit: number };
}

/** What a contract knows of the files that it comes from. */
export type Provenance = Pick<Contract, "source" | "builtIn" | "servers" | "words">;

/** Picks those parts out of a document that is in the one form. Throws when one is missing. */
export function readContract(document: JsonObject, origin: Provenance): Contract {
  const { builtIn } = origin;
  const v3 = readOperation(document, "v3", builtIn?.v3);
  const v2 = readOperation(document, "v2", builtIn?.v2);
  const vendor = part(v2.answer, "the v2 answer", "properties", "vendor_metadata");
  const questionLimit = part(v2.request, "the v2 request", "properties", "question")["x-length-limit"];
  if (questionLimit === undefined) throw new Error("the v2 question has no x-length-limit");
  part(v2.request, "the v2 request", "properties", "metadata", "properties");
  const references = part(vendor, "vendor_metadata", "properties", "references");
  references["x-reference"] = overruled(part(references, "v2's references", "x-reference"), references.items);
  return {
    ...origin,
    routes: readRoutes(document),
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
      reference: references["x-reference"],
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
  return [...new Set([...shared, ...v3.tools.flatMap((tool) => tool.payload ?? [])])];
}

/** What the spec says and no check can judge, such as "the format doi". */
export function uncheckedIn(contract: Contract): string[] {
  const bodies = contract.routes.flatMap(({ responses }) =>
    [...responses.values()].flatMap(({ body }) => body ?? []),
  );
  const schemas = new Set([...schemasOf(contract), ...bodies]);
  for (const schema of schemas) for (const inner of schemasIn(schema)) schemas.add(inner);
  const frames = APIS.flatMap((api) =>
    contract[api].uncheckedFrames.map(
      (type) => `the contents of ${api}'s ${type} frame, which has an example and no schema`,
    ),
  );
  return [...new Set([...schemas].flatMap(unknownIn)), ...frames];
}

function part(root: object, name: string, ...path: Path): Schema {
  const found = dig(root as Json, ...path);
  if (!isObject(found)) throw new Error(`${name} has no ${pointer(path).replaceAll("~1", "/")}`);
  return found as Schema;
}

function readOperation(document: JsonObject, api: Api, builtIn: Operation | undefined): Operation {
  const name = `POST ${API[api].path}`;
  const postOf = (it: Api): Json | undefined => dig(document, "paths", API[it].path, "post");
  const post = postOf(api);
  if (!isObject(post)) throw new Error(`it has no ${name}`);
  const stream = ["responses", "200", "content", "text/event-stream"];
  const components = entries(dig(document, "components", "schemas")).map(([, it]) => it as Schema);
  const request = ["requestBody", "content", "application/json", "schema"];
  part(post, name, ...request, "properties", "question");
  return {
    request: part(post, name, ...request),
    answer: part(post, name, "responses", "200", "content", "application/json", "schema"),
    order: readGrammar(dig(post, ...stream, "x-order")),
    responses: readResponses(post.responses, builtIn?.responses),
    ...readFrames(
      part(post, name, ...stream) as Json,
      APIS.filter((it) => it !== api).map((it) => dig(postOf(it), ...stream))[0],
      components,
    ),
  };
}

function readTools(document: JsonObject, { request, answer }: Operation): Tool[] {
  const ids = part(request, "the v3 request", "properties", "tools", "items");
  const listed = part(answer, "the v3 answer", "properties", "tool_outputs", "items", "properties", "tool");
  return (ids.enum ?? []).map(String).map((id) => {
    const payload = dig(document, "components", "schemas", PAYLOAD + capitalized(id)) as Schema | undefined;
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
