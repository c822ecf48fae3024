import { Ajv2020, type ErrorObject, type ValidateFunction } from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { type Json, pointer } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { escapeRegExp } from "../basics/text.ts";
import { withinTimeLimit } from "../system/time-limit.ts";
import { ANNOTATION, mapSchemas, type Schema, typeName } from "./schema.ts";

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

/** Throws if the pattern is no regular expression. Generators write escapes, such as `\_`, that Unicode mode refuses. */
export function regExpOf(pattern: string): RegExp {
  try {
    return new RegExp(pattern, "u");
  } catch {
    return new RegExp(pattern);
  }
}

/** A pattern that repeats or chooses can take longer to match than anyone would wait. */
function matcherOf(pattern: string): { test(text: string): boolean; toString(): string } {
  const regExp = regExpOf(pattern);
  if (!/[*+]|\{\d*,|\)[{?]/.test(pattern)) return regExp;
  return {
    test: (text) => withinTimeLimit(`Matching the spec's pattern ${pattern}`, () => regExp.test(text)),
    toString: () => String(regExp),
  };
}

const ajv = new Ajv2020({
  allErrors: true,
  verbose: true,
  ownProperties: true,
  // JSON Schema leaves unchecked any keyword or format that a validator does not know.
  strict: false,
  logger: false,
  // Compiling the meta-schema is slow; compiling a schema reports a bad one anyway.
  meta: false,
  validateSchema: false,
  code: { optimize: false, regExp: Object.assign(matcherOf, { code: "matcherOf" }) },
});
addFormats.default(ajv);

const CLOSED_WITHIN = /^(items|properties|additionalProperties)$/;

/**
 * Turns an OpenAPI schema into plain JSON Schema. With `close`, an object that does not state `additionalProperties`
 * gets false, so that extra fields are reported.
 */
function plain(schema: Schema, close: boolean): Schema {
  if (typeof schema !== "object") return schema;
  const rules = Object.fromEntries(Object.entries(schema).filter(([keyword]) => !ANNOTATION.test(keyword)));
  // Closing a branch would change which branches match.
  const result: Schema & { "x-unstated"?: true; $ref?: string } = mapSchemas(rules, (inner, [keyword]) =>
    plain(inner, close && CLOSED_WITHIN.test(String(keyword))),
  );
  if (schema["x-case-insensitive"] && schema.enum) {
    const words = schema.enum.filter((value) => typeof value === "string");
    result.pattern = `^(?:${words.map(anyCase).join("|")})$`;
    delete result.enum;
  }
  // A schema that extends a recursive one has fields in two places, so neither can be closed.
  const repeated = schema["x-repeats"]?.();
  if (repeated) result.$ref = idOf(repeated, close && !schema.properties);
  else if (close && schema.properties && schema.additionalProperties === undefined) {
    result.additionalProperties = false;
    result["x-unstated"] = true;
  }
  return result;
}

/** The format and the keywords of this schema that no validator knows. */
export function unknownIn(schema: Schema): string[] {
  const keywords = Object.keys(schema).filter(
    (it) => !ANNOTATION.test(it) && !Object.hasOwn(ajv.RULES.keywords, it),
  );
  const formats =
    schema.format === undefined || Object.hasOwn(ajv.formats, schema.format) ? [] : [schema.format];
  return [...formats.map((it) => `the format ${it}`), ...keywords.map((it) => `the keyword ${it}`)];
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
    enum: () =>
      `is not ${params.allowedValues.length > 1 ? "one of " : ""}${params.allowedValues.join(", ")}`,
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
