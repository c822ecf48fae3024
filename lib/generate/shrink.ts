import { dig, type Json, type Path, setAt } from "../basics/json.ts";

export interface Shrinking {
  /** Whether a smaller body is still the same kind of case. Costs nothing. */
  allowed(body: Json): boolean;
  /** Sends it. Undefined when no more requests can be spared. */
  stillFails(body: Json): Promise<boolean | undefined>;
  /** The most requests to spend. */
  tries: number;
}

/**
 * Shrinks a failing body by dropping members, outermost first, and then by shortening strings. Each try is a
 * request, which is why this is not fast-check's shrinker: that needs hundreds, and cannot start from a fixed edge.
 */
export async function shrink(body: Json, { allowed, stillFails, tries }: Shrinking): Promise<Json> {
  let smallest = body;
  let left = tries;
  const attempt = async (path: Path, value: Json | undefined): Promise<boolean> => {
    const candidate = setAt(smallest, path, value) ?? null;
    if (left <= 0 || !allowed(candidate)) return false;
    const fails = await stillFails(candidate);
    left = fails === undefined ? 0 : left - 1;
    if (fails) smallest = candidate;
    return fails === true;
  };

  const holders: Path[] = [[]];
  const strings: Path[] = [];
  for (const path of holders) {
    const holder = dig(smallest, ...path);
    if (typeof holder === "string") strings.push(path);
    if (typeof holder !== "object" || holder === null) continue;
    // Backwards, so that dropping a list item does not move the next one.
    for (const key of Object.keys(holder).reverse()) await attempt([...path, key], undefined);
    holders.push(...Object.keys(dig(smallest, ...path) ?? {}).map((key) => [...path, key]));
  }
  for (const path of strings) {
    if (dig(smallest, ...path) !== "a") await attempt(path, "a");
  }
  return smallest;
}
