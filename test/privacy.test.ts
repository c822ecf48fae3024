// Plants markers all over real exchanges, which also breaks them in many ways, and looks for the markers in every output.

import fc from "fast-check";
import { beforeAll, expect, test, vi } from "vitest";
import { testClient } from "../commands/client.ts";
import { explainFile } from "../commands/explain.ts";
import { judgeFile } from "../commands/judge.ts";
import { parseJson, setAt } from "../lib/basics/json.ts";
import { editAnswer } from "../lib/mock/edits/answers.ts";
import { when } from "../lib/mock/edits/when.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { realClock } from "../lib/system/clock.ts";
import { idsWith, REPORT_FILES, resultOf, runAgainst, withMock } from "./helpers/run.ts";
import { filesIn, scratch } from "./helpers/scratch.ts";
import { serve } from "./helpers/servers.ts";
import { entry, harOf, METADATA, overheard, throughProxy } from "./helpers/traffic.ts";
import { simulatedClock } from "./simulation/clock.ts";

const KEY = "sk-Kx_marked-0123456789";
const [WORD, NUMBER] = ["Zq_patient", 7351904682];
/** These may stand nowhere. `PLAIN` could be a programmer's name for a field, so it is planted as one only under `metadata` and `context`. */
const NAMES = [WORD, "jane.roe@example.org", "078-05-1120", "MRN7712340965", "JaneRoe", "jane-roe"];
const PLAIN = "janeroe";
/** The outputs also hold random ids, ports and temporary names. So each mark is long, or has a character that those lack. */
const MARKS = new RegExp(`Zq_|${NUMBER}|Kx_|jane|078-05-|05-1120|MRN7|7712340965`, "i");
const sent = { question: `Score and handout for ${WORD}?`, suggestions: true };
const named = (value) => Object.fromEntries(NAMES.map((name) => [name, value]));
const metadata = { ...METADATA, user_id: WORD, [PLAIN]: { [`bed of ${WORD}`]: [NUMBER] }, ...named(1) };
const bases = [];

beforeAll(() =>
  withMock([], async ({ baseUrl }) => {
    const bodies = [true, false].flatMap((stream) => [
      ["v3", { ...sent, stream, tools: ["medcalc"] }],
      ["v3", { ...sent, stream, tools: ["patientHandout"] }],
      [
        "v2",
        { question: sent.question, stream, metadata, context: [{ role: "user", content: WORD, [PLAIN]: 1 }] },
      ],
    ]);
    // Markers are planted inside ids too, so those must be the same each time.
    const ids = vi.spyOn(realClock, "newId").mockImplementation(simulatedClock().newId);
    for (const it of [...bodies, ["v3", {}], ["v2", { metadata }]])
      bases.push(await overheard(baseUrl, ...it));
    ids.mockRestore();
  }),
);

const words = fc.constantFrom(
  `${WORD} has a fever`,
  `is "${WORD}" ill`,
  `${"é ".repeat(28)}${WORD}`,
  `\u003ccite index="${WORD}">`,
  `bed ${NUMBER}`,
  ...NAMES,
  PLAIN,
);
const marked = fc.oneof(
  words,
  fc.constantFrom(KEY, NUMBER, named(true), { note: WORD }, [`of ${WORD}`], { [`of ${WORD}`]: NUMBER }),
);

function pathsIn(value, path = []) {
  const members = typeof value === "object" && value !== null ? Object.entries(value) : [];
  return [path, ...members.flatMap(([name, it]) => pathsIn(it, [...path, name]))];
}

/** In place of any value of a JSON text, beside it, or anywhere in the text itself. */
function plant(text, { how, at, value, word, name }) {
  const paths = pathsIn(parseJson(text));
  const path = paths[at % paths.length];
  if (how === "text") {
    // Letters alone, inside a field's name, would make another name that may stay. A broken "metadata" frees the names in it.
    const spliced = `${text.slice(0, at % (text.length + 1))}${word}9${text.slice(at % (text.length + 1))}`;
    const owned = (it) => it.match(/"(metadata|context)"/g)?.length;
    return owned(spliced) === owned(text) ? spliced : text;
  }
  const last = { value: path.at(-1), beside: "extra", name }[how];
  return JSON.stringify(setAt(parseJson(text), path.length > 0 ? [...path.slice(0, -1), last] : path, value));
}

const planting = fc.record({
  where: fc.constantFrom("request", "response", "response", "response", "header", "url"),
  how: fc.constantFrom("value", "value", "value", "beside", "name", "name", "text"),
  at: fc.noBias(fc.nat(1e6)),
  value: marked,
  word: words,
  name: fc.constantFrom(...NAMES),
});

