// Builds the excerpt that shows a finding's mark. If the mark's place is not in the exchange, nothing is highlighted.

import { pathOf } from "../../basics/json.ts";
import { memoize } from "../../basics/memoize.ts";
import { shortened } from "../../basics/text.ts";
import type { FaultMark } from "../../model/checks/mark.ts";
import type { Excerpt, ExcerptLine, Finding } from "../../model/reports/finding.ts";
import { describeEnding, type Exchange, type Frame } from "../../model/runs/exchange.ts";
import { answerText, responseText, streamOf } from "../../wire/read.ts";
import type { Mark } from "../../wire/sse.ts";
import { type Parsed, parsed } from "../../wire/syntax-tree.ts";
import { focusOn, outline } from "./outline.ts";
import { around, CONTEXT, referenceLines } from "./passages.ts";

const parsedFrame = memoize((frame: Frame) => parsed(frame.data));
const parsedBody = memoize((exchange: Exchange) => parsed(streamOf(exchange) ? "" : responseText(exchange)));

/** The line of a stream that belongs to no frame: one that is not SSE, or a last one that was never closed. */
export function strayOf(exchange: Exchange): Mark | undefined {
  const stream = streamOf(exchange);
  return stream?.stray ?? stream?.unfinished;
}

type Where = Pick<Finding, "mark" | "frame">;

export function excerptOf(where: Where, exchange: Exchange): Excerpt | undefined {
  const excerpt = excerptIn(exchange, where);
  if (!excerpt?.lines.length) return undefined;
  return where.mark?.unsure ? { ...excerpt, lines: unmarked(excerpt.lines) } : excerpt;
}

function excerptIn(exchange: Exchange, { mark, frame: number = 0 }: Where): Excerpt | undefined {
  const frame = streamOf(exchange)?.frames[number - 1];
  const [part, source] = frame
    ? (["frame", parsedFrame(frame)] as const)
    : (["body", parsedBody(exchange)] as const);
  switch (mark?.in) {
    case "status":
    case "header":
      return inHead(exchange, mark);
    case "request":
      return { part: "request", lines: inJson(parsed(exchange.request.body ?? ""), mark) };
    case "json":
      return { part, lines: inJson(source, mark) };
    case "text": {
      const { text, errorAt = 0 } = source;
      const at = mark.quote ? text.indexOf(mark.quote) : text.startsWith("{") ? errorAt : 0;
      return { part, lines: inText(text, at, mark.quote?.length) };
    }
    case "stray":
      return { part: "stray", lines: inText(strayOf(exchange)?.text ?? "", 0) };
    case "answer": {
      const text = inOneLine(answerText(exchange));
      const at = text.indexOf(inOneLine(mark.quote));
      return at < 0 ? undefined : { part: "answer", lines: [around(text, at, mark.quote.length)] };
    }
    case "case-references":
      return { part: "answer", lines: referenceLines(inOneLine(answerText(exchange)), mark.references) };
    case "ending":
      return atEnd(exchange);
    default:
      return { part, lines: inJson(source) };
  }
}

/** Line ends are usual in an answer, and an excerpt would spell them out as control characters. */
function inOneLine(text: string): string {
  return text.replaceAll("\n", " ");
}

function unmarked(lines: ExcerptLine[]): ExcerptLine[] {
  return lines.map(({ marked: _, ...line }) => line);
}

function inJson({ text, root }: Parsed, mark?: { pointer: string; required?: boolean }): ExcerptLine[] {
  if (!root) return inText(text, -1);
  return outline(text, root, mark && focusOn(root, pathOf(mark.pointer), mark.required));
}

/** Raw text, marked from `at` unless that is negative. */
function inText(text: string, at: number, length = 2 * CONTEXT): ExcerptLine[] {
  if (!text) return [];
  return [at < 0 ? { text: shortened(text, 2 * CONTEXT) } : around(text, at, length)];
}

/** The last three frames, and how the stream ended. */
function atEnd(exchange: Exchange): Excerpt {
  const last = streamOf(exchange)?.frames.slice(-3) ?? [];
  const lines = last.map(({ number, type = "(no type)" }) => ({
    text: `frame ${number}: ${shortened(type, CONTEXT)}`,
  }));
  const text = exchange.ending.kind === "complete" ? "the body ends here" : describeEnding(exchange.ending);
  return { part: "ending", lines: [...lines, { text: `(${text})`, marked: true }] };
}

/** The status, the media type and the marked header. Under a marked status, an error's body follows. */
function inHead(exchange: Exchange, mark: FaultMark): Excerpt | undefined {
  if (!exchange.response || exchange.bodyOnly) return undefined;
  const { status, headers } = exchange.response;
  const wanted = mark.in === "header" ? mark.name.toLowerCase() : undefined;
  const lines: ExcerptLine[] = Object.entries(headers)
    .filter(([name]) => name === wanted || name === "content-type")
    .map(([name, value]) => ({
      text: shortened(`${name}: ${value}`, 2 * CONTEXT),
      marked: name === wanted || undefined,
    }));
  if (wanted && mark.required && !Object.hasOwn(headers, wanted))
    lines.push({ text: `(no ${wanted} here)`, marked: true });
  // A nested error is spelt out, for its code.
  const body = !wanted && status >= 300 ? inJson(parsedBody(exchange), { pointer: "/error" }) : [];
  return {
    part: "head",
    lines: [
      { text: `HTTP ${status}`, marked: !wanted || undefined },
      ...lines,
      ...(body.length > 0 ? [{ text: "" }, ...unmarked(body)] : []),
    ],
  };
}
