import { isObject, type Json, type JsonObject, type Path } from "../../model/json.ts";
import type { Call } from "../call.ts";
import type { Edit } from "./edit.ts";

/** A copy with another value at the path; undefined removes a member. A path that leads nowhere changes nothing. */
export function setAt(json: JsonObject, path: Path, value: Json | undefined): JsonObject;
export function setAt(json: Json | undefined, path: Path, value: Json | undefined): Json | undefined;
export function setAt(json: Json | undefined, path: Path, value: Json | undefined): Json | undefined {
  const [step, ...rest] = path;
  if (step === undefined) return value;
  if (Array.isArray(json))
    return json.map((item, index) => (index === step ? (setAt(item, rest, value) ?? null) : item));
  return isObject(json) ? { ...json, [step]: setAt(json[step], rest, value) } : json;
}

/** Rewrites each reply whose body is a JSON object. */
export function editJson(change: (json: JsonObject, call: Call) => Json): Edit {
  return {
    reply: (reply, call) => (isObject(reply.json) ? { ...reply, json: change(reply.json, call) } : reply),
  };
}

/** Sets, or with undefined removes, one value in each JSON reply. */
export function setJson(path: Path, value: Json | undefined): Edit {
  return editJson((json) => setAt(json, path, value));
}