function planted(base, plantings) {
  const it = {
    ...base,
    sent: JSON.stringify(base.sent),
    key: KEY,
    requestHeaders: {
      cookie: `id=${KEY}`,
      "x-user": WORD,
      "x-signature": PLAIN,
      "x-MRN7712340965": "1",
      [PLAIN]: "1",
    },
  };
  for (const one of plantings) {
    const names = [...Object.keys(it.headers), "location", `x-${one.name.replace("@", "")}`];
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
function around(text, marks) {
  const at = text.search(new RegExp(marks, "i"));
  return at < 0 ? undefined : text.slice(Math.max(0, at - 120), at + 60);
}

test("no marker reaches any output of judge", (context) =>
  fc.assert(
    fc.asyncProperty(traffic, async (drawn) => {
      const outputs = await outputsOf(context, exchangesOf(drawn));
      expect(outputs).toContain("NON-CONFORMANT");
      expect(around(outputs, MARKS)).toBeUndefined();
    }),
    { seed: 1, numRuns: 2, endOnFailure: true },
  ));

test("with --keep-text the words do, and still no key", async (context) => {
  const outputs = await outputsOf(context, exchangesOf(fc.sample(traffic, { seed: 2, numRuns: 1 })[0]), {
    keepText: true,
  });
  expect(outputs).toContain(sent.question);
  expect(around(outputs, /Kx_/)).toBeUndefined();
});

const drawn = (seed) => exchangesOf(fc.sample(traffic, { seed, numRuns: 1 })[0]);
/** HTTP's own rules keep some markers out of a header. */
const sendable = (headers) =>
  Object.fromEntries(
    Object.entries(headers).filter(
      ([name, value]) =>
        /^[ -~]*$/.test(value) && !/^(content-length|transfer-encoding|connection)$/.test(name),
    ),
  );

test("nor of the proxy", async (context) => {
  const { path } = scratch(context);
  const [exchanges, notices] = [drawn(3), []];
  const replies = exchanges.values();
  const baseUrl = await serve(context, (request, response) => {
    const { status, headers, text } = replies.next().value;
    request.resume().on("end", () => response.writeHead(status, WORD, sendable(headers)).end(text));
  });
  const options = { baseUrl, out: path("out"), onNotice: (line) => notices.push(line) };
  const { report, news } = await throughProxy(options, async (url) => {
    for (const { api, path = `/api/chat/${api}`, sent, key, requestHeaders } of exchanges) {
      const headers = { ...requestHeaders, "x-api-key": key, "content-type": "application/json" };
      await (await fetch(url + path, { method: "POST", headers, body: sent })).text();
    }
  });
  expect([report.usage.requests, news.length > 10]).toEqual([exchanges.length, true]);
  const outputs = [
    renderTerminal(report),
    JSON.stringify(news),
    ...notices,
    ...Object.values(filesIn(path("out"))),
  ];
  expect(around(outputs.join("\n"), MARKS)).toBeUndefined();
});

test("nor of explain", async (context) => {
  const { write } = scratch(context);
  const bodies = fc.sample(fc.tuple(fc.nat(7), fc.array(planting, { maxLength: 4 })), {
    seed: 4,
    numRuns: 150,
  });
  let invalid = 0;
  for (const [at, [base, plantings]] of bodies.entries()) {
    const file = write("body.json", plantings.reduce(plant, JSON.stringify(bases[base].sent)));
    const { valid, lines } = await explainFile(file, { apis: [at % 2 ? "v2" : "v3"] });
    if (!valid) invalid++;
    expect(around(lines.join("\n"), MARKS)).toBeUndefined();
  }
  expect(invalid).toBeGreaterThan(100);
});

test("nor of a client test, whose recording still shows the same mistakes", async (context) => {
  const { path, write } = scratch(context);
  const requests = drawn(5)
    .slice(0, 25)
    .map(({ sent, requestHeaders }) => [sent, requestHeaders]);
  const client = write(
    "client.mjs",
    `import { json } from "node:stream/consumers";
    const { type, api } = await json(process.stdin);
    for (const [body, headers] of type === "ask" ? ${JSON.stringify(requests)} : []) {
      const url = process.env.VERA_BASE_URL + "/api/chat/" + api + "?q=${WORD}";
      const own = { "x-api-key": process.env.VERA_API_KEY, "content-type": "application/json" };
      await (await fetch(url, { method: "POST", headers: { ...headers, ...own }, body })).body.cancel();
    }
    console.log(JSON.stringify(type === "ask" ? { results: [] } : { apis: ["v3", "v2"], lanes: ["json"] }));`,
  );
  const only = ["*.client.valid-bodies"];
  const report = await testClient([process.execPath, client], { only, out: path("out") });
  expect(report.usage.requests).toBeGreaterThanOrEqual(2 * requests.length);
  expect(
    around([renderTerminal(report), ...Object.values(filesIn(path("out")))].join("\n"), MARKS),
  ).toBeUndefined();
  expect(idsWith(await judgeFile(path("out"), { only }), "fail")).toEqual(idsWith(report, "fail"));
  expect(idsWith(report, "fail")).toHaveLength(2);
});

test("a finding keeps its words, around what was blanked", async (context) => {
  const [base] = bases;
  const text = base.text
    .replace(/"output":{/, `"output":{"${WORD}":1,"formula":"${WORD}",`)
    .replace("data: [DONE]", `${WORD}\n\n$&`);
  const other = {
    ...base,
    text: base.text.replace(/"output":{/, `"output":{"${WORD}":1,"formula":"${WORD}",`),
  };
  const outputs = await outputsOf(context, [{ ...base, text }, other]);
  expect(outputs).toContain("a line that is not SSE: [string, 10 characters]");
  expect(outputs).toContain("the undocumented field /output/formula");
  expect(outputs).toContain("the undocumented field /output/*");
});

test.for(["streamed", "json"])(
  "a leaked value is in a run's recording alone, unless --keep-text is given (%s)",
  async (lane, context) => {
    const leak = when(
      { lane },
      editAnswer(({ toolCalls }) => ({
        toolCalls: toolCalls.map((call) => ({
          ...call,
          payload: call.payload && { trace: { prompt: WORD }, ...call.payload },
        })),
      })),
    );
    const holders = async (keepText) => {
      const { folder: out } = scratch(context);
      const report = await runAgainst(leak, { only: ["v3.payloads", "v3.tools"], out, keepText });
      expect(resultOf(report, "v3.payloads.trimmed").status).toBe("fail");
      if (!keepText) expect(JSON.stringify(report)).toContain("[object, 23 characters]");
      return REPORT_FILES.filter((name) => filesIn(out)[name].includes(WORD));
    };
    expect(await holders(false)).toEqual(["exchanges.har"]);
    expect(await holders(true)).toEqual(["exchanges.har", "report.html", "report.json"]);
  },
);
