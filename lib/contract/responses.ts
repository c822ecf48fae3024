// An operation's responses, with the error codes of each status.

import { dig, entries, items, type Json } from "../basics/json.ts";
import { memoize } from "../basics/memoize.ts";
import { keyOfStatus } from "./form/document.ts";
import { examplesOf } from "./frames.ts";
import { branches, type Schema } from "./schema.ts";

export interface DocumentedResponse {
  mediaTypes: string[];
  /** The schema of its JSON body. */
  body?: Schema;
  /** The headers that the spec lists, and apart from them those that it marks as required. */
  headers: Record<string, Schema>;
  requiredHeaders: Record<string, Schema>;
  /** The values of `error.code` that belong to this status. */
  codes: string[];
  /**
   * The codes that only a user's newer spec gives this status. Their meaning is unknown, so each is accepted in place
   * of any other.
   */
  newCodes: string[];
  /** `4XX` or `default`, for a status that nothing but that documents. */
  range?: string;
}

export type Responses = Map<number, DocumentedResponse>;

const STATUSES = Array.from({ length: 400 }, (_, index) => 200 + index);

export function isJsonType(mediaType: string): boolean {
  return /^application\/(.+\+)?json$/.test(mediaType);
}

/** The JSON media type of a request's body or a response. */
export function jsonOf(message: Json | undefined): Json | undefined {
  const content = dig(message, "content");
  return dig(content, "application/json") ?? entries(content).find(([type]) => isJsonType(type))?.[1];
}

/** The values that a schema lists for the field at a path. */
export function valuesAt(schema: Schema | undefined, ...[name, ...rest]: string[]): string[] {
  return branches(schema ?? {}).flatMap((it) =>
    name === undefined ? (it.enum ?? []).map(String) : valuesAt(it.properties?.[name], ...rest),
  );
}

const codesAllowedBy = ({ body }: DocumentedResponse): string[] => valuesAt(body, "error", "code");

/** With `builtIn`, each status also gets the codes that this spec adds. */
export function readResponses(listed: Json | undefined, builtIn?: Responses): Responses {
  const read = memoize(readResponse);
  const keys = STATUSES.flatMap((status) => {
    const key = keyOfStatus(listed, status);
    return key === undefined ? [] : [{ status, key, node: dig(listed, key) as object }];
  });
  const known = [...(builtIn?.values() ?? [])].flatMap((it) => [...it.codes, ...codesAllowedBy(it)]);
  const given = keys.map(({ status, key, node }) => {
    const { shown, ...response } = read(node);
    const range = key === String(status) ? undefined : key;
    // The examples of a range do not say which of its statuses a known code belongs to.
    const own =
      (range ?? dig(node as Json, "x-range")) ? shown.filter((code) => !known.includes(code)) : shown;
    return { status, response: { ...response, range }, own };
  });
  const placed = new Set([...known, ...given.flatMap(({ response, own }) => [...response.codes, ...own])]);
  return new Map(
    given.map(({ status, response, own }) => {
      const before = builtIn?.get(status)?.codes;
      // A 429's code has a check of its own.
      if (!builtIn || before?.length === 0) return [status, response];
      const allowed = codesAllowedBy(response);
      const stillAllowed = response.codes.filter((code) => allowed.length === 0 || allowed.includes(code));
      const codes = [...new Set([...stillAllowed, ...own, ...allowed.filter((code) => !placed.has(code))])];
      return [status, { ...response, codes, newCodes: codes.filter((code) => !before?.includes(code)) }];
    }),
  );
}

/** `shown` are the error codes in its examples. */
function readResponse(node: object): DocumentedResponse & { shown: string[] } {
  const response = node as Json;
  const headers = (required: boolean): Record<string, Schema> =>
    Object.fromEntries(
      entries(dig(response, "headers"))
        .filter(([, header]) => (dig(header, "required") === true) === required)
        .map(([name, header]) => [name, (dig(header, "schema") ?? {}) as Schema]),
    );
  return {
    mediaTypes: entries(dig(response, "content")).map(([type]) => type),
    body: dig(jsonOf(response), "schema") as Schema | undefined,
    headers: headers(false),
    requiredHeaders: headers(true),
    codes: items(dig(response, "x-codes")).map(String),
    newCodes: [],
    shown: examplesOf(jsonOf(response))
      .map((it) => dig(it, "error", "code"))
      .filter((code) => typeof code === "string"),
  };
}
