// Hides leaked values. Reports get shared, so they give only a leaked field's place, type and length. Its value is only
// in the recording.

import { getNodePath, type Node } from "jsonc-parser";
import type { Exchange } from "../../model/exchange.ts";
import { memoize } from "../../model/memoize.ts";
import { counted } from "../../model/text.ts";
import { responseText, streamOf } from "../../wire/read.ts";
import type { Leaks } from "./leaks.ts";
import { membersOf, parsed } from "./outline.ts";

/** Returns a function that gives an exchange as a report may show it. */
export function concealing({ isLeaked, mayShow }: Leaks): (exchange: Exchange) => Exchange {
  const leaksIn = (node: Node): Node[] =>
    isLeaked(getNodePath(node)) ? [node] : membersOf(node).flatMap(leaksIn);

  const conceal = (text: string): string => {
    if (!mayShow(text)) return text;
    const { root } = parsed(text);
    if (!root) return `[${counted(text.length, "character")} that may hold a leaked value]`;
    // Replace from the end, so that the earlier offsets stay valid.
    return leaksIn(root).reduceRight(
      (done, node) =>
        done.slice(0, node.offset) + JSON.stringify(describe(node)) + done.slice(node.offset + node.length),
      text,
    );
  };

  return memoize((exchange: Exchange): Exchange => {
    const { response, ending } = exchange;
    if (!response || !mayShow(responseText(exchange))) return exchange;
    const stream = streamOf(exchange);
    const parts = stream?.frames.map(({ data, at }) => ({
      text: `data: ${conceal(data).replaceAll("\n", "\ndata: ")}\n\n`,
      at,
    })) ?? [{ text: conceal(responseText(exchange)), at: ending.at }];
    const { stray, unfinished } = stream ?? {};
    if (stray)
      parts.splice(stray.frame - 1, 0, {
        text: `${conceal(stray.text)}\n`,
        at: parts[stray.frame - 1]?.at ?? ending.at,
      });
    if (unfinished) parts.push({ text: conceal(unfinished.text), at: ending.at });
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

function describe({ type, value, length }: Node): string {
  return `[leaked ${type}, ${counted(type === "string" ? value.length : length, "character")}]`;
}
