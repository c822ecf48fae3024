// What a document's $refs would do to the code that walks it, found before any of them is followed.
import { dig, isObject, type Json, type JsonObject } from "../model/json.ts";
import type { Schema } from "./schema.ts";

/** With every $ref written out: the most values in one schema and in the document, and the most levels. */
const MOST = { inSchema: 20_000, inDocument: 2_000_000, levels: 300 };

/**
 * Makes a document safe to dereference. A $ref that leads back to a schema that it is in becomes `x-repeats`, which
 * validators follow and generators do not. Throws, with the cause, at one that leads outside or past a limit.
 */
export function boundReferences(document: JsonObject): void {
  const sizes = new Map<Json, number>();
  const open = new Set<Json | undefined>();

  function sizeOf(node: Json | undefined): number {
    if (typeof node !== "object" || node === null) return 1;
    const known = sizes.get(node);
    if (known !== undefined) return known;
    if (open.add(node).size > MOST.levels)
      throw new Error(
        `with its $refs written out, it nests more than ${MOST.levels} levels deep. Flatten it`,
      );
    const own = Object.values(node).reduce((sum: number, child) => sum + sizeOf(child), 1);
    const size = own + (isObject(node) && typeof node.$ref === "string" ? follow(node, node.$ref) : 0);
    open.delete(node);
    sizes.set(node, size);
    return size;
  }

  function follow(node: JsonObject, ref: string): number {
    if (!ref.startsWith("#"))
      throw new Error(`it has a $ref to another file or a URL (${ref}). Bundle it into one file`);
    const steps = decodeURIComponent(ref).split("/").slice(1);
    const target = (): Json | undefined =>
      dig(document, ...steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~")));
    if (open.has(target())) {
      delete node.$ref;
      (node as Schema)["x-repeats"] = target as () => Schema;
      return 0;
    }
    const size = sizeOf(target());
    if (size <= MOST.inSchema) return size;
    throw new Error(
      `${ref} has more than ${MOST.inSchema} values with its $refs written out. Simplify it with an --overlay`,
    );
  }

  // From the operations first, so that a circle is cut at its far end.
  sizeOf(document.paths);
  if (sizeOf(document) > MOST.inDocument)
    throw new Error(
      `it has more than ${MOST.inDocument} values with its $refs written out. Remove other paths with an --overlay`,
    );
}
