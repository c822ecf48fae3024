import { parseTree } from "jsonc-parser";
import { dig, isObject, type Json } from "../../basics/json.ts";
import type { Call } from "../call.ts";

/**
 * Serializes JSON. If its top-level `metadata` is the request's own object, and not a copy, it is written exactly as
 * the request wrote it. Parsing and writing it again would round big integers, respell numbers and move integer-like
 * keys.
 */
export function stringifyWithEcho(json: Json, call: Call): string {
  const sent = dig(call.body, "metadata");
  if (!isObject(json) || sent === undefined || json.metadata !== sent) return JSON.stringify(json);
  const members = Object.entries(json)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => {
      const text = name === "metadata" ? metadataText(call.rawBody) : JSON.stringify(value);
      return `${JSON.stringify(name)}:${text}`;
    });
  return `{${members.join(",")}}`;
}

function metadataText(rawBody: string): string {
  // The last of duplicate keys, as JSON.parse chooses.
  const member = parseTree(rawBody)?.children?.findLast(
    ({ children }) => children?.[0]?.value === "metadata",
  );
  const node = member?.children?.[1];
  // Line ends in JSON text are only ever white space, and would break an SSE frame.
  return node ? rawBody.slice(node.offset, node.offset + node.length).replace(/[\r\n]/g, " ") : "null";
}
