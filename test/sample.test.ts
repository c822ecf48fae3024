// Traffic is a sample: whatever is dropped from correct traffic, and whichever keys are hidden, nothing fails.

import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { start } from "../commands/job/job.ts";
import { resolveOptions } from "../commands/job/options.ts";
import { TrafficJudge, trafficChecks } from "../commands/traffic.ts";
import { editAnswer } from "../lib/mock/edits/answers.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { parseHar } from "../lib/recording/har.ts";
import { splitHar } from "../lib/recording/split-har.ts";
import { readForeignHar } from "../lib/traffic/foreign-har.ts";
import { faultNamed, messagesWith, resultOf, runAgainst, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { entry, harOf, overheard } from "./helpers/traffic.ts";

const origin = { source: "file" };

async function judged(exchanges, options) {
  const job = await start("judge", resolveOptions(options), (it) => ({
    checks: trafficChecks(it, origin),
    free: {},
  }));
  const traffic = new TrafficJudge(job, origin, { target: "sample" });
  traffic.add(exchanges.map((exchange) => ({ exchange, waits: false })));
  return traffic.finish(0);
}

function withKey({ request, ...rest }, key) {
  const { "x-api-key": _, ...headers } = request.headers;
  return { ...rest, request: { ...request, headers: key ? { ...headers, "x-api-key": key } : headers } };
}

/** Any of the exchanges, with the keys of none, some or all of them taken out or replaced. */
function samplesOf(exchanges) {
  const rolls = fc.array(fc.noBias(fc.nat(9)), { minLength: exchanges.length, maxLength: exchanges.length });
  const shares = [fc.constantFrom(0, 2, 5, 7), fc.constantFrom(0, 5, 10)].map(fc.noBias);
  return fc
    .tuple(...shares, rolls, rolls, fc.constantFrom(undefined, "[REDACTED]"))
    .map(([dropped, hidden, drops, hides, placeholder]) =>
      exchanges.flatMap((it, at) =>
        drops[at] < dropped ? [] : hides[at] < hidden ? withKey(it, placeholder) : it,
      ),
    )
    .map((some) => Object.assign(some, { [fc.toStringMethod]: () => some.map(({ id }) => id).join() }));
}

const neverFails = (exchanges, options, numRuns) =>
  fc.assert(
    fc.asyncProperty(samplesOf(exchanges), async (sample) => {
      expect(messagesWith(await judged(sample, options), "fail")).toEqual([]);
    }),
    { seed: 20, numRuns, endOnFailure: true },
  );

/** A run's conversations, with their strangers, overlaps and reconnects, as a proxy would have heard them. */
async function conversations(context, edits, options) {
  const { folder: out, path } = scratch(context);
  await runAgainst(edits, { ...options, out, skip: ["*.body", "*.errors", "*.echo", "*.limits"] });
  return parseHar(splitHar(readFileSync(path("exchanges.har"))))
    .exchanges.filter(({ intent }) => intent.walk || intent.purpose === "lacking-tool")
    .map(({ intent: { key }, probe: _, retryOf: __, ...rest }) =>
      withKey(rest, key !== "none" && `key-${key}`),
    );
}

const legal = (name) => SCENARIOS.find((it) => it.name === name).edit;
// The suite sends invalid requests on purpose.
const SERVER = { skip: ["*.client"] };

test.for([
  ["carries references over", () => [legal("references-carried-over"), legal("replay-or-204")], {}],
  ["has short threads", () => legal("short-threads"), { maxTurns: 2 }],
])("no sample fails a server that %s", async ([, edits, options], context) =>
  neverFails(await conversations(context, edits(), options), { ...SERVER, ...options }, 10),
);

const refused = (sent, status, code, headers) => ({
  sent,
  status,
  headers: { "content-type": "application/json", ...headers },
  text: JSON.stringify({ error: { code, message: "No." } }),
});
const inFile = (entries) => readForeignHar(splitHar(Buffer.from(harOf(entries.map(entry))))).exchanges;

test("no sample fails a busy thread, a reference that is carried over, or a model that slips", async () => {
  const thread = await withMock(legal("references-carried-over"), async ({ baseUrl }) => {
    const first = await overheard(baseUrl, "v3", { question: "Why?" });
    const ask = (question, tools) => ({ question, tools, thread_id: first.headers["x-thread-id"] });
    const second = await overheard(baseUrl, "v3", ask("Calculate the CURB-65 score.", ["medcalc"]));
    const third = await overheard(baseUrl, "v3", ask("And then?"));
    return [
      first,
      { ...second, at: 100 },
      { ...refused(ask("And?"), 409, "answer_in_progress"), at: 100.01 },
      { ...third, at: 200 },
    ];
  });
  const slips = await withMock(
    editAnswer(() => ({ text: "" })),
    ({ baseUrl }) =>
      Promise.all([1, 2, 3, 4].map((it) => overheard(baseUrl, "v3", { question: `Why ${it}?` }))),
  );
  await neverFails(inFile(thread), {}, 40);
  await neverFails(inFile(slips), {}, 5);
});

test("no sample fails a correct caller", async () => {
  const sent = { question: "Why?", tools: ["medcalc"] };
  const answer = () => withMock([], ({ baseUrl }) => overheard(baseUrl, "v3", sent));
  const cut = await answer();
  const entries = [
    { sent, key: "old", status: 401, headers: { "content-type": "text/plain" }, text: "Unauthorized" },
    { ...refused(sent, 403, "tool_not_enabled"), key: "small" },
    { ...refused(sent, 429, "rate_limited", { "retry-after": "30" }), key: "busy" },
    { ...cut, text: cut.text.slice(0, cut.text.indexOf("\n\n") + 2) },
    { path: `/api/chat/v3/threads/${cut.headers["x-thread-id"]}/stream`, status: 204, headers: { date: "" } },
    await answer(),
  ];
  const exchanges = inFile(entries.map((it, at) => ({ ...it, at })));
  exchanges[3].ending.kind = "cut";
  await neverFails(exchanges, {}, 20);
});

test("what a sample does show still fails, and what it cannot prove warns", async (context) => {
  const heard = await conversations(context, faultNamed("v3-threads-forgotten").edit, { apis: ["v3"] });
  const resultFor = async (exchanges) => resultOf(await judged(exchanges, SERVER), "v3.threads.follow-up");
  expect((await resultFor(heard)).status).toBe("fail");
  expect(await resultFor(heard.map((it) => withKey(it)))).toMatchObject({
    status: "warn",
    message: expect.stringContaining("does not show which key was sent"),
  });
});
