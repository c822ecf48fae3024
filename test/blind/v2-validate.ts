// Validation of a v2 body. Unlike v3, it lets unknown fields through.
import { isObject } from "./http.ts";

export const METADATA_FIELDS = ["source", "thread_id", "message_id", "user_id", "timestamp"];

function validTurn(bug, turn) {
  if (!isObject(turn) || typeof turn.content !== "string") return false;
  if (bug("v2-any-context-role")) return typeof turn.role === "string";
  return turn.role === "user" || turn.role === "assistant";
}

// Returns what is wrong, or undefined.
export function problemWithV2(bug, body) {
  if (!isObject(body)) return "The body must be a JSON object";
  const { question, metadata, context = "", stream = true } = body;
  if (typeof question !== "string" || question === "") return "question is required";
  if (!isObject(metadata)) return "metadata is required";
  for (const name of METADATA_FIELDS) {
    if (name === "user_id" && metadata.user_id === undefined && bug("v2-user-id-optional")) continue;
    if (typeof metadata[name] !== "string" || metadata[name] === "") return `metadata.${name} is required`;
  }
  if ("type" in metadata && metadata.type !== "metadata") return "metadata.type is not valid";
  if ("variation" in metadata && typeof metadata.variation !== "string") {
    return "metadata.variation must be a string";
  }
  if (typeof stream !== "boolean") return "stream must be a boolean";
  const turns = Array.isArray(context) && context.every((turn) => validTurn(bug, turn));
  return typeof context === "string" || turns ? undefined : "context must be a string or a list of turns";
}
