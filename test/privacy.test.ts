// Plants markers all over real exchanges, which also breaks them in many ways, and looks for the markers in every output.

import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { parseJson, setAt } from "../lib/model/json.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { withMock } from "./helpers/run.ts";
import { filesIn, scratch } from "./helpers/scratch.ts";
import { entry, harOf, METADATA, overheard } from "./helpers/traffic.ts";

const KEY = "sk-Kx7marked-0123456789";
const [WORD, NUMBER] = ["Zq9patient", 73519046];
const MARKS = new RegExp(`Zq9|${NUMBER}|Kx7`, "i");
const sent = { question: `Score and handout for ${WORD}?`, suggestions: true };
const metadata = { ...METADATA, user_id: WORD, ward: { [`bed of ${WORD}`]: [NUMBER] } };
let bases = [];

beforeAll(() =>
  withMock([], async ({ baseUrl }) => {
    const bodies = [true, false].flatMap((stream) => [
      ["v3", { ...sent, stream, tools: ["medcalc"] }],
      ["v3", { ...sent, stream, tools: ["patientHandout"] }],
      ["v2", { question: sent.question, stream, metadata, context: [{ role: "user", content: WORD }] }],
    ]);
    bases = await Promise.all(
      [...bodies, ["v3", {}], ["v2", { metadata }]].map((it) => overheard(baseUrl, ...it)),
    );
  }),
);

const words = fc.constantFrom(
  `${WORD} has a fever`,
  `is "${WORD}" ill`,
  `${"é ".repeat(28)}${WORD}`,
  `\u003ccite index="${WORD}">`,
  `bed ${NUMBER}`,
);
const marked = fc.oneof(
  words,
  fc.constantFrom(KEY, { note: WORD }, [`of ${WORD}`], { [`of ${WORD}`]: NUMBER }),
);

function pathsIn(value, path = []) {
  const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [path, ...members.flatMap(([name, it]) => pathsIn(it, [...path, name]))];
}

/** In place of any value of a JSON text, beside it, or anywhere in the text itself. */
function plant(text, { how, at, value, word }) {
  const paths = pathsIn(parseJson(text));
  const path = paths[at % paths.length];
  if (how === "text")
    return text.slice(0, at % (text.length + 1)) + word + text.slice(at % (text.length + 1));
  return JSON.stringify(
    setAt(parseJson(text), how === "beside" ? [...path.slice(0, -1), "extra"] : path, value),
  );
}

const planting = fc.record({
  where: fc.constantFrom("request", "response", "response", "response", "header", "url"),
  how: fc.constantFrom("value", "value", "value", "beside", "text"),
  at: fc.noBias(fc.nat(1e6)),
  value: marked,
  word: words,
});

function planted(base, plantings) {
  const it = {
    ...base,
    sent: JSON.stringify(base.sent),
    key: KEY,
    requestHeaders: { cookie: `id=${KEY}`, "x-user": WORD },
  };
  for (const one of plantings) {
    const names = [...Object.keys(it.headers), "location"];
    const frames = it.text.split("\n\n");
    const frame = one.at % Math.max(1, frames.length - 1);
    const inFrame =
      one.how === "text" ? plant(frames[frame], one) : `data: ${plant(frames[frame].slice(6), one)}`;
    if (one.where === "request") it.sent = plant(it.sent, one);
    else if (one.where === "header") it.headers = { ...it.headers, [names[one.at % names.length]]: one.word };
    else if (one.where === "url") it.path = `/${WORD}/api/chat/${it.api}?q=${WORD}&key=${KEY}`;
    else it.text = frames.length > 1 ? frames.with(frame, inFrame).join("\n\n") : plant(it.text, one);
  }
  return it;
}

async function outputsOf(context, exchanges, options) {
  const { path, write } = scratch(context);
  const report = await judgeFile(write("in.har", harOf(exchanges.map((it, at) => entry({ ...it, at })))), {
    ...options,
    out: path("out"),
  });
  return [renderTerminal(report), ...Object.values(filesIn(path("out")))].join("\n");
}

const traffic = fc.array(fc.tuple(fc.nat(7), fc.array(planting, { minLength: 1, maxLength: 4 })), {
  minLength: 60,
  maxLength: 60,
});
const exchangesOf = (drawn) => drawn.map(([base, plantings]) => planted(bases[base], plantings));
const around = (text, marks) => text.match(new RegExp(`.{0,120}(${marks.source}).{0,40}`, "i"))?.[0];

test("no marker reaches any output", (context) =>
  fc.assert(
    fc.asyncProperty(traffic, async (drawn) => {
      const outputs = await outputsOf(context, exchangesOf(drawn));
      expect(outputs).toContain("NON-CONFORMANT");
      expect(around(outputs, MARKS)).toBeUndefined();
    }),
    { seed: 1, numRuns: 3, endOnFailure: true },
  ));

test("with --keep-text the words do, and still no key", async (context) => {
  const outputs = await outputsOf(context, exchangesOf(fc.sample(traffic, { seed: 2, numRuns: 1 })[0]), {
    keepText: true,
  });
  expect(outputs).toContain(sent.question);
  expect(around(outputs, /Kx7/)).toBeUndefined();
});
