// Finds the fault that a finding speaks of in its exchange.

import { findNodeAtOffset, type Node, type ParseError, parseTree } from "jsonc-parser";
import type { Exchange, Frame } from "../../model/exchange.ts";
import { DONE, describeEnding } from "../../model/exchange.ts";
import { dig, pointer } from "../../model/json.ts";
import {
  type Excerpt,
  type ExcerptLine,
  type Finding,
  isClientCheck,
  type Result,
} from "../../model/report.ts";
import { shortened } from "../../model/text.ts";
import { tooDeep } from "../../wire/limits.ts";
import { once, responseJson, responseText, streamOf } from "../../wire/read.ts";
import type { Mark } from "../../wire/sse.ts";
import { type IsLeaked, isLeak, stepsOf } from "./leaks.ts";
import { type Focus, LONGEST_PARSED, memberOf, membersOf, outline, spotsOf } from "./outline.ts";

/** Characters shown on each side of a fault in plain text. */
const CONTEXT = 120;

const SAYS_ABSENT = /missing|dropped|lacks|\bno\b|not have/;

interface Parsed {
  text: string;
  root?: Node;
  /** Where it stops being JSON. */
  errorAt?: number;
}

function parsed(text: string): Parsed {
  if (text.length > LONGEST_PARSED || tooDeep(text)) return { text };
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { disallowComments: true });
  return errors[0] ? { text, errorAt: errors[0].offset } : { text, root };
}

const parsedFrame = once((frame: Frame) => parsed(frame.data));
const parsedBody = once((exchange: Exchange) => parsed(streamOf(exchange) ? "" : responseText(exchange)));

/** The line of a stream that belongs to no frame: one that is not SSE, or a last one that was never closed. */
export function strayOf(exchange: Exchange): Mark | undefined {
  const stream = streamOf(exchange);
  return stream?.stray ?? stream?.unfinished;
}

