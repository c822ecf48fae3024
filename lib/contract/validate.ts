import { Ajv2020, type ErrorObject, type ValidateFunction } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { type Json, pointer } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { escapeRegExp } from "../basics/text.ts";
import { type Schema, typeName } from "./schema.ts";

export interface Problem {
  /** A JSON Pointer. */
  path: string;
  /** What is wrong there. It never quotes the value, which may be a leak. */
  message: string;
  /** For a wrong type, the two types. */
  expected?: string;
  got?: string;
  /** The JSON Schema keyword that is broken. */
  keyword: string;
  /** `forbidden`: a closed object has an extra field. `undocumented`: an object of unstated strictness has one. */
  kind: "invalid" | "forbidden" | "undocumented";
}

const ajv = new Ajv2020({
  allErrors: true,
  verbose: true,
  ownProperties: true,
  strictTypes: false,
  strictTuples: false,
  // Compiling the meta-schema is slow; compiling a schema reports a bad one anyway.
  meta: false,
  validateSchema: false,
  code: { optimize: false },
});
addFormats.default(ajv);
ajv.addVocabulary(["x-unstated"]);

const ANNOTATION = /^(x-.*|examples?|nullable|discriminator|xml|externalDocs|\$schema)$/;
const HOLDS_SCHEMAS =
  /^((one|any|all)Of|not|if|then|else|contains|propertyNames|items|prefixItems|additionalProperties|unevaluated\w+)$/;
const HOLDS_NAMED_SCHEMAS = /^(properties|patternProperties|dependentSchemas)$/;
const CLOSED_WITHIN = /^(items|properties|additionalProperties)$/;

/**
 * Turns an OpenAPI schema into plain JSON Schema. With `close`, an object that does not state `additionalProperties`
 * gets false, so that extra fields are reported.
 */
function plain(schema: Schema, close: boolean): Schema {
  if (typeof schema !== "object") return schema;
  const result: Schema & { "x-unstated"?: true; $ref?: string } = Object.fromEntries(
    Object.entries(schema).filter(([keyword]) => !ANNOTATION.test(keyword)),
  );
  if (schema.nullable && schema.type) result.type = [...new Set([schema.type, "null" as const].flat())];
  if (schema.nullable && schema.enum) result.enum = [...schema.enum, null];
  if (schema["x-case-insensitive"] && schema.enum) {
    result.pattern = `^(?:${schema.enum.map((value) => anyCase(String(value))).join("|")})$`;
    delete result.enum;
  }
  // JSON Schema leaves a format that a validator does not know unchecked.
  if (schema.format && !isKnownFormat(schema.format)) delete result.format;
  if (schema["x-repeats"]) result.$ref = idOf(schema["x-repeats"](), close);
  for (const [keyword, inner] of Object.entries(result)) {
    // Closing a branch would change which branches match.
    const convert = (it: Schema): Schema => plain(it, close && CLOSED_WITHIN.test(keyword));
    if (HOLDS_SCHEMAS.test(keyword))
      Object.assign(result, { [keyword]: Array.isArray(inner) ? inner.map(convert) : convert(inner) });
    if (HOLDS_NAMED_SCHEMAS.test(keyword)) {
      const named = Object.entries<Schema>(inner).map(([name, it]) => [name, convert(it)]);
      Object.assign(result, { [keyword]: Object.fromEntries(named) });
    }
  }
  if (close && schema.properties && schema.additionalProperties === undefined && !schema.allOf) {
    result.additionalProperties = false;
    result["x-unstated"] = true;
  }
  return result;
}

export function isKnownFormat(format: string): boolean {
  return Object.hasOwn(ajv.formats, format);
}

const ids = { closed: new WeakMap<Schema, string>(), open: new WeakMap<Schema, string>() };
let lastId = 0;

/** The name by which Ajv knows a schema that refers to itself. */
function idOf(schema: Schema, close: boolean): string {
  const known = ids[close ? "closed" : "open"];
  if (!known.has(schema)) {
    known.set(schema, `recursive-${++lastId}`);
    ajv.addSchema(plain(schema, close), known.get(schema));
  }
  return known.get(schema) as string;
}

function anyCase(word: string): string {
  return escapeRegExp(word).replace(
    /[a-z]/gi,
    (letter) => `[${letter.toUpperCase()}${letter.toLowerCase()}]`,
  );
}

/** Compiles on first use. Throws when the schema itself is wrong. */
export const compile = memoize((schema: Schema): ValidateFunction => ajv.compile(plain(schema, true)));

/** Everything that is wrong or undocumented in a value, once for each path. */
export function problems(schema: Schema, value: Json | undefined): Problem[] {
  const validate = compile(schema);
  if (validate(value)) return [];
  const errors = (validate.errors ?? []).filter((error) => !/\/(oneOf|anyOf)\/\d+\//.test(error.schemaPath));
  const byPath = new Map<string, Problem>();
  for (const problem of errors.map(toProblem)) {
    if (!byPath.has(problem.path)) byPath.set(problem.path, problem);
  }
  return [...byPath.values()];
}

/** The problems that make a value invalid by the schema as written. */
export function violations(schema: Schema, value: Json | undefined): Problem[] {
  return problems(schema, value).filter((problem) => problem.kind !== "undocumented");
}

function toProblem({ keyword, instancePath, params, data, message, parentSchema }: ErrorObject): Problem {
  const member = params.additionalProperty ?? params.missingProperty;
  const misfit = (): string => `is ${typeName(data)} that fits none of its documented forms`;
  const wordings: Record<string, () => string> = {
    additionalProperties: () => "is not documented",
    required: () => "is missing",
    type: () =>
      `is ${data === undefined ? "missing" : typeName(data)}, not of type ${[params.type].flat().join(" or ")}`,
    enum: () => `is not one of ${params.allowedValues.join(", ")}`,
    oneOf: misfit,
    anyOf: misfit,
  };
  const extra = parentSchema?.["x-unstated"] ? "undocumented" : "forbidden";
  return {
    keyword,
    ...(keyword === "type" && {
      expected: [params.type].flat().join(" or "),
      got: data === undefined ? "nothing" : typeName(data),
    }),
    path: instancePath + pointer(member === undefined ? [] : [member]),
    message: wordings[keyword]?.() ?? message ?? `breaks its ${keyword} rule`,
    kind: keyword === "additionalProperties" ? extra : "invalid",
  };
}
