// Why a request's body is invalid. Vera's own 400 is generic on purpose.

import { findNodeAtLocation, getNodeValue, type Node, parseTree } from "jsonc-parser";
import type { Json, JsonObject, Path } from "../../basics/json.ts";
import { dig, isObject, items, parseJson, pathOf, pointer } from "../../basics/json.ts";
import { memoize } from "../../basics/memoize.ts";
import { API } from "../../model/api/apis.ts";
import { APIS, type Api } from "../../model/api/terms.ts";
import type { Mistake, Rule } from "../../model/runs/exchange.ts";
import type { Contract } from "../contract.ts";
import { branches, type Schema, typeName } from "../schema.ts";
import { violations } from "../validate.ts";
import { didYouMean, meantType, nearest, nearestValue } from "./meant.ts";
import { isSafeName, lengthOf } from "./names.ts";
import { readSyntax } from "./syntax.ts";

/** One mistake in a body. It quotes no value that could be private. */
export interface Reason extends Pick<Mistake, "path"> {
  rule: Rule | "syntax";
  /** What is wrong, beginning with where: "/threadId is not a field of v3…". */
  message: string;
  /** What was probably meant, or what to do. */
  meant?: string;
  /** Where it is in the text. */
  offset: number;
}

type Unplaced = Omit<Reason, "offset">;

/** The most mistakes to report. Finding each one's line in a long text is slow. */
export const MOST_REASONS = 200;

/** The mistakes in a body, in the order of its text. There are none exactly when the contract's validator accepts it. */
export function explain(text: string, api: Api, contract: Contract): Reason[] {
  const sent = parseJson(text);
  if (sent !== undefined && violations(contract[api].request, sent).length === 0) return [];
  const { root, mistakes } = readTree(text);
  const body = sent !== undefined ? sent : root && jsonOf(root);
  const inSyntax = mistakes.map(
    ({ message, ...rest }): Reason => ({
      ...rest,
      rule: "syntax",
      path: [],
      message: `the body is not JSON: ${message}`,
    }),
  );
  const inFields =
    body === undefined ? [] : reasonsAt(contract[api].request, body, [], { api, contract }, true);
  const placed = inFields
    .slice(0, MOST_REASONS)
    .map((reason) => ({ ...reason, offset: offsetOf(root, reason) }));
  return [...inSyntax, ...placed].sort((a, b) => a.offset - b.offset).slice(0, MOST_REASONS);
}

/** The mistakes in a value that is no request's body, such as a stub. `path` is where it stands. */
export function explainValue(schema: Schema, value: Json | undefined, path: Path): Unplaced[] {
  return reasonsAt(schema, value, path, undefined, true);
}

/** Why a text is not JSON. The message of `JSON.parse` would quote it. */
export function whyNotJson(text: string): string {
  const [mistake = { offset: 0, message: "it does not parse" }] = readTree(text).mistakes;
  return `${mistake.message}, at ${positionOf(text, mistake)}`;
}

/** "line 2, column 3" */
export function positionOf(text: string, { offset }: { offset: number }): string {
  const lines = text.slice(0, offset).split(/\r\n?|\n/);
  return `line ${lines.length}, column ${(lines.at(-1)?.length ?? 0) + 1}`;
}

/** A reason as one line. A syntax error has no path, so it gives its line and column. */
export function reasonLine(text: string, reason: Reason): string {
  const where = reason.rule === "syntax" ? ` (${positionOf(text, reason)})` : "";
  return `${reason.message}${where}${adviceOf(reason)}`;
}

export function adviceOf({ meant }: Reason): string {
  return meant ? `. ${meant}` : "";
}

/** Guesses a body's API, by which one has more of its fields. */
export function apiByLook(text: string, contract: Contract): Api {
  const { root } = readTree(text, true);
  const names = (root?.children ?? []).map(({ children }) => String(children?.[0]?.value));
  return likeliest(names, contract);
}

function likeliest(names: string[], contract: Contract): Api {
  const score = (api: Api): number =>
    names.filter((name) => nearest(name, fieldsOf(contract[api].request))).length;
  return APIS.reduce((best, api) => (score(api) > score(best) ? api : best));
}

function readTree(text: string, broken = false): ReturnType<typeof readSyntax> {
  try {
    return broken ? { root: parseTree(text), mistakes: [] } : readSyntax(text);
  } catch {
    // The parser recurses, so very deep nesting overflows the stack.
    const mistakes =
      parseJson(text) === undefined ? [{ offset: 0, message: "it nests too deeply to say where" }] : [];
    return { mistakes };
  }
}

function jsonOf(root: Node): Json {
  return JSON.parse(JSON.stringify(getNodeValue(root)));
}

/**
 * Where to point in the text: at an unknown field's name, at a wrong value, or at the object that lacks a required
 * field.
 */
function offsetOf(root: Node | undefined, { path, rule }: Unplaced): number {
  const node = root && findNodeAtLocation(root, path.slice(0, rule === "required" ? -1 : undefined));
  return (rule === "unknown-field" ? node?.parent : node)?.offset ?? 0;
}

