export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json | undefined };
/** @asType integer */
export type Integer = number;
export type Path = readonly (string | number)[];

export function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** The parsed text, or undefined when it is not JSON. */
export function parseJson(text: string): Json | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** The value at a path in untrusted JSON, or undefined. */
export function dig(value: Json | undefined, ...path: Path): Json | undefined {
  let found = value;
  for (const step of path) {
    if (typeof found !== "object" || found === null || !Object.hasOwn(found, step)) return undefined;
    found = (found as JsonObject)[step];
  }
  return found;
}

/** The items of a list, or none when the value is something else. */
export function items(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** The members of an object, or none when the value is something else. */
export function entries(value: Json | undefined): [string, Json | undefined][] {
  return isObject(value) ? Object.entries(value) : [];
}

/** A path as a JSON Pointer. */
export function pointer(path: Path): string {
  return path.map((step) => `/${String(step).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** A JSON Pointer as a path. */
export function pathOf(pointer: string): string[] {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A copy with another value at the path; undefined removes the member. A path that leads nowhere changes nothing. */
export function setAt(json: JsonObject, path: Path, value: Json | undefined): JsonObject;
export function setAt(json: Json | undefined, path: Path, value: Json | undefined): Json | undefined;
export function setAt(
  json: Json | undefined,
  [step, ...rest]: Path,
  value: Json | undefined,
): Json | undefined {
  if (step === undefined) return value;
  const child = setAt(dig(json, step), rest, value);
  if (Array.isArray(json)) return json.toSpliced(Number(step), 1, ...(child === undefined ? [] : [child]));
  if (!isObject(json)) return json;
  return Object.fromEntries(Object.entries({ ...json, [step]: child }).filter(([, it]) => it !== undefined));
}
