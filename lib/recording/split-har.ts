import { LIMITS } from "../wire/limits.ts";

const [QUOTE, BACKSLASH, COMMA, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = Buffer.from('"\\,[]{}');
/** The largest HAR that is read. It is above the largest that a run can write. */
export const HAR_LIMIT_MIB = 512;
/** How deep `log.entries` is. */
const ENTRIES_DEPTH = 3;
/** Parsed JSON can take thirty times its size, so a part with more values than this is not parsed. */
const MOST_VALUES = 2_000_000;

export interface HarParts {
  /** The archive as JSON text, with no entries. */
  outline: string;
  /** The JSON of each entry that is whole. */
  entries: Buffer[];
  /** The file ends among its entries. */
  cutShort: boolean;
}

/**
 * Finds a HAR's entries without parsing them, however it is laid out, so that each can be parsed and dropped in turn.
 * Throws, with the cause, when a part is past a limit.
 */
export function splitHar(bytes: Buffer): HarParts {
  const entries: Buffer[] = [];
  let [listStart, listEnd, entryStart] = [-1, -1, -1];
  let [depth, values, outlineValues] = [0, 0, 0];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    const inList = listStart >= 0 && listEnd < 0;
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
      if (inList && depth < ENTRIES_DEPTH) listEnd = at;
      if (!inList || depth !== ENTRIES_DEPTH) continue;
      if (entries.push(bytes.subarray(entryStart, at + 1)) > LIMITS.harEntries)
        throw new Error(`it has more than ${LIMITS.harEntries} entries. Record a shorter period`);
    } else if (byte === COMMA || byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if ((inList ? ++values : ++outlineValues) > MOST_VALUES)
        throw new Error(`one part of it has more than ${MOST_VALUES} JSON values. Remove that entry`);
      if (byte === COMMA) continue;
      if (inList && depth === ENTRIES_DEPTH) [entryStart, values] = [at, 0];
      if (++depth > LIMITS.jsonDepth)
        throw new Error(`it nests more than ${LIMITS.jsonDepth} levels deep, which no recording does`);
      if (listStart < 0 && byte === OPEN_LIST && depth === ENTRIES_DEPTH && opensEntries(bytes, at))
        listStart = at + 1;
    }
  }
  const text = (start: number, end?: number): string => new TextDecoder().decode(bytes.subarray(start, end));
  if (listStart < 0) return { outline: text(0), entries, cutShort: false };
  const cutShort = depth > 0;
  return { outline: text(0, listStart) + (cutShort ? "]}}" : text(listEnd)), entries, cutShort };
}

function opensEntries(bytes: Buffer, at: number): boolean {
  return /"entries"\s*:\s*$/.test(bytes.toString("latin1", Math.max(0, at - 100), at));
}
