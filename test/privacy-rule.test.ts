// Plants markers in every value and name that the privacy rule calls unsafe, and looks for them in every report. The
// checks are filtered at random, and a team's own checks quote all that they see.

import fc from "fast-check";
import { expect, test } from "vitest";
import { answers, check, replies, unseen } from "../commands/index.ts";
import { judgeFile } from "../commands/judge.ts";
import { LISTINGS } from "../commands/list.ts";
import { isObject, parseJson } from "../lib/basics/json.ts";
import { setHeaders } from "../lib/mock/edits/replies.ts";
import { editText } from "../lib/mock/edits/wire.ts";
import { renderAnnotations } from "../lib/report/annotations.ts";
import { renderTerminal } from "../lib/report/terminal.ts";
import { resultOf, runAgainst } from "./helpers/run.ts";
import { filesIn, scratch } from "./helpers/scratch.ts";
import { entry, harOf } from "./helpers/traffic.ts";

/** Outputs hold random ids too, so each marker is too long to come by chance. */
const MARKS = /zqx7w|7351904682/;
const UNKNOWN = { extra: "zqx7w_value", count: 7351904682, inner: { zqx7wname: ["zqx7w_item"] } };
const TRACE = "TypeError: zqx7w is undefined\n    at run (/var/task/agent.js:41:9)";
const HEADERS = { authorization: "Bearer zqx7w_token", "x-auth-request-access-token": "zqx7w_token" };

/** The value with unknown fields in each of its objects, and a stack trace in each message. */
function planted(value, name) {
  if (Array.isArray(value)) return value.map((it) => planted(it));
  if (!isObject(value)) return name === "message" ? TRACE : value;
  return {
    ...Object.fromEntries(Object.entries(value).map(([key, it]) => [key, planted(it, key)])),
    ...UNKNOWN,
  };
}

const ODD_FRAMES = [
  `data: {"type":"data-debug","data":"zqx7w_prompt"}`,
  `data: {"type":"tool-output-available","toolCallId":"lost","output":"zqx7w_output"}`,
  `data: {"type":"tool-input-delta","toolCallId":"lost","inputTextDelta":"zqx7w_piece"}`,
  `data: {"type":"start-step","providerMetadata":{"a":{"zqx7wname":"zqx7w_value"}}}`,
  `data: {"type":"start-step","a":{"zqx7wname":"zqx7w_value",}}`,
  `data: {"type":"text-delta","id":"a","delta":{"zqx7wname":1},"delta":""}`,
  `data: {"type":"text-delta","type":"data-debug","delta":"zqx7w_value"}`,
  `data: {"type":"text-delta","id":"a","extra":{"a":1,"delta":"zqx7w_value"}`,
  ": zqx7w_comment",
  "zqx7w_stray",
].join("\n\n");

const plantIn = (odd) => (text) => {
  const inJson = (json) => (parseJson(json) ? JSON.stringify(planted(parseJson(json))) : json);
  if (!text.startsWith("data: ")) return inJson(text);
  return text.replace(/(?<=^data: ).*/gm, inJson).replace("\n\n", odd ? `\n\n${ODD_FRAMES}\n\n` : "$&");
};

const everything = ({ exchange: { request, response }, text }) =>
  `saw ${JSON.stringify(response.headers)} ${request.body} ${text} ${String(response.body).slice(-900)} in it`;
const own = (id, over, test) => check({ id, statement: id, over, test });
const QUOTING = [
  own("own.client.disclaimer", answers, ({ text }) => `the answer has no disclaimer: ${text.slice(-200)}`),
  own("own.headers", replies, ({ headers }) => `it has ${headers.authorization}`),
  own("own.body", replies, ({ exchange }) => String(exchange.response.body).slice(-300)),
  own("own.parts", replies, (it) => ({
    message: everything(it),
    path: it.headers.authorization,
    tool: it.headers.authorization,
    mistake: it.headers.authorization,
    got: everything(it),
  })),
  own("own.unseen", replies, (it) => unseen(everything(it))),
];

const ids = (await LISTINGS.checks()).map(({ id }) => id);
const groups = [...new Set(ids.map((id) => id.split(".", 2).join(".")))];
const filters = fc.record({
  only: fc.oneof(
    fc.constant([]),
    fc.subarray(groups, { minLength: 1 }).map((some) => [...some, "own"]),
  ),
  skip: fc.subarray(ids, { maxLength: 120 }),
  odd: fc.boolean(),
});

