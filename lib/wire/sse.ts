import { isUtf8 } from "node:buffer";
import { createParser } from "eventsource-parser";
import { isObject, parseJson } from "../basics/json.ts";
import { DONE, type Frame } from "../model/runs/exchange.ts";
import { DeltaStore, isDelta } from "./deltas.ts";
import { LIMITS, tooDeep } from "./limits.ts";

/** A piece of the stream's text, and the number of the frame that it is in or before. */
export interface Mark {
  frame: number;
  text: string;
}

export interface Stream {
  frames: Frame[];
  /** The first of each legal SSE spelling other than `data: {JSON}\n\n`. */
  dialects: Mark[];
  /** The first line that a standard client would drop. */
  stray?: Mark;
  /** The first line that is not UTF-8. */
  badBytes?: Mark;
  /** The first frame that the next one follows with no blank line between them. */
  joined?: Mark;
  /** A last frame that was never closed by a blank line. */
  unfinished?: Mark;
  tooDeep?: boolean;
}

const [LF, CR] = [10, 13];

/**
 * Reads SSE from bytes in any division. eventsource-parser says what a standard client sees; lines are split here
 * because it cannot tell how they were spelt, whether they were UTF-8, or that the last frame was left open.
 */
export class SseReader {
  readonly stream: Stream = { frames: [], dialects: [] };
  #partLine: Buffer[] = [];
  #afterCr = false;
  #atStart = true;
  #openData: string | undefined;
  #continuations = 0;
  #at = 0;
  readonly #deltas: DeltaStore | undefined;
  /** The bytes pushed so far, and where the current line and the latest data are among them. */
  #size = 0;
  #lineStart = 0;
  #dataStart = 0;
  #dataEnd = 0;
  readonly #parser = createParser({
    onEvent: ({ data, event }) => this.#frame(data, event),
    onError: ({ type, line = "" }) => {
      if (type === "unknown-field") this.stream.stray ??= this.#mark(line);
    },
  });

  /** Given the whole body that will be pushed, it keeps deltas small. */
  constructor(body?: Buffer) {
    this.#deltas = body && new DeltaStore(body);
  }

  push(bytes: Buffer, at: number): void {
    if (bytes.length === 0) return;
    this.#at = at;
    let start = this.#afterCr && bytes[0] === LF ? 1 : 0;
    this.#lineStart += start;
    let [lf, cr] = [bytes.indexOf(LF, start), bytes.indexOf(CR, start)];
    // One frame past the limit is enough to tell that it was passed.
    while ((lf >= 0 || cr >= 0) && this.stream.frames.length <= LIMITS.frames) {
      const end = cr >= 0 && (lf < 0 || cr < lf) ? cr : lf;
      if (end === cr) this.#dialect("CR or CRLF line ends");
      this.#line(this.#takeLine(bytes, start, end), this.#size + end);
      start = end === cr && lf === cr + 1 ? end + 2 : end + 1;
      this.#lineStart = this.#size + start;
      // Each search resumes only once it is passed, which keeps a large chunk linear.
      if (lf >= 0 && lf < start) lf = bytes.indexOf(LF, start);
      if (cr >= 0 && cr < start) cr = bytes.indexOf(CR, start);
    }
    this.#size += bytes.length;
    this.#afterCr = bytes.at(-1) === CR;
    if (start < bytes.length) this.#partLine.push(bytes.subarray(start));
  }

  end(): Stream {
    const rest = Buffer.concat(this.#partLine).toString().trim();
    // A client discards an unfinished comment, or a field that carries no data, and loses nothing.
    const open = this.#openData ?? (/^(:|(id|retry|event)(:|$))/.test(rest) ? "" : rest);
    // With no line end at all, or with line ends that were escaped, the whole body is one line.
    if (this.stream.frames.length === 0 && /^data:.*?}(\\[rn])*data:/.test(open))
      this.stream.joined ??= this.#mark(open);
    if (open) this.stream.unfinished = this.#mark(open);
    return this.stream;
  }

  #takeLine(bytes: Buffer, start: number, end: number): string {
    if (this.#partLine.length > 0) {
      const joined = Buffer.concat([...this.#partLine.splice(0), bytes.subarray(start, end)]);
      return this.#takeLine(joined, 0, joined.length);
    }
    const line = bytes.toString("utf8", start, end);
    if (line.includes("\uFFFD") && !isUtf8(bytes.subarray(start, end)))
      this.stream.badBytes ??= this.#mark(line);
    const hasBom = this.#atStart && line.startsWith("\uFEFF");
    this.#atStart = false;
    if (hasBom) this.#dialect("a byte order mark");
    if (hasBom) this.#lineStart += Buffer.byteLength("\uFEFF");
    return hasBom ? line.slice(1) : line;
  }

  #line(line: string, end: number): void {
    if (line === "") [this.#openData, this.#continuations] = [undefined, 0];
    else if (line.startsWith("data:")) {
      if (this.#openData !== undefined) this.#continued(this.#openData, line);
      if (line[5] !== " ") this.#dialect('no space after "data:"');
      this.#openData ??= line;
      this.#dataStart = this.#lineStart + "data:".length + Number(line[5] === " ");
      this.#dataEnd = end;
    }
    this.#parser.feed(`${line}\n`);
  }

  /** A second line of data is more of the same frame, unless the first is a whole object and this one begins another. */
  #continued(first: string, line: string): void {
    const isSecond = this.#continuations++ === 0;
    const data = first.slice("data:".length);
    if (isSecond && /^data: ?[{[]/.test(line) && !tooDeep(data) && isObject(parseJson(data)))
      this.stream.joined ??= this.#mark(first);
    this.#dialect("data over several lines");
  }

  #frame(data: string, event: string | undefined): void {
    if (event !== undefined) this.#dialect("event names");
    const frame: Frame = {
      number: this.stream.frames.length + 1,
      at: this.#at,
      data,
      json: undefined,
      type: undefined,
    };
    if (data === DONE) frame.type = DONE;
    else if (tooDeep(data)) this.stream.tooDeep = true;
    // Only an object is wanted, and a parse that fails is slow.
    else if (/^\s*{/.test(data)) {
      const json = parseJson(data);
      if (isObject(json)) frame.json = json;
      if (typeof frame.json?.type === "string" && frame.json.type !== DONE) frame.type = frame.json.type;
    }
    const stored = isDelta(frame) && this.#deltas?.keep(frame, this.#dataStart, this.#dataEnd);
    this.stream.frames.push(stored || frame);
  }

  #dialect(text: string): void {
    if (!this.stream.dialects.some((seen) => seen.text === text)) this.stream.dialects.push(this.#mark(text));
  }

  #mark(text: string): Mark {
    return { frame: this.stream.frames.length + 1, text };
  }
}
