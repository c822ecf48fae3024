// Hides leaked values. Reports get shared, so they give only a leaked field's place, type and length. Its value is only
// in the recording. So are the values that no check can look at, since any of them may be a leak.

import { getNodePath, type Node } from "jsonc-parser";
import { isObject } from "../../basics/json.ts";
import { memoize } from "../../basics/memoize.ts";
import { counted } from "../../basics/text.ts";
import type { Api } from "../../model/api/terms.ts";
import { DONE, type Exchange, type Frame, isSuccess } from "../../model/runs/exchange.ts";
import { responseJson, responseText, streamOf } from "../../wire/read.ts";
import type { Leaks } from "./leaks.ts";
import { LONGEST_PARSED, membersOf, parsed } from "./outline.ts";

const LIKE_JSON = /[{}]|"\s*[:,\]]/;
const LITERALS = /(?<=[:,[] ?)(-?\d[\d.eE+-]*|true|false|null)(?=[,\]}])/g;
/** The first group is what stays of JSON, with its punctuation: `data:`, a frame's type, and the names of fields. */
const WORDS =
  /(data: ?|(?<=(?:^|data: ?)\{)"type": ?"[\w-]+"|"[a-z][A-Za-z_]*":)|[^"{}[\],:\s][^"{}[\],:\n]*/gm;

/** Returns a function that gives an exchange as a report may show it. `isKnown` says which frames the contract has. */
export function concealing(
  { isLeaked, mayShow }: Leaks,
  isKnown: (api: Api, type: string) => boolean,
): (exchange: Exchange) => Exchange {
  const leaksIn = (node: Node): Node[] =>
    isLeaked(getNodePath(node)) ? [node] : membersOf(node).flatMap(leaksIn);
  const conceal = (text: string): string => (mayShow(text) ? replacing(text, leaksIn, "leaked") : text);
  /** Prose and HTML are shown. */
  const concealBroken = (text: string): string =>
    LIKE_JSON.test(text) ? withoutValues(text) : conceal(text);

  return memoize((exchange: Exchange): Exchange => {
    const { api, response, ending } = exchange;
    const { frames, stray, unfinished } = streamOf(exchange) ?? {};
    const toolFrames = frames?.filter(({ type }) => type?.startsWith("tool-")) ?? [];
    const named = new Set(toolFrames.flatMap(({ json }) => (json?.toolName ? [json.toolCallId] : [])));
    // No schema applies to a frame that the contract lacks, or to one of a call whose tool is never named.
    const isUnknown = (frame: Frame): boolean => {
      const { type = DONE } = frame;
      if (type.startsWith("tool-") && !named.has(frame.json?.toolCallId)) return true;
      return type !== DONE && type !== "error" && !isKnown(api, type);
    };
    const isBroken = frames
      ? frames.some(({ type }) => type === undefined) || unfinished?.text.startsWith("data:")
      : isSuccess(exchange) && !isObject(responseJson(exchange));
    const isUnchecked = isBroken || stray || unfinished || frames?.some(isUnknown);
    if (!response || !(isUnchecked || mayShow(responseText(exchange)))) return exchange;
    const dataOf = (frame: Frame): string => {
      if (frame.type === undefined) return concealBroken(frame.data);
      return isUnknown(frame) ? replacing(frame.data, contentOf, "unchecked") : conceal(frame.data);
    };
    const parts = frames?.map((frame) => ({
      text: `data: ${dataOf(frame).replaceAll("\n", "\ndata: ")}\n\n`,
      at: frame.at,
    })) ?? [{ text: (isBroken ? concealBroken : conceal)(responseText(exchange)), at: ending.at }];
    // Beside a broken frame, even prose may be the rest of a value that held a line end.
    if (stray)
      parts.splice(stray.frame - 1, 0, {
        text: `${(isBroken ? withoutValues : concealBroken)(stray.text)}\n`,
        at: parts[stray.frame - 1]?.at ?? ending.at,
      });
    if (unfinished) parts.push({ text: concealBroken(unfinished.text), at: ending.at });
    let end = 0;
    const chunks = parts.map(({ text, at }) => {
      end += Buffer.byteLength(text);
      return { at, end };
    });
    return {
      ...exchange,
      response: { ...response, body: Buffer.from(parts.map(({ text }) => text).join("")), chunks },
    };
  });
}

/** All of a frame but its type, its call's id, and the request's own `metadata`. */
function contentOf(frame: Node): Node[] {
  return membersOf(frame).filter((it) => !/^(type|toolCallId|metadata)$/.test(getNodePath(it).join()));
}

/** JSON with the type and length of each value that is picked, in place of that value. */
function replacing(text: string, pick: (root: Node) => Node[], why: string): string {
  const { root } = parsed(text);
  if (!root) return `[${counted(text.length, "character")} that may hold a leaked value]`;
  let end = 0;
  const parts = pick(root).map(({ type, value, offset, length }) => {
    const before = text.slice(end, offset);
    end = offset + length;
    return `${before}"[${why} ${type}, ${counted(type === "string" ? value.length : length, "character")}]"`;
  });
  return parts.join("") + text.slice(end);
}

function withoutValues(text: string): string {
  // A number becomes a string, so that the text stops being JSON where it did before.
  const rest = text
    .slice(0, LONGEST_PARSED)
    .replace(LITERALS, '"…"')
    .replace(WORDS, (_, kept) => kept ?? "…");
  return `${rest} [${counted(text.length, "character")}, shown without values]`;
}
