import { expect, test } from "vitest";
import { madeUp } from "../../../test/helpers/made-up.ts";
import { markAt, RAW_TEXT, STATUS } from "../../model/checks/mark.ts";
import { excerptOf } from "./excerpt.ts";

const json = (body, status = 200, headers = {}) => madeUp({ status, headers, text: JSON.stringify(body) });
const stream = (...data) =>
  madeUp({
    status: 200,
    headers: { "content-type": "text/event-stream" },
    text: data
      .map((it) => (it.raw ? `${it.raw}\n\n` : `data: ${it.type ? JSON.stringify(it) : it}\n\n`))
      .join(""),
  });
const excerpt = (exchange, where) => excerptOf(where, exchange);
const marksIn = (found) => (found?.lines ?? []).filter((line) => line.marked).map(({ text }) => text);

const START = { type: "start" };
const LONG = "x".repeat(5000);
const REQUIRED = { required: true };

test.for([
  [
    "a field at the end of a long frame",
    stream({ type: "a", text: LONG, year: 1 }),
    { mark: markAt("/year"), frame: 1 },
    '"year": 1',
  ],
  ["a field that is missing", json({ answer: "a" }), { mark: markAt("/id", REQUIRED) }, '(no "id" here)'],
  [
    "a long object, by its keys",
    json({ a: { z: LONG, b: 1 } }),
    { mark: markAt("/a") },
    '"a": {"z": …, "b": …}',
  ],
  [
    "a word of a body",
    json({ message: "bad country" }, 400),
    { mark: { in: "text", quote: "country" } },
    "country",
  ],
  ["where a frame stops being JSON", stream('{"a":1}oops'), { mark: RAW_TEXT, frame: 1 }, "oops"],
  [
    "HTML after a 200",
    stream(START, { raw: "<html>" }, START),
    { mark: { in: "stray" }, frame: 2 },
    "<html>",
  ],
  ["an early end", stream(START), { mark: { in: "ending" }, frame: 1 }, "(the body ends here)"],
  ["a status", json({ error: { code: "a" } }, 404), { mark: STATUS }, "HTTP 404"],
  [
    "a header",
    json({}, 429, { "retry-after": "x", date: "y" }),
    { mark: markAt("retry-after") },
    "retry-after: x",
  ],
  ["a request's field", madeUp({ sent: { a: 1 } }), { mark: { in: "request", pointer: "/a" } }, '"a": 1'],
])("marks %s, and nothing else", ([, exchange, where, marked]) => {
  expect(marksIn(excerpt(exchange, where))).toEqual([marked]);
});

test.for([
  ["no mark, whatever its message says", { message: 'got 200: /api/chat is missing, and "answer" too' }],
  ["a field that is not there, and need not be", { mark: markAt("/id") }],
  ["a header that is not there, and need not be", { mark: markAt("latency") }],
  ["a pointer that leads nowhere", { mark: markAt("/api/chat", REQUIRED) }],
  ["a quote that is not there", { mark: { in: "text", quote: "other" } }],
  ["a place that may be the right one", { mark: markAt("/answer", { unsure: true }) }],
])("marks nothing for a finding with %s", ([, where]) => {
  expect(marksIn(excerpt(json({ answer: "a" }), where))).toEqual([]);
});

test("shows the joined text around each case reference, and where each came from", () => {
  const deltas = ["See REF-A", "AA and ", "BBB.", LONG].map((delta) => ({ type: "text-delta", delta }));
  const references = [
    { word: "REF-CCC", from: "turn 1", wrong: true },
    { word: "REF-BBB", from: "another request", wrong: true },
    { word: "REF-AAA", from: "this question" },
  ];
  expect(excerpt(stream(...deltas), { mark: { in: "case-references", references } }).lines).toEqual([
    { before: "See ", text: "REF-AAA", after: " and ", note: "from this question" },
    { before: "", text: "BBB", after: `.${"x".repeat(119)}…`, marked: true, note: "from another request" },
    { text: "(no REF-CCC here)", marked: true, note: "from turn 1" },
  ]);
});
