// Strict validation of a v3 body.
import { TOOL_IDS } from "./config.ts";
import { isObject } from "./http.ts";

const FIELDS = ["question", "thread_id", "tools", "country", "stream", "suggestions"];
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const TOOL_TABLE = Object.fromEntries(TOOL_IDS.map((id) => [id, true]));

function readTools(bug, list, body, account) {
  const respell = (change) => list.map((id) => TOOL_IDS.find((known) => change(known) === id) ?? id);
  let ids = list;
  if (bug("tool-ids-lower-cased")) ids = respell((id) => id.toLowerCase());
  if (bug("snake-case-tool-aliases")) ids = respell((id) => id.replace(/[A-Z]/, "_$&").toLowerCase());
  if (bug("non-string-tools-dropped")) ids = ids.filter((id) => typeof id === "string");
  if (bug("blank-tool-id-dropped")) ids = ids.filter((id) => id !== "");
  if (bug("retrieve-accepted-as-tool")) ids = ids.filter((id) => id !== "retrieve");
  if (bug("stop-accepted-as-tool")) ids = ids.filter((id) => id !== "stop");
  if (bug("tool-lookup-sees-prototype")) ids = ids.filter((id) => TOOL_IDS.includes(id) || !TOOL_TABLE[id]);
  if (bug("duplicate-tools-rejected") && new Set(ids).size < ids.length) return undefined;

  const known = ids.filter((id) => TOOL_IDS.includes(id));
  const lenient =
    bug("unknown-tools-filtered") ||
    (bug("one-known-tool-is-enough") && known.length > 0) ||
    (bug("unknown-tools-pass-on-follow-up") && body.thread_id !== undefined);
  // These leave unknown ids in the list, for the route to trip over.
  const deferred =
    bug("unknown-tool-is-403") ||
    (bug("unknown-tool-is-403-for-limited-key") && account.tools.length < TOOL_IDS.length) ||
    (bug("unknown-tool-fails-inside-stream") && body.stream !== false);
  if (deferred) return [...new Set(ids)];
  return lenient || known.length === ids.length ? [...new Set(known)] : undefined;
}

function normalise(bug, input) {
  const { threadId, ...rest } = input;
  const aliased = bug("camel-case-thread-id-accepted") && threadId !== undefined;
  const body = aliased ? { thread_id: threadId, ...rest } : { ...input };
  if (bug("null-fields-dropped")) {
    for (const name of Object.keys(body)) if (body[name] === null) delete body[name];
  }
  if (bug("stream-string-coerced") && ["true", "false"].includes(body.stream)) {
    body.stream = body.stream === "true";
  }
  if (bug("suggestions-coerced")) body.suggestions = Boolean(body.suggestions);
  if (bug("numeric-question-coerced") && typeof body.question === "number") body.question += "";
  if (bug("blank-thread-id-starts-thread") && body.thread_id === "") delete body.thread_id;
  if (bug("bare-tool-string-wrapped") && typeof body.tools === "string") body.tools = [body.tools];
  return body;
}

function validCountry(bug, country) {
  if (typeof country !== "string") return false;
  if (bug("any-country-code-accepted")) return /^[a-z]{2}$/i.test(country);
  if (bug("country-pattern-unanchored")) return /^(FR|IT)/i.test(country);
  if (bug("country-case-sensitive")) return /^(FR|IT)$/.test(country);
  return /^(FR|IT)$/i.test(country);
}

// Returns `{ request }`, or `{ invalid }` with the name of the field at fault.
export function validateV3(bug, input, account) {
  if (!isObject(input)) return { invalid: "body" };
  const body = normalise(bug, input);
  const allowed = bug("v2-fields-allowed-on-v3") ? [...FIELDS, "metadata", "context"] : FIELDS;
  const unknown = Object.keys(body).find((name) => !allowed.includes(name));
  const loose =
    bug("unknown-fields-stripped") || (bug("unknown-fields-pass-on-follow-up") && "thread_id" in body);
  if (unknown !== undefined && !loose) return { invalid: unknown };

  const { question, thread_id: threadId, tools: list = [], country } = body;
  const { stream = true, suggestions = false } = body;
  if (typeof question !== "string") return { invalid: "question" };
  if (question === "" && !bug("empty-question-accepted")) return { invalid: "question" };
  if (threadId !== undefined && !(typeof threadId === "string" && UUID.test(threadId))) {
    return { invalid: "thread_id" };
  }
  if (country !== undefined && !validCountry(bug, country)) return { invalid: "country" };
  if (typeof stream !== "boolean") return { invalid: "stream" };
  if (typeof suggestions !== "boolean") return { invalid: "suggestions" };
  let tools = Array.isArray(list) ? readTools(bug, list, body, account) : undefined;
  if (!tools) return { invalid: "tools" };
  if (bug("omitted-tools-use-key-default") && body.tools === undefined) tools = account.tools;
  const ids = { threadId: threadId?.toLowerCase(), country: country?.toUpperCase() };
  return { request: { question, tools, stream, suggestions, ...ids } };
}