function fieldsOf({ properties = {} }: Schema): string[] {
  return Object.keys(properties);
}

interface Request {
  api: Api;
  contract: Contract;
}

/** Follows the value into whichever form of the schema has its type, so that each mistake gets its own path. */
function reasonsAt(
  schema: Schema,
  value: Json | undefined,
  path: Path,
  request: Request | undefined,
  required: boolean,
): Unplaced[] {
  const [violation] = violations(schema, value);
  if (!violation) return [];
  const where = pointer(path) || "the body";
  const wrong = (rule: Rule, what: string, meant?: string): Unplaced[] => [
    { rule, path, message: `${where} ${what}`, meant },
  ];
  const forms = formsOf(schema);
  const form = forms.find(
    ({ type }) => !type || typeName(value).endsWith(type === "integer" ? "number" : `${type}`),
  );
  if (!form) {
    const due = forms.map(({ type = "" }) => `${/^[aio]/.test(`${type}`) ? "an" : "a"} ${type}`).join(" or ");
    return wrong("type", `is ${typeName(value)}, and must be ${due}`, meantType(value, schema, required));
  }
  const inside = isObject(value)
    ? inObject(form, value, path, request)
    : inList(form, items(value), path, request);
  if (inside.length > 0) return inside;
  const optional = required ? undefined : "Leave the field out if you have none";
  if (form.enum) {
    const near = nearestValue(value, form);
    const isHarmless =
      near || form["x-near-misses"]?.includes(value ?? null) || /^[a-z]{0,2}$/i.test(String(value));
    const found = isHarmless ? `is ${JSON.stringify(value)}, and ` : "";
    const choices = form.enum.map((it) => JSON.stringify(it)).join(", ");
    const what = `${found}must be ${form.enum.length > 1 ? "one of " : ""}${choices}`;
    return wrong("value", what, near ? didYouMean(near) : optional);
  }
  if (value === "") return wrong("value", "must not be empty", optional);
  if (form.format === "uuid") {
    const meant =
      request &&
      `Send the ${API[request.api].resume.header} of an earlier answer, or leave the field out to start a thread`;
    return wrong("value", "must be a UUID", meant);
  }
  // Any other violation is under a name that the schema does not list. The caller chose that name, so it may be
  // private.
  const below = pathOf(violation.path).map((name) => (isSafeName(name, path, []) ? name : lengthOf(name)));
  return [{ rule: "value", path, message: `${pointer([...path, ...below]) || where} ${violation.message}` }];
}

/** Memoized, because a validator is compiled for each new schema object. */
const formsOf = memoize(branches);

function inList({ items: item }: Schema, list: Json[], path: Path, request?: Request): Unplaced[] {
  const found: Unplaced[] = [];
  for (const [at, value] of list.entries())
    if (item && found.length < MOST_REASONS)
      found.push(...reasonsAt(item, value, [...path, at], request, true));
  return found;
}

function inObject(schema: Schema, object: JsonObject, path: Path, request: Request | undefined): Unplaced[] {
  const { properties = {}, required = [], additionalProperties } = schema;
  const strange = Object.keys(object).filter((name) => !Object.hasOwn(properties, name));
  const isClosed = additionalProperties === false;
  const other = request && path.length === 0 ? APIS.find((it) => it !== request.api) : undefined;
  const isOthers = (name: string): boolean =>
    Boolean(request && other && fieldsOf(request.contract[other].request).includes(name));
  const elsewhere =
    request && other && likeliest(Object.keys(object), request.contract) === other && strange.some(isOthers)
      ? `This looks like a ${other} body: send it to ${API[other].path}`
      : undefined;

  const unknown = (isClosed ? strange.slice(0, MOST_REASONS) : []).map((name): Unplaced => {
    const near = nearest(name, fieldsOf(schema));
    const shown = isSafeName(name, path, fieldsOf(schema)) ? name : lengthOf(name);
    const meant = isOthers(name)
      ? (elsewhere ?? `It belongs to ${other}`)
      : near
        ? didYouMean(near)
        : `The fields are ${fieldsOf(schema).join(", ")}`;
    const message = `${pointer([...path, shown])} is an unknown field${request ? `, which ${request.api} rejects` : ""}`;
    return { rule: "unknown-field", path: [...path, name], message, meant };
  });
  const missing = required
    .filter((name) => dig(object, name) === undefined)
    .map((name): Unplaced => {
      const misspelt = strange.find(
        (it) => nearest(it, fieldsOf(schema)) === name && isSafeName(it, path, [name]),
      );
      const parts = properties[name]?.required;
      const meant = misspelt
        ? `Rename ${JSON.stringify(misspelt)} to "${name}"`
        : (elsewhere ?? (parts && `It needs ${parts.join(", ")}`));
      const message = `${pointer([...path, name])} is missing, and is required`;
      return { rule: "required", path: [...path, name], message, meant };
    });
  const wrong = Object.entries(properties)
    .filter(([name]) => dig(object, name) !== undefined)
    .flatMap(([name, field]) =>
      reasonsAt(field, object[name], [...path, name], request, required.includes(name)),
    );
  return [...missing, ...unknown, ...wrong];
}
