import fc from "fast-check";
import { expect, test } from "vitest";
import { SseReader } from "./sse.ts";

const RUNS = { seed: 1, numRuns: 1000 };

function read(bytes, cuts = [], reader = new SseReader()) {
  const starts = [0, ...cuts.map((cut) => cut % (bytes.length + 1))].sort((a, b) => a - b);
  for (const [at, start] of starts.entries()) reader.push(bytes.subarray(start, starts[at + 1]), 0);
  return reader.end();
}

const token = fc.oneof(
  {
    weight: 6,
    arbitrary: fc
      .constantFrom(
        "data: ",
        "data:",
        "\n",
        "\n\n",
        "\r",
        "\r\n",
        ": c",
        "event: e",
        "id: 1",
        '{"type":"é✅"}',
        "[DONE]",
        "\uFEFF",
      )
      .map((text) => Buffer.from(text)),
  },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 4 }) },
);
const anyStream = fc.array(token, { maxLength: 40, size: "max" }).map((parts) => Buffer.concat(parts));

test("any bytes, divided in any way, read the same and never throw", () => {
  const bytes = fc.oneof(
    anyStream,
    fc.uint8Array({ maxLength: 200, size: "max" }).map((it) => Buffer.from(it)),
  );
  fc.assert(
    fc.property(bytes, fc.array(fc.nat(), { maxLength: 60, size: "max" }), (all, cuts) => {
      expect(read(all, cuts)).toEqual(read(all));
    }),
    RUNS,
  );
});

test("frames come back as they were written, with any line ends", () => {
  const frames = fc.array(fc.record({ type: fc.string({ unit: "binary" }) }, { noNullPrototype: true }));
  fc.assert(
    fc.property(frames, fc.constantFrom("\n", "\r\n", "\r"), fc.array(fc.nat()), (sent, end, cuts) => {
      const text = sent.map((frame) => `data: ${JSON.stringify(frame)}${end}${end}`).join("");
      expect(read(Buffer.from(text), cuts).frames.map(({ json }) => json)).toEqual(sent);
    }),
    RUNS,
  );
});

test("a delta that is kept as its place in the body reads as it would if it were parsed", () => {
  const delta = fc
    .tuple(
      fc.constantFrom("data: ", "data:", "data:  "),
      fc.constantFrom("", "\ndata: "),
      fc.string({ unit: "binary" }),
    )
    .map(([field, fold, text]) => `${field}{"type":"text-delta",${fold}"delta":${JSON.stringify(text)}}`)
    .chain((line) => fc.constantFrom("\n\n", "\r\n\r\n", "\r\r", "\n: c\n\n").map((end) => line + end));
  const parts = fc.array(
    fc.oneof(
      token,
      delta.map((text) => Buffer.from(text)),
    ),
  );
  const plain = ({ frames }) => frames.map(({ number, type, data, json }) => ({ number, type, data, json }));
  fc.assert(
    fc.property(fc.constantFrom("", "\uFEFF"), parts, fc.array(fc.nat()), (mark, pieces, cuts) => {
      const bytes = Buffer.concat([Buffer.from(mark), ...pieces]);
      expect(plain(read(bytes, cuts, new SseReader(bytes)))).toEqual(plain(read(bytes)));
    }),
    RUNS,
  );
});

test.for([
  ["data: {}\n\nnonsense\n", { stray: { frame: 2, text: "nonsense" } }],
  ["data: {}\n\ndata: [DONE]\n", { unfinished: { frame: 2, text: "data: [DONE]" } }],
  ['data: {"a":"\xe9"}\n\n', { badBytes: { frame: 1 } }],
  ["data:{}\r\n\r\n", { dialects: [{ text: "CR or CRLF line ends" }, { text: 'no space after "data:"' }] }],
])("what a standard client hides is marked: %j", ([text, marks]) => {
  expect(read(Buffer.from(text, "latin1"))).toMatchObject(marks);
});
