import { expect, test } from "vitest";
import { madeUp } from "../../../test/helpers/made-up.ts";
import { madeUpResult } from "../../../test/helpers/made-up-report.ts";
import { excerptOf } from "./excerpt.ts";
import { leakedFields, mayShowLeak } from "./leaks.ts";

const json = (body, status = 200, headers = {}) => madeUp({ status, headers, text: JSON.stringify(body) });
const stream = (...data) =>
  madeUp({
    status: 200,
    headers: { "content-type": "text/event-stream" },
    text: data
      .map((it) => (it.raw ? `${it.raw}\n\n` : `data: ${it.type ? JSON.stringify(it) : it}\n\n`))
      .join(""),
  });
const failing = (said, { at, frame } = {}) =>
  madeUpResult("v3.a.b", "fail", {
    findings: [{ status: "fail", place: { path: at }, message: `a case: ${said}`, at, frame }],
  });
function excerpt(exchange, said, where) {
  const result = failing(said, where);
  return excerptOf(result, result.findings[0], exchange, leakedFields([result]));
}

const START = { type: "start" };
const CALL = { toolOutputs: [{ tool: "medcalc", output: { sourceId: 9 } }] };

test.for([
  [
    "a field at the end of a long frame",
    stream({ type: "a", text: "x".repeat(5000), year: 1 }),
    "/year is a number",
    { at: "/year", frame: 1 },
    "frame",
    '"year": 1',
  ],
  [
    "a field that is missing",
    json({ answer: "a" }),
    "/id is missing",
    { at: "/id" },
    "body",
    '(no "id" here)',
  ],
  [
    "a payload's field in a body",
    json(CALL),
    "/output/sourceId is wrong",
    { at: "/output/sourceId" },
    "body",
    '"sourceId": 9',
  ],
  ["a value that is quoted", json(CALL), '"medcalc" is reported', {}, "body", '"tool": "medcalc"'],
  [
    "a request's field that is named",
    json({ message: "bad country" }, 400),
    "it names the field",
    { at: "/country" },
    "body",
    '"message": "bad country"',
  ],
  [
    "HTML after a 200",
    stream(START, { raw: "<html>" }, START),
    'a line that is not SSE: "<html>"',
    { frame: 2 },
    "stray",
    "<html>",
  ],
  [
    "an early end",
    stream(START),
    "the body ended after frame 1 (start)",
    { frame: 1 },
    "ending",
    "(the body ends here)",
  ],
  ["the last frame", stream("[DONE]"), "there is no finish before it", { frame: 1 }, "frame", "[DONE]"],
  ["a status", json({ error: { code: "a" } }, 404), "got 404, not 400", {}, "head", "HTTP 404"],
  [
    "a header",
    json({}, 429, { "retry-after": "x", date: "y" }),
    "Retry-After is not a date",
    { at: "retry-after" },
    "head",
    "retry-after: x",
  ],
])("marks %s, and nothing else", ([, exchange, said, where, part, marked]) => {
  const found = excerpt(exchange, said, where);
  expect([found.part, found.lines.filter((line) => line.marked).map(({ text }) => text)]).toEqual([
    part,
    [marked],
  ]);
});

test("keeps a leaked value apart from the text that is shown", () => {
  const { lines } = excerpt(json({ answer: "a", debug: "SECRET" }), "/debug is not documented", {
    at: "/debug",
  });
  expect(lines.filter((line) => JSON.stringify(line).includes("SECRET"))).toMatchObject([
    { text: '"debug": ', folded: '"SECRET"', marked: true },
  ]);
});

test("raw text may show a leak if it names the field, even inside a string, or is a payload's piece", () => {
  const texts = ['{"unit":1}', '"{\\"unit\\":1}"', '{"inputTextDelta":"it"}', '{"community":1}'];
  const leak = failing("/a/0/unit is not documented", { at: "/a/*/unit" });
  expect(texts.map(mayShowLeak([leak]))).toEqual([true, true, true, false]);
  expect(texts.filter(mayShowLeak([failing("/unit is missing", { at: "/unit" })]))).toEqual([]);
});
