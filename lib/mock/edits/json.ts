import { isObject, type Json, type JsonObject, type Path, setAt } from "../../model/json.ts";
import type { Call } from "../call.ts";
import type { Edit } from "./edit.ts";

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
