import { exec } from "jsonpath-rfc9535";
import { dig, isObject, type Json, type JsonObject, type Path, pointer } from "../basics/json.ts";
import { explaining, SetupError } from "../basics/setup-error.ts";
import { typeName } from "./schema.ts";

/** The most characters of JSON that one overlay may add. Repeated `copy` actions could double the document each time. */
const MOST_ADDED = 5_000_000;

/** Applies an OpenAPI Overlay 1.0 or 1.1 in place. Returns the targets of the actions that matched nothing. */
export function applyOverlay(document: JsonObject, overlay: JsonObject, file: string): string[] {
  if (overlay.overlay === undefined || !Array.isArray(overlay.actions)) {
    throw new SetupError(`${file} is not an OpenAPI Overlay: it needs an "overlay" version and "actions".`);
  }
  const isExact = !/^1(\.0|$)/.test(String(overlay.overlay));
  const unused: string[] = [];
  let added = 0;
  for (const [index, action] of overlay.actions.entries()) {
    const where = `${file}, action ${index + 1}`;
    if (!isObject(action) || typeof action.target !== "string")
      throw new SetupError(`${where} has no target.`);
    const paths = select(document, action.target, where);
    if (paths.length === 0) unused.push(action.target);
    if (action.remove === true) {
      remove(document, paths);
      continue;
    }
    const value = newValue(document, action, where);
    added += JSON.stringify(value).length * paths.length;
    if (added > MOST_ADDED)
      throw new SetupError(
        `${where} takes the overlay past ${MOST_ADDED} added characters. Use a $ref instead.`,
      );
    for (const path of paths)
      explaining(`${where} cannot update ${action.target}`, () => update(document, path, value, isExact));
  }
  return unused;
}

/** What an action puts at its targets. */
function newValue(document: JsonObject, { update, copy, $ref }: JsonObject, where: string): Json {
  if ($ref !== undefined)
    throw new SetupError(
      `${where} is a reusable action of Overlay 1.2, which is not supported. Write it out.`,
    );
  if (update !== undefined && copy === undefined) return update;
  if (update !== undefined || typeof copy !== "string")
    throw new SetupError(`${where} needs one of "update", "copy" and "remove".`);
  const [source, ...more] = select(document, copy, where);
  if (!source || more.length > 0)
    throw new SetupError(`${where} copies ${copy}, which must match exactly one node.`);
  return structuredClone(dig(document, ...source) ?? null);
}

/** The path of each node that matches, once. */
function select(document: JsonObject, query: string, where: string): Path[] {
  const paths = new Map<string, Path>();
  explaining(`${where} has ${query}, which is not JSONPath`, () =>
    exec(document as Parameters<typeof exec>[0], query, (_, path) =>
      paths.set(JSON.stringify(path), path.map(unescaped)),
    ),
  );
  return [...paths.values()];
}

/** The library gives each key as it would stand between single quotes. */
function unescaped(step: string | number): string | number {
  if (typeof step === "number") return step;
  return step.replace(/\\(?:u\w{4}|.)/g, (it) => (it === "\\'" ? "'" : JSON.parse(`"${it}"`)));
}

function remove(document: JsonObject, paths: Path[]): void {
  // Every parent is found first, and later items go first, since each removal moves what follows it.
  const places = paths.map((path) => ({
    parent: dig(document, ...path.slice(0, -1)),
    last: path.at(-1) ?? "",
  }));
  const position = (last: string | number): number => (typeof last === "number" ? last : 0);
  for (const { parent, last } of places.sort((a, b) => position(b.last) - position(a.last))) {
    if (Array.isArray(parent)) parent.splice(position(last), 1);
    else if (isObject(parent)) delete parent[last];
  }
}

function kindOf(value: Json | undefined): "list" | "object" | "plain" {
  return Array.isArray(value) ? "list" : isObject(value) ? "object" : "plain";
}

/** Throws when the value does not fit the node at the path. */
function update(document: JsonObject, path: Path, value: Json, isExact: boolean): void {
  const node = dig(document, ...path);
  const given = Array.isArray(node) ? [value].flat() : value;
  if (kindOf(node) !== kindOf(given)) throw new Error(`${typeName(value)} does not fit there`);
  const merged = merge(node, given, isExact, []);
  if (kindOf(node) === "plain")
    (dig(document, ...path.slice(0, -1)) as JsonObject)[path.at(-1) ?? ""] = merged;
}

/**
 * Objects merge, and plain values are replaced. Overlay 1.1 is exact about the rest: it concatenates lists, and a
 * mismatch of types is an error. 1.0 is silent, so there a list gains the items that it lacks, and a mismatch is replaced.
 */
function merge(
  node: Json | undefined,
  update: Json | undefined,
  isExact: boolean,
  at: Path,
): Json | undefined {
  if (Array.isArray(node) && Array.isArray(update)) {
    node.push(...structuredClone(update.filter((item) => isExact || !node.includes(item))));
    return node;
  }
  if (isObject(node) && isObject(update)) {
    for (const [key, value] of Object.entries(update))
      node[key] = merge(dig(node, key), value, isExact, [...at, key]);
    return node;
  }
  if (isExact && node !== undefined && kindOf(node) !== kindOf(update))
    throw new Error(`${typeName(update)} does not fit ${pointer(at)}, which is ${typeName(node)}`);
  return structuredClone(update);
}
