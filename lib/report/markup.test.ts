// Whatever a server or a user writes, each format keeps its structure and shows the text. Real parsers are the judges.
import fc from "fast-check";
import MarkdownIt from "markdown-it";
import { parse } from "parse5";
import { SaxesParser } from "saxes";
import { expect, test } from "vitest";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { printable } from "../basics/text.ts";
import { renderAnnotations } from "./annotations.ts";
import { reportOutputs } from "./files.ts";
import { renderTerminal } from "./terminal.ts";

const PIECES = [
  ...[
    "]]>",
    "]]>]]>",
    "<![CDATA[",
    "<!--",
    "-->",
    "<img src=x>",
    "</pre>",
    "</script>",
    "</details>",
    "&amp;",
    "&#0;",
    "&",
  ],
  ...[
    '"',
    "'",
    "`",
    "```",
    "~~~",
    "|",
    "\\",
    "*a*",
    "_a_",
    "[a](b)",
    "https://a.example",
    "# ",
    "- ",
    "%0A",
    "$&",
  ],
  ...[
    "\n",
    "\r",
    "\n\n",
    "\n::error::",
    "##[group]",
    "\0",
    "\u001b[2J",
    "\u202e",
    "\u2028",
    "\uffff",
    "\ud83e",
    "💊",
    " ",
  ],
];
const texts = fc
  .array(fc.constantFrom(...PIECES), { minLength: 1, maxLength: 5 })
  .map((it) => `A${it.join("")}Z`);
const PLAIN = "AtextZ";

/** A report with the text in each field that a server or a user fills. */
function reportWith(text) {
  const excerpt = { part: "frame", lines: [{ before: text, text, after: text, marked: true }] };
  const finding = {
    id: text,
    path: text,
    pattern: text,
    conditions: {},
    breaches: [1, 1].map((exchange) => ({ exchange, message: text })),
    message: text,
    count: 1,
    exchange: 1,
    expected: text,
    got: text,
    excerpt,
  };
  const result = (id, status, rest, more) =>
    madeUpResult(id, status, {
      message: text,
      statement: text,
      source: text,
      rerun: text,
      findings: [{ ...finding, status, ...more }],
      ...rest,
    });
  const exchange = {
    id: 1,
    label: text,
    requestId: text,
    threadId: text,
    request: { method: "POST", url: text, headers: { [text]: text }, body: text },
    response: { status: 200, headers: { [text]: text }, body: text },
    ending: text,
    frames: [{ number: 1, type: text, data: text }],
    curl: text,
  };
  const results = [
    result("own.a", "fail"),
    result("own.b", "warn"),
    result("own.c", "fail", { excused: true }, { excusedBy: text }),
    madeUpResult("own.d", "inconclusive", { message: text }),
  ];
  return madeUpReport(results, { target: text, blockers: [text], exchanges: [exchange] });
}

const output = (name, text) => reportOutputs(reportWith(text))[name]();
const forAnyText = (assertion) =>
  fc.assert(fc.property(texts, assertion), { seed: 1, numRuns: 50, examples: [["A]]>]]>Z"]] });

function xmlTags(xml) {
  const tags = [];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => tags.push({ name, attributes }));
  parser.write(xml).close();
  return tags;
}

const shapeOf = ({ tagName, attrs = [], childNodes = [] }) =>
  tagName
    ? [`${tagName} ${attrs.map(({ name }) => name)}`, ...childNodes.flatMap(shapeOf)]
    : childNodes.flatMap(shapeOf);
const textOf = ({ value = "", childNodes = [] }) => value + childNodes.map(textOf).join("");
const markdown = new MarkdownIt({ html: true, linkify: true });

test("junit.xml", () => {
  const names = (tags) => tags.map(({ name, attributes }) => [name, ...Object.keys(attributes)]);
  const usual = names(xmlTags(output("junit.xml", PLAIN)));
  // All that JUnit's schema allows there.
  expect(["testsuites", "name", "time", "tests", "failures", "disabled", "errors"]).toEqual(
    expect.arrayContaining(usual[0]),
  );
  forAnyText((text) => {
    const tags = xmlTags(output("junit.xml", text));
    expect(names(tags)).toEqual(usual);
    expect(tags.find(({ name }) => name === "failure").attributes.message).toBe(printable(text));
  });
});

test.for([
  ["report.html", (html) => parse(html)],
  ["report.md", (text) => parse(markdown.render(text))],
])("%s", ([name, read]) => {
  const usual = shapeOf(read(output(name, PLAIN)));
  forAnyText((text) => {
    const page = read(output(name, text));
    expect(shapeOf(page)).toEqual(usual);
    expect(textOf(page)).toContain(printable(text));
  });
});

test("the terminal and CI's annotations", () => {
  const count = renderAnnotations(reportWith(PLAIN)).length;
  forAnyText((text) => {
    const annotations = renderAnnotations(reportWith(text));
    const terminal = renderTerminal(reportWith(text)).replace(/\p{Cc}\[\d+m/gu, "");
    expect(annotations.join("\n").split("\n")).toHaveLength(count);
    expect(`${terminal}${annotations}`).not.toMatch(/[^\P{C}\n\t]|##\[/u);
    expect(terminal).not.toMatch(/^\s*::/m);
    expect(terminal).toContain(printable(text));
  });
});
