import { expect, test } from "vitest";
import { madeUp } from "../../test/helpers/made-up.ts";
import { builtInContract } from "../contract/load.ts";
import { markAt, RAW_TEXT } from "../model/checks/mark.ts";
import { named, quoted } from "../model/checks/quote.ts";
import { hasStackTrace } from "./allowed.ts";
import { Privacy } from "./privacy.ts";

const privacyOf = (origin) => new Privacy(builtInContract(), origin);
const copied = (origin, text, rest) =>
  String(privacyOf(origin).copyOf(madeUp({ status: 200, text, ...rest })).response.body);
const breachOf = (origin, text, breach) =>
  privacyOf(origin).observation({ subject: { exchange: madeUp({ status: 200, text }) }, breaches: [breach] })
    .breaches[0];

test.for([
  ["a documented value, with its spelling", '{ "answer": "Yes", "references": [{"sourceId": 1.0}] }'],
  ["a value of the wrong type", '{"answer":7}'],
  ["a tool's documented payload", '{"tool_outputs":[{"tool":"priorAuth","output":{"title":"A"}}]}'],
  ["legal spellings of SSE", '\uFEFFdata:{"type":"start"}\r\n\r\ndata: [DONE]\r\n\r\n'],
])("a run's copy keeps %s", ([, text]) => {
  expect(
    copied("run", text, { headers: { "content-type": text.includes("data:") ? "text/event-stream" : "" } }),
  ).toBe(text);
});

test.for([
  ['{"debug":{"a":1}}', '{"debug":"[object, 7 characters]"}'],
  ['{"answer":{"a":1}}', '{"answer":"[object, 7 characters]"}'],
  ['{"references":"none"}', '{"references":"[string, 4 characters]"}'],
  [
    '{"tool_outputs":[{"tool":"drug","output":{"title":"A"}}]}',
    '{"tool_outputs":[{"tool":"drug","output":"[object, 13 characters]"}]}',
  ],
  ['{"answer":"Yes" /* "debug":"hunter2" */}', '{"…":"…" …"…":"…" …} [40 characters, shown without values]'],
  ["<html>Bad gateway</html>", "[text, 24 characters]"],
])("a run's copy of %s withholds what is not documented", ([text, copy]) => {
  expect(copied("run", text)).toBe(copy);
});

test("an echo is shown as far as it has the paths that were sent", () => {
  const rest = { api: "v2", sent: { metadata: { mine: [{ n: 1 }] } } };
  expect(copied("run", '{"metadata":{"mine":[{"n":12345678901234567890}],"added":"abc"}}', rest)).toBe(
    '{"metadata":{"mine":[{"n":12345678901234567890}],"added":"[string, 3 characters]"}}',
  );
});

test("a stack trace is withheld even where no one delta holds a line of it", () => {
  const text = ["at run (/var/ta", "sk/agent.j", "s:41:9)"].map(
    (delta) => `data: ${JSON.stringify({ type: "text-delta", delta })}\n\n`,
  );
  expect(copied("run", text.join(""))).not.toMatch(/agent|var/);
});

test.for([
  ["TypeError: x\n    at run (/var/task/agent.js:41:9)", true],
  ["Error\n    at async Promise.all (node:internal/process:95:5)", true],
  ['Traceback (most recent call last):\n  File "app.py", line 3', true],
  ["goroutine 1 [running]:\nmain.main()\n\t/app/main.go:12 +0x1d", true],
  ["at com.vera.Chat.run(Chat.java:88)", true],
  ["ENOENT: no such file or directory, open '/var/task/prompts/system.md'", true],
  ["See https://docs.example/app/guides/errors, or POST /api/chat/v3. Take 5 mg/home/day.", false],
  ["Take it at 08:00 and at 20:00. See Lancet. 2019;393:1-10.", false],
  ["Try again at 2027-01-04T09:30:00Z, or at 09:30:00.", false],
])("%j has a stack trace: %s", ([text, has]) => {
  expect(hasStackTrace(text)).toBe(has);
});

test("a quote is shown only if the safe copy has it", () => {
  const text = '{"answer":"Rest the joint.","debug":"a prompt","Jane Roe":1,"references":[{"kind":"drug"}]}';
  const message = [
    quoted("the joint"),
    quoted("a prompt"),
    quoted("drug"),
    named("/debug"),
    named("/Jane Roe"),
  ].join(" ");
  expect(breachOf("run", text, { message }).message).toBe(
    '"the joint" [string, 8 characters] "drug" /debug /Jane Roe',
  );
  expect(breachOf("traffic", text, { message }).message).toBe(
    '[string, 9 characters] [string, 8 characters] "drug" /debug /*',
  );
});

test("a mark never points at what stands in for withheld text, or names what is private", () => {
  expect(breachOf("run", '{"debug":"SECRET', { message: "", mark: RAW_TEXT }).mark.unsure).toBe(true);
  expect(
    breachOf("traffic", '{"Jane Roe":1}', { message: "", mark: markAt("/Jane Roe") }).mark,
  ).toBeUndefined();
});

test("a server cannot end a quote early", () => {
  const text = JSON.stringify({ debug: "a\uFDD1SECRET" });
  expect(breachOf("run", text, { message: quoted("a\uFDD1SECRET") }).message).toBe("[string, 8 characters]");
});
