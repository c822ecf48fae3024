// What may be shown of the names, values and headers at documented paths. All else is withheld.

import type { Contract } from "../contract/contract.ts";
import { isCallersOwn, isSafeName } from "../contract/explain/names.ts";
import { branches, type Schema } from "../contract/schema.ts";
import { APIS } from "../model/api/terms.ts";

export type Scalar = string | number | boolean;

/** `path` has the names that lead to a value or an object, without list positions. */
export interface Allowed {
  name(name: string, path: string[]): boolean;
  value(value: Scalar, path: string[]): boolean;
  headerName(name: string): boolean;
  headerValue(value: string, name: string): boolean;
}

/** A UUID, or the id of one of v2's runs. */
export const ID = /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|w?run_[\w-]{1,60})$/i;
/** The contract gives a request's id no form, so it stays only if it looks like a machine's: prefixed, or long with digits. */
const REQUEST_ID = /^(req_[\w-]{1,60}|(?=(\D*\d){4})[\w:-]{16,100})$/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?$/;

/** The headers that a check reads, each with the usual form of its value. */
const READ_HEADERS: [name: RegExp, value: RegExp][] = [
  [
    /^content-type$/,
    /^(application\/((problem\+|x-nd)?json|xml|octet-stream|x-www-form-urlencoded)|text\/(event-stream|plain|html|json|xml))(; ?charset="?(utf-?(8|16)|iso-8859-1|windows-1252|(us-)?ascii)"?)?$/i,
  ],
  [/^(content|transfer)-encoding$/, /^((x-)?gzip|br|deflate|zstd|identity|chunked|[, ])+$/i],
  [
    /^(content-length|retry-after|ratelimit-(limit|remaining|reset)|date)$/,
    /^(-?[\d.]{1,15}( ?m?s)?|\w{3}, \d\d \w{3} \d{4} [\d:]{8} GMT)$/,
  ],
  [/^x-(thread|message|workflow-run)-id$/, ID],
  [/^x-vera-request-id$/, REQUEST_ID],
  [/^x-vercel-ai-ui-message-stream$/, /^v\d$/],
  [/^access-control-(allow-(origin|headers|methods|credentials)|expose-headers|max-age)$/, /^(\*|true)$/],
];

const isRead = (header: string): boolean => READ_HEADERS.some(([name]) => name.test(header));

/** A source file with a line number, as the stack traces of the usual languages give it. */
const STACK_TRACE =
  /[\w>]\.([cm]?[jt]sx?|py|go|java|kt|scala|rb|rs|cs|php|exs?)(:|", line |:line |\()\d|\n[ \t]{1,8}at .{0,300}:\d+:\d+|Traceback \(most recent/;

/** A file in one of the folders that servers are deployed to. A URL's path is none. */
const SERVER_PATH =
  /(?<![\w/.:-])(\/(var|usr|opt|srv|home|app|etc|tmp|root|workspace)\/[\w.@-]+[/.]\w|[A-Z]:\\[\w .-]+\\)|node_modules\/|site-packages\/|goroutine \d+ \[/;

export function hasStackTrace(text: string): boolean {
  return STACK_TRACE.test(text) || SERVER_PATH.test(text);
}

/** For the responses to our own questions, which are no patient's. */
export function inOwnRun(contract: Contract): Allowed {
  const listed = APIS.flatMap((api) => [...contract[api].responses.values()]).flatMap((response) =>
    Object.keys({ ...response.headers, ...response.requiredHeaders }),
  );
  return {
    name: (name) => !hasStackTrace(name),
    // A piece of a tool's input is JSON inside a string, which no schema has seen.
    value: (value, path) => path[0] !== "inputTextDelta" && !hasStackTrace(String(value)),
    headerName: () => true,
    headerValue: (value, name) => (isRead(name) || listed.includes(name)) && !hasStackTrace(value),
  };
}

/** These fields hold what a patient or the model wrote, so no value under them is a contract word or an id. */
const PRIVATE = /^(question|context|metadata|answer|delta|input|output|inputTextDelta)$/;
/** The fields whose values are the contract's words. */
const WORD_FIELDS = /^(type|kind|code|status|finishReason|tools?|toolName|country)$/;
const ID_FIELDS = /^(id|(thread|message|workflow_run)_id|(thread|message|workflowRun)Id)$/;
const LARGEST_SOURCE_ID = 99_999;
/** Other headers whose names, but never their values, stay. */
const USUAL_HEADERS =
  /^(accept(-encoding|-language)?|(proxy-)?authorization|cache-control|connection|(set-)?cookie|etag|host|keep-alive|location|origin|referer|server|strict-transport-security|user-agent|vary|via|www-authenticate|x-(accel-buffering|api-key|forwarded-for|request-id))$/;
/** Words that Vera's guide and the AI SDK use, and the spec does not. */
const OTHER_WORDS = ["data-suggestions", "not_found", "tool-calls", "content-filter"];

/** Returns a test for the contract's words. It ignores case and separators, so that `text_delta` is a near miss. */
export function wordsOf(contract: Contract): (text: string) => boolean {
  const folded = (word: string): string => word.toLowerCase().replace(/[_-]/g, "");
  const words = new Set([...contract.words, ...OTHER_WORDS].filter((it) => /^[a-z]/.test(it)).map(folded));
  return (text) => text.length <= 60 && words.has(folded(text));
}

/** For requests that the suite did not send, and their responses. Any of it may be a patient's words. */
export function inTraffic(contract: Contract): Allowed {
  const isWord = wordsOf(contract);
  const requestFields = [...new Set(APIS.flatMap((api) => fieldsIn(contract[api].request)))];
  return {
    name: (name, path) => isSafeName(name, path, requestFields) || (!isCallersOwn(path) && isWord(name)),
    value(value, path) {
      const [name = "", parent = ""] = path.toReversed();
      if (typeof value === "number")
        return name === "sourceId" && Math.abs(value) <= LARGEST_SOURCE_ID && !isCallersOwn(path);
      if (parent === "metadata" && name === "timestamp") return TIME.test(String(value));
      if (parent === "context" && name === "role") return /^(user|assistant|system)$/i.test(String(value));
      if (path.some((step) => PRIVATE.test(step))) return false;
      if (typeof value === "boolean") return true;
      return WORD_FIELDS.test(name) ? isWord(value) : ID_FIELDS.test(name) && ID.test(value);
    },
    headerName: (name) => USUAL_HEADERS.test(name) || isRead(name),
    headerValue: (value, header) =>
      READ_HEADERS.some(([name, form]) => name.test(header) && form.test(value)),
  };
}

function fieldsIn(schema: Schema, depth = 0): string[] {
  if (depth > 3) return [];
  return branches(schema).flatMap(({ properties = {}, items }) => [
    ...Object.keys(properties),
    ...[...Object.values(properties), ...(items ? [items] : [])].flatMap((it) => fieldsIn(it, depth + 1)),
  ]);
}