/** Nothing, when the fault is an absence with no place, such as a frame that never came. */
export function excerptOf(
  result: Result,
  finding: Finding,
  exchange: Exchange,
  leaked: IsLeaked,
): Excerpt | undefined {
  // What comes before is the case's label, which may name other fields and statuses.
  const said = finding.message.slice(finding.message.indexOf(": ") + 1);
  const steps = stepsOf(finding.at) ?? stepsOf(said.match(/ \/[\w/*]+/)?.[0]);
  const inJson = (part: Excerpt["part"], { text, root, errorAt = 0 }: Parsed, path = steps): Excerpt => {
    if (!root) return { part, lines: [around(text, errorAt, CONTEXT)] };
    const best = path && bestSpot(root, path, finding, isLeak(result, finding));
    // With no pointer that leads anywhere, the fault is where the text has the name that the finding gives.
    const isAstray = !best || (best.lacks !== undefined && !SAYS_ABSENT.test(said));
    const spot = isAstray ? spotWith(root, text, best ? path.at(-1) : said.match(/"[^"]+"/)?.[0]) : best;
    return { part, lines: outline(text, root, spot, leaked) };
  };

  const stray = strayOf(exchange);
  if (stray && said.includes(JSON.stringify(stray.text.slice(0, 12)).slice(0, -1)))
    return { part: "stray", lines: [around(stray.text, 0, 2 * CONTEXT)] };
  if (/(ended|cut).* after frame/.test(said)) return atEnd(exchange);
  const frame = streamOf(exchange)?.frames[(finding.frame ?? 0) - 1];
  if (frame?.data === DONE) return { part: "frame", lines: [{ text: DONE, marked: true }] };
  if (frame) {
    const damaged = /U\+FFFD|UTF-8/.test(said) ? frame.data.indexOf("\uFFFD") : -1;
    if (damaged >= 0) return { part: "frame", lines: [around(frame.data, damaged, 1)] };
    return inJson("frame", parsedFrame(frame), steps ?? ["type"]);
  }
  const { request, intent } = exchange;
  const isMistake = intent.mistake !== undefined && finding.at === pointer(intent.mistake.path);
  if (request.body && (isClientCheck(result) || (isMistake && result.id.match(/\.(body|tools)\./))))
    return inJson("request", parsed(request.body), isMistake ? intent.mistake?.path.map(String) : steps);
  if (isClientCheck(result)) return undefined;
  if (steps && parsedBody(exchange).text) return inJson("body", parsedBody(exchange));
  const named = inAnswer(exchange, said) ?? inHead(exchange, finding, said, leaked);
  return named ?? (parsedBody(exchange).root && inJson("body", parsedBody(exchange)));
}

function spotWith(root: Node, text: string, needle: string | undefined): Focus | undefined {
  const node = needle && text.includes(needle) && findNodeAtOffset(root, text.indexOf(needle));
  return node
    ? { node: node.parent?.type === "property" ? (node.parent.children?.[1] ?? node) : node, depth: 0 }
    : undefined;
}

/** The last frames, and then nothing. Their data is left out, as it may hold a leak. */
function atEnd(exchange: Exchange): Excerpt {
  const last = streamOf(exchange)?.frames.slice(-3) ?? [];
  const lines = last.map(({ number, type = "(no type)" }) => ({
    text: `frame ${number}: ${shortened(type, CONTEXT)}`,
  }));
  const text = exchange.ending.kind === "complete" ? "the body ends here" : describeEnding(exchange.ending);
  return { part: "ending", lines: [...lines, { text: `(${text})`, marked: true }] };
}

/** A payload's pointer starts at its call, wherever in the body that is. One with a `*` may fit many spots. */
function bestSpot(
  root: Node,
  steps: string[],
  { place, message }: Finding,
  leak: boolean,
): Focus | undefined {
  const isCall = (node: Node): boolean =>
    memberOf(node, "tool") !== undefined && [undefined, memberOf(node, "tool")?.value].includes(place.tool);
  const starts = [root, ...membersOf(root).flatMap(membersOf).filter(isCall)];
  const spots = starts.flatMap((start) => spotsOf(start, steps)).sort((a, b) => b.depth - a.depth);
  const lacking = spots.find(({ lacks, depth }) => lacks !== undefined && depth === steps.length - 1);
  if (lacking && message.includes("is missing")) return lacking;
  const star = steps.indexOf("*");
  const isAmbiguous = star >= 0 && !leak && spots.length > 1;
  return isAmbiguous ? spotsOf(root, steps.slice(0, star))[0] : spots[0];
}

function around(text: string, at: number, length: number): ExcerptLine {
  const [from, end] = [Math.max(0, at - CONTEXT), at + length];
  return {
    before: (from > 0 ? "…" : "") + text.slice(from, at),
    text: text.slice(at, end) || "(it ends here)",
    after: text.slice(end, end + CONTEXT) + (end + CONTEXT < text.length ? "…" : ""),
    marked: true,
  };
}

/** Where the answer's text has what the finding quotes: a citation's index, a marker or a damaged character. */
function inAnswer(exchange: Exchange, said: string): Excerpt | undefined {
  const quoted = said.includes("U+FFFD") ? "\uFFFD" : said.match(/"[^"]+"|\[\d+]/)?.[0];
  if (!quoted) return undefined;
  const deltas = streamOf(exchange)?.frames.filter(({ type }) => type === "text-delta");
  const parts = deltas?.map(({ json }) => json?.delta) ?? [dig(responseJson(exchange), "answer")];
  const text = parts.filter((part) => typeof part === "string").join("");
  const at = text.indexOf(quoted);
  return at < 0 ? undefined : { part: "answer", lines: [around(text, at, quoted.length)] };
}

/** The headers that the finding names, or else the status if it names that. An error's body follows. */
function inHead(
  exchange: Exchange,
  { at, got }: Finding,
  said: string,
  leaked: IsLeaked,
): Excerpt | undefined {
  if (!exchange.response || exchange.bodyOnly) return undefined;
  const { status, headers } = exchange.response;
  const words = `${at} ${said}`.toLowerCase().split(/[^\w-]+/);
  const isNamed = (name: string): boolean =>
    (name.includes("-") ? words.includes(name) : words[0] === name) ||
    (name === "content-type" && /\b(text|application)\//.test(`${at}`));
  const lines: ExcerptLine[] = Object.entries(headers)
    .filter(([name]) => isNamed(name) || name === "content-type")
    .map(([name, value]) => ({
      text: shortened(`${name}: ${value}`, 2 * CONTEXT),
      marked: isNamed(name) || undefined,
    }));
  if (at && /^\w+(-\w+)+$/.test(at) && said.includes("missing") && !Object.hasOwn(headers, at.toLowerCase()))
    lines.push({ text: `(no ${at} here)`, marked: true });
  const inHeader = lines.some(({ marked }) => marked);
  if (!inHeader && !`${said} ${got}`.includes(String(status))) return undefined;

  const { text, root } = status >= 300 && !inHeader ? parsedBody(exchange) : parsed("");
  // A nested error is spelt out, for its code, but the fault is the status.
  const body = root
    ? outline(text, root, spotWith(root, text, '"error"'), leaked).map(({ marked: _, ...line }) => line)
    : [{ text: shortened(text, 2 * CONTEXT) }];
  return {
    part: "head",
    lines: [
      { text: `HTTP ${status}`, marked: !inHeader || undefined },
      ...lines,
      ...(text ? [{ text: "" }, ...body] : []),
    ],
  };
}
