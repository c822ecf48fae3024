// The allow-list of what may be stored from traffic that we did not send. Everything else is blanked.

import type { Contract } from "../../contract/contract.ts";
import { isCallersOwn, isSafeName } from "../../contract/explain/names.ts";
import { branches, type Schema } from "../../contract/schema.ts";
import { APIS } from "../../model/api/terms.ts";

/** These fields hold what a patient or the model wrote, so no value under them is kept as a contract word or an id. */
const PRIVATE = /^(question|context|metadata|answer|delta|input|output|inputTextDelta)$/;
/** The fields whose values are the contract's words. */
const WORD_FIELDS = /^(type|kind|code|status|finishReason|tools?|toolName|country)$/;
const ID_FIELDS = /^(id|(thread|message|workflow_run)_id|(thread|message|workflowRun)Id)$/;
const COUNTER_FIELDS = /^(sourceId|sequence)$/;
const LARGEST_COUNTER = 99_999;
/** A citation's number, as v2's maps are keyed. */
const CITATION = /^\d{1,3}$/;

/** A UUID, or the id of one of v2's runs. */
export const ID = /^([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|w?run_[\w-]{1,60})$/i;
/** The contract gives a request's id no form, so it stays only if it looks like a machine's: prefixed, or long with digits. */
const REQUEST_ID = /^(req_[\w-]{1,60}|(?=(\D*\d){4})[\w:-]{16,100})$/;
const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d(\.\d{1,9})?)?(Z|[+-]\d\d:?\d\d)?$/;
export const METHOD = /^(GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS)$/;

/** The headers that a check reads. Each keeps its value if that has its usual form. */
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
];
/** Other headers whose names, but never their values, stay. */
const USUAL_HEADERS =
  /^(accept(-encoding|-language)?|access-control-(allow-(origin|headers|methods|credentials)|expose-headers|max-age)|(proxy-)?authorization|cache-control|connection|(set-)?cookie|etag|host|keep-alive|location|origin|referer|server|strict-transport-security|user-agent|vary|via|www-authenticate|x-(accel-buffering|api-key|forwarded-for|request-id))$/;

/** Words that Vera's guide and the AI SDK use, and the spec does not. */
const OTHER_WORDS = ["data-suggestions", "not_found", "tool-calls", "content-filter"];

const folded = (word: string): string => word.toLowerCase().replace(/[_-]/g, "");

export class Allowed {
  /** The contract's words, without case or separators, so that `text_delta` is a near miss of `text-delta`. */
  readonly #words: Set<string>;
  readonly #requestFields: string[];

  readonly #isOwnMock: boolean;

  /** With `own mock`, responses are public, except for the parts that echo the request. */
  constructor(contract: Contract, server: "any" | "own mock" = "any") {
    this.#isOwnMock = server === "own mock";
    this.#words = new Set(
      [...contract.words, ...OTHER_WORDS].filter((word) => /^[a-z]/.test(word)).map(folded),
    );
    this.#requestFields = [...new Set(APIS.flatMap((api) => fieldsIn(contract[api].request)))];
  }

  isWord(text: string): boolean {
    return text.length <= 60 && this.#words.has(folded(text));
  }

  isPublic(path: string[], isRequest: boolean): boolean {
    return this.#isOwnMock && !isRequest && !isCallersOwn(path);
  }

  /** `parents` are the names that lead to it, without list positions. */
  name(name: string, parents: string[]): boolean {
    if (isSafeName(name, parents, this.#requestFields)) return true;
    if (isCallersOwn(parents)) return false;
    return this.isWord(name) || (CITATION.test(name) && /map|evidence|^data$/i.test(parents.at(-1) ?? ""));
  }

  /** `path` has the names that lead to the value, its own included. */
  value(value: string | number | boolean, path: string[], isRequest: boolean): boolean {
    const [name = "", parent = ""] = path.toReversed();
    const isPrivate = path.some((step) => PRIVATE.test(step)) || isCallersOwn(path);
    if (typeof value === "boolean") return !isPrivate;
    if (typeof value === "number")
      return (
        COUNTER_FIELDS.test(name) && Math.abs(value) <= LARGEST_COUNTER && !isRequest && !isCallersOwn(path)
      );
    if (parent === "metadata" && name === "timestamp") return TIME.test(value);
    if (parent === "context" && name === "role") return /^(user|assistant|system)$/i.test(value);
    if (isPrivate) return false;
    if (WORD_FIELDS.test(name)) return this.isWord(value);
    // Deeper down, a field that is called an id may be a patient's.
    const isOwn = isRequest
      ? path.length === 1 && name === "thread_id"
      : path.length === 1 || (path.length === 2 && /^(error|vendor_metadata)$/.test(parent));
    return isOwn && ID_FIELDS.test(name) && ID.test(value);
  }

  headerName(name: string): boolean {
    return USUAL_HEADERS.test(name) || this.isRead(name);
  }

  isRead(header: string): boolean {
    return READ_HEADERS.some(([known]) => known.test(header));
  }

  headerValue(name: string, value: string): boolean {
    return READ_HEADERS.some(([known, form]) => known.test(name) && form.test(value));
  }
}

function fieldsIn(schema: Schema, depth = 0): string[] {
  if (depth > 3) return [];
  return branches(schema).flatMap(({ properties = {}, items }) => [
    ...Object.keys(properties),
    ...[...Object.values(properties), ...(items ? [items] : [])].flatMap((it) => fieldsIn(it, depth + 1)),
  ]);
}