/** All that a person or a CI service is shown. The recording of our own run is not among it. */
function markerIn(report, folder, but = /exchanges\.har/) {
  const files = Object.entries(filesIn(folder)).filter(([name]) => !but.test(name));
  const text = [renderTerminal(report), ...renderAnnotations(report), ...files.map(([, it]) => it)].join(
    "\n",
  );
  const at = text.search(MARKS);
  return at < 0 ? undefined : text.slice(Math.max(0, at - 200), at + 60);
}

test("no marker reaches a run's reports, whichever checks ran", (context) =>
  fc.assert(
    fc.asyncProperty(filters, async ({ odd, ...filter }) => {
      const { folder: out, read } = scratch(context);
      const edits = [setHeaders(HEADERS), editText(plantIn(odd))];
      const report = await runAgainst(edits, { ...filter, profile: "smoke", checks: QUOTING, out });
      expect(markerIn(report, out)).toBeUndefined();
      expect(read("exchanges.har")).toContain("zqx7w_value");
      expect(resultOf(report, "own.headers").message).toMatch(
        /it has \[\d+ characters that only --keep-text shows]/,
      );
    }),
    { seed: 1, numRuns: 4, endOnFailure: true },
  ));

/** A run's exchanges as another program's HAR, in which every question and answer is a patient's. */
async function asTraffic(context, odd) {
  const { folder, read, write } = scratch(context);
  await runAgainst([setHeaders(HEADERS), editText(plantIn(odd))], { profile: "smoke", out: folder });
  const marked = (text = "") => text.replace(/"(question|answer|delta|title|user_id)":"/g, "$&zqx7w ");
  const entries = JSON.parse(read("exchanges.har")).log.entries.map(({ request, response }, at) =>
    entry({
      at,
      path: new URL(request.url).pathname,
      sent:
        request.postData &&
        marked(plantIn(false)(request.postData.text).replace(at % 2 ? /,"extra".*?]}/g : "", "")),
      status: response.status,
      headers: Object.fromEntries(response.headers.map(({ name, value }) => [name, value])),
      text: marked(response.content.text),
    }),
  );
  return write("traffic.har", harOf(entries));
}

test("no marker reaches any output on traffic, whichever checks ran", async (context) => {
  const files = [await asTraffic(context, false), await asTraffic(context, true)];
  await fc.assert(
    fc.asyncProperty(filters, async ({ odd, ...filter }) => {
      const { folder: out } = scratch(context);
      const report = await judgeFile(files[Number(odd)], { ...filter, checks: QUOTING, out });
      expect(markerIn(report, out, /^$/)).toBeUndefined();
      expect(resultOf(report, "own.client.disclaimer")).toMatchObject({
        side: "server",
        message: expect.stringContaining("the answer has no disclaimer: ["),
      });
    }),
    { seed: 2, numRuns: 6, endOnFailure: true },
  );
});

test("a check that remembers what it saw, or throws it, shows none of it", async (context) => {
  const { path, write } = scratch(context);
  const module = write(
    "mine.mjs",
    `import { answers, check } from ${JSON.stringify(new URL("../commands/index.ts", import.meta.url).pathname)};
    let first;
    export default [
      check({ id: "own.remembers", statement: "A", over: answers, test: ({ text }) => "first came " + (first ??= text) }),
      check({ id: "own.throws", statement: "B", over: answers, test({ text }) { throw new Error("cannot read " + text); } }),
    ];`,
  );
  const options = { only: ["own"], checks: [module], out: path("out") };
  const { report, message } = await judgeFile(await asTraffic(context, false), options).catch(
    (error) => error,
  );
  expect([markerIn(report, path("out"), /^$/), MARKS.test(message)]).toEqual([undefined, false]);
  expect([resultOf(report, "own.remembers").message, message]).toEqual([
    expect.stringContaining("first came ["),
    expect.stringContaining("own.throws threw: cannot read ["),
  ]);
});

test("what is safe in our own run is shown, and --keep-text shows the rest", async () => {
  const edits = [setHeaders(HEADERS), editText(plantIn(false))];
  const shown = async (keepText) => {
    const report = await runAgainst(edits, { profile: "smoke", checks: QUOTING, keepText });
    return [JSON.stringify(report), resultOf(report, "own.client.disclaimer").message];
  };
  const [[safe, words], [whole, sameWords]] = [await shown(false), await shown(true)];
  expect([safe.includes("the undocumented field /output/extra"), words]).toEqual([true, sameWords]);
  expect(["zqx7w_value", "zqx7w_token", "/var/task"].filter((it) => whole.includes(it))).toHaveLength(3);
});
