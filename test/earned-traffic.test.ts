// Green is earned in traffic too. `judge` and the proxy count the same way.

import { randomUUID } from "node:crypto";
import { deflateRawSync } from "node:zlib";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { FAULTS } from "../suites/faults.ts";
import { resultOf, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { serve } from "./helpers/servers.ts";
import { entry, harOf, overheard, post, throughProxy } from "./helpers/traffic.ts";
import { zstdOf } from "./helpers/zstd.ts";

const Q = { question: "Why?" };
let [answer, leaky] = [];

beforeAll(async () => {
  answer = await withMock([], ({ baseUrl }) => overheard(baseUrl, "v3", Q));
  const { edit } = FAULTS.find(({ name }) => name === "v3-calculator-leaks-formula");
  const sent = { question: "Calculate the CURB-65 score.", tools: ["medcalc"] };
  leaky = await withMock(edit, ({ baseUrl }) => overheard(baseUrl, "v3", sent));
});

const error = (status, code, headers) => ({
  status,
  headers: { "content-type": "application/json", ...headers },
  text: JSON.stringify({ error: { code, message: "No." } }),
});
/** What may come in place of an answer, by its fate. */
const INSTEAD = {
  failed: () => error(500, "internal_error"),
  forbidden: () => error(403, "access_not_enabled"),
  throttled: () => error(429, "rate_limited", { "retry-after": "1" }),
  gateway: () => ({ status: 502, headers: { "content-type": "text/html" }, text: "Bad gateway" }),
  "key-refused": () => ({ status: 401, headers: { "content-type": "text/plain" }, text: "Unauthorized" }),
  unfinished: () => ({ ...answer, text: answer.text.slice(0, answer.text.indexOf("\n\n") + 2) }),
  unread: () => ({ ...answer, text: "" }),
};

const judged = (context, replies, options) => {
  const entries = replies.map((reply, at) =>
    entry({ ...reply, sent: { question: `Why ${at}?` }, at: 100 * at }),
  );
  return judgeFile(scratch(context).write("traffic.har", harOf(entries)), options);
};

test("traffic is conformant only if some questions, and at least half, were answered", (context) =>
  fc.assert(
    fc.asyncProperty(
      fc.constantFrom(...Object.keys(INSTEAD)),
      fc.integer({ min: 1, max: 3 }),
      fc.integer({ min: 0, max: 2 }),
      async (fate, missed, answered) => {
        const replies = [...Array(missed).fill(INSTEAD[fate]()), ...Array(answered).fill(answer)];
        const report = await judged(context, replies, { only: ["v3.http.status", "v3.client.valid-bodies"] });
        expect(report.questions.v3).toEqual({ [fate]: missed, answered: answered || undefined });
        expect(report.verdict).toBe(answered >= missed ? "conformant" : "inconclusive");
      },
    ),
    { seed: 18, numRuns: 30 },
  ));

test("invalid requests that were rejected are no missed answers, and no answers either", async (context) => {
  const invalid = await withMock([], ({ baseUrl }) => overheard(baseUrl, "v3", { ...Q, threadId: "1" }));
  const verdictOn = async (...replies) => {
    const file = scratch(context).write("traffic.har", harOf(replies.map((it, at) => entry({ ...it, at }))));
    return (await judgeFile(file, { skip: ["v3.client"] })).verdict;
  };
  expect([await verdictOn(invalid, invalid, answer), await verdictOn(invalid)]).toEqual([
    "conformant",
    "inconclusive",
  ]);
});

test.for(["key-refused", "forbidden"])(
  "an error whose body a file lacks fails no check: %s",
  async (fate, context) => {
    const report = await judged(context, [{ ...INSTEAD[fate](), text: "" }, answer], {});
    expect([report.verdict, report.questions.v3]).toEqual(["conformant", { [fate]: 1, answered: 1 }]);
  },
);

test("a key that is refused is the caller's finding", async (context) => {
  const report = await judged(context, [...Array(9).fill(INSTEAD["key-refused"]()), answer], {});
  expect(report.blockers).toEqual([
    expect.stringMatching(/1 of 10 v3 questions.*9 refused with a 401 \(caused by the caller/),
  ]);
  expect(resultOf(report, "v3.client.valid-bodies")).toMatchObject({ status: "warn", breaches: 9 });
});

/** Asks the same twice through the proxy, of a server that sends the leaky answer in this coding. */
async function inCoding(context, coding, encode) {
  const offer = { "accept-encoding": `gzip, ${coding};q=0.9` };
  const { "content-length": _, ...headers } = leaky.headers;
  const baseUrl = await serve(context, (_, response) =>
    response
      .writeHead(200, { ...headers, "content-encoding": coding, "x-vera-request-id": randomUUID() })
      .end(encode(leaky.text)),
  );
  const { report } = await throughProxy({ baseUrl, skip: ["v3.threads.new"] }, async (url) => {
    for (let times = 0; times < 2; times++) await (await post(url, "v3", leaky.sent, offer)).arrayBuffer();
  });
  return report;
}

test.for([
  ["zstd", zstdOf],
  ["deflate", deflateRawSync],
])("the proxy finds a leak in %s", async ([coding, encode], context) => {
  expect(resultOf(await inCoding(context, coding, encode), "v3.payloads.trimmed").status).toBe("fail");
});

test.for(["compress", "lz4"])(
  "a body in %s is counted as unread, and is no dropped stream",
  async (coding, context) => {
    const report = await inCoding(context, coding, (text) => text);
    expect([report.verdict, report.questions.v3]).toEqual(["inconclusive", { unread: 2 }]);
    expect(resultOf(report, "v3.client.reconnect").status).toBe("skip");
  },
);
