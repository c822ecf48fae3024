import { exec } from "jsonpath-rfc9535";
import { dig, isObject, type Json, type JsonObject, type Path } from "../model/json.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";

/** Applies an OpenAPI Overlay in place. Returns the targets of the actions that matched nothing. */
export function applyOverlay(document: JsonObject, overlay: JsonObject, file: string): string[] {
  if (overlay.overlay === undefined || !Array.isArray(overlay.actions)) {
    throw new SetupError(`${file} is not an OpenAPI Overlay: it needs an "overlay" version and "actions".`);
  }
  const unused: string[] = [];
  for (const [index, action] of overlay.actions.entries()) {
    const where = `${file}, action ${index + 1}`;
    if (!isObject(action) || typeof action.target !== "string")
      throw new SetupError(`${where} has no target.`);
    const { target, update, remove } = action;
    if (update === undefined && remove !== true) throw new SetupError(`${where} needs "update" or "remove".`);

    const paths = select(document, target, where);
    if (paths.length === 0) unused.push(target);
    // Backwards, so that removing a list item does not move the next match.
    for (const path of paths.reverse()) {
      const node = dig(document, ...path);
      if (remove === true) drop(document, path);
      else if (Array.isArray(node)) merge(node, Array.isArray(update) ? update : [update ?? null]);
      else if (isObject(node) && isObject(update)) merge(node, update);
      else throw new SetupError(`${where} cannot update ${target}: target the object or list that holds it.`);
    }
  }
  return unused;
}

function select(document: JsonObject, target: string, where: string): Path[] {
  const paths: Path[] = [];
  try {
    exec(document as Parameters<typeof exec>[0], target, (_value, path) => paths.push([...path]));
  } catch (error) {
    throw new SetupError(`${where} has a target that is not JSONPath: ${messageOf(error)}`);
  }
  return paths;
}

function drop(document: JsonObject, path: Path): void {
  const parent = dig(document, ...path.slice(0, -1));
  const last = path.at(-1) ?? "";
  if (Array.isArray(parent)) parent.splice(Number(last), 1);
  else if (isObject(parent)) delete parent[last];
}

/** Objects merge, lists gain the items that they lack, and anything else is replaced. */
function merge(node: Json | undefined, update: Json | undefined): Json | undefined {
  if (Array.isArray(node) && Array.isArray(update)) {
    node.push(...structuredClone(update.filter((item) => !node.includes(item))));
    return node;
  }
  if (!isObject(node) || !isObject(update)) return structuredClone(update);
  for (const [key, value] of Object.entries(update)) node[key] = merge(dig(node, key), value);
  return node;
}
