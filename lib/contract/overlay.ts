import { exec } from "jsonpath-rfc9535";
import { dig, isObject, type Json, type JsonObject, type Path, pointer } from "../basics/json.ts";
import { explaining, SetupError } from "../basics/setup-error.ts";
import { typeName } from "./schema.ts";

/** The most characters of JSON that one overlay may add. Repeated `copy` actions could double the document each time. */
const MOST_ADDED = 5_000_000;

/** One action of an OpenAPI Overlay 1.0 or 1.1. */
export interface OverlayAction {
  target: string;
  /** The nodes that it would change, as JSON Pointers. It has none while the node that it copies is missing. */
  placesIn(document: JsonObject): string[];
  /**
   * Changes the document in place, and says whether the target matched. With `yields`, it only adds what the document
   * does not state.
   */
  apply(document: JsonObject, yields?: boolean): boolean;
}

export function actionsOf(overlay: JsonObject, file: string): OverlayAction[] {
  if (overlay.overlay === undefined || !Array.isArray(overlay.actions)) {
    throw new SetupError(`${file} is not an OpenAPI Overlay: it needs an "overlay" version and "actions".`);
  }
  const version = /^1(\.0|$)/.test(String(overlay.overlay)) ? "1.0" : "1.1";
  let added = 0;
  return overlay.actions.map((action, index): OverlayAction => {
    const where = `${file}, action ${index + 1}`;
    if (!isObject(action) || typeof action.target !== "string")
      throw new SetupError(`${where} has no target.`);
    const { target, copy } = action;
    return {
      target,
      placesIn: (document) =>
        typeof copy === "string" && select(document, copy, where).length === 0
          ? []
          : select(document, target, where).map(pointer),
      apply(document, yields) {
        const paths = select(document, target, where);
        if (action.remove === true) remove(document, paths);
        const value = action.remove === true ? undefined : newValue(document, action, where);
        if (value === undefined) return paths.length > 0;
        added += JSON.stringify(value).length * paths.length;
        if (added > MOST_ADDED)
          throw new SetupError(
            `${where} takes the overlay past ${MOST_ADDED} added characters. Use a $ref instead.`,
          );
        for (const path of paths)
          explaining(`${where} cannot update ${target}`, () =>
            update(document, path, value, yields ? "yield" : version),
          );
        return paths.length > 0;
      },
    };
  });
}

/** How an update meets what is already there. */
type Manner = "1.0" | "1.1" | "yield";

/** What an action puts at its targets. One with only a description puts nothing. */
function newValue(document: JsonObject, { update, copy, $ref }: JsonObject, where: string): Json | undefined {
  if ($ref !== undefined)
    throw new SetupError(
      `${where} is a reusable action of Overlay 1.2, which is not supported. Write it out.`,
    );
  if (copy === undefined) return update;
  if (update !== undefined || typeof copy !== "string")
    throw new SetupError(`${where} needs one of "update" and "copy", and not both.`);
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
function update(document: JsonObject, path: Path, value: Json, manner: Manner): void {
  const node = dig(document, ...path);
  const given = Array.isArray(node) ? [value].flat() : value;
  if (kindOf(node) !== kindOf(given)) throw new Error(`${typeName(value)} does not fit there`);
  const merged = merge(node, given, manner, []);
  if (kindOf(node) === "plain")
    (dig(document, ...path.slice(0, -1)) as JsonObject)[path.at(-1) ?? ""] = merged;
}

/**
 * Objects merge, and plain values are replaced. Overlay 1.1 is exact about the rest: it concatenates lists, and a
 * mismatch of types is an error. 1.0 is silent, so there a list gains the items that it lacks, and a mismatch is replaced.
 */
function merge(node: Json | undefined, update: Json | undefined, manner: Manner, at: Path): Json | undefined {
  const isExact = manner === "1.1";
  // A list of required fields also says that the others are optional.
  const isOpen = kindOf(node) === kindOf(update) && kindOf(node) !== "plain" && at.at(-1) !== "required";
  if (manner === "yield" && node !== undefined && !isOpen) return node;
  if (Array.isArray(node) && Array.isArray(update)) {
    node.push(...structuredClone(update.filter((item) => isExact || !node.includes(item))));
    return node;
  }
  if (isObject(node) && isObject(update)) {
    for (const [key, value] of Object.entries(update))
      node[key] = merge(dig(node, key), value, manner, [...at, key]);
    return node;
  }
  if (isExact && node !== undefined && kindOf(node) !== kindOf(update))
    throw new Error(`${typeName(update)} does not fit ${pointer(at)}, which is ${typeName(node)}`);
  return structuredClone(update);
}
