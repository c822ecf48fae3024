import { isDeepStrictEqual } from "node:util";
import { dig, type Json, type Path, setAt } from "../basics/json.ts";

/** The smaller bodies to send for one failure, and for all of a run's. */
export const SHRINK_TRIES = { failure: 30, run: 90 };

export interface Shrinking {
  /** The plainest valid body. Each member is first tried as it is there, or left out if it is not there. */
  plainest: Json;
  /** Whether a smaller body is still the same kind of case. Costs nothing. */
  allowed(body: Json): boolean;
  /** Sends it. False once no more requests can be spared. */
  stillFails(body: Json): Promise<boolean>;
}

/** The documents are silent on blank text and on half of a date, so a server may reject those. */
const DOUBTFUL = /^\s*$|^\d{4}-?\d\d-?\d\dT/;

/** The two halves of a list, or of a text's characters. */
function halves(value: Json | undefined): Json[] {
  const parts = typeof value === "string" && !DOUBTFUL.test(value) ? [...value] : value;
  if (!Array.isArray(parts) || parts.length < 2) return [];
  const both = [parts.slice(0, parts.length >> 1), parts.slice(parts.length >> 1)];
  return typeof value === "string" ? both.map((it) => it.join("")).filter((it) => !DOUBTFUL.test(it)) : both;
}

/**
 * Shrinks a failing body: makes each member plain, outermost first, and halves those that the failure needs. Each try
 * is a request, which is why this is not fast-check's shrinker: that needs hundreds, and cannot start from a fixed edge.
 */
export async function shrink(body: Json, { plainest, allowed, stillFails }: Shrinking): Promise<Json> {
  let smallest = body;
  async function takesAny(path: Path, values: (Json | undefined)[]): Promise<boolean> {
    for (const value of values) {
      const candidate = setAt(smallest, path, value) ?? null;
      if (!allowed(candidate) || !(await stillFails(candidate))) continue;
      smallest = candidate;
      return true;
    }
    return false;
  }
  async function visit(path: Path): Promise<void> {
    const plain = dig(plainest, ...path);
    if (isDeepStrictEqual(dig(smallest, ...path), plain) || (await takesAny(path, [plain]))) return;
    while (await takesAny(path, halves(dig(smallest, ...path))));
    const holder = dig(smallest, ...path);
    // Backwards, so that dropping a list's item does not move the next one.
    if (typeof holder === "object" && holder !== null)
      for (const key of Object.keys(holder).reverse()) await visit([...path, key]);
  }
  await visit([]);
  return smallest;
}
