// `judge` on other programs' files. The proxy judges the same way.

import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { start } from "../commands/job/job.ts";
import { resolveOptions } from "../commands/job/options.ts";
import { judgeFile } from "../commands/judge.ts";
import { proxy } from "../commands/proxy.ts";
import { TrafficJudge, trafficChecks } from "../commands/traffic.ts";
import { laneTimings } from "../lib/judge/timing.ts";
import { UNFINISHED } from "../lib/recording/journal.ts";
import { splitHar } from "../lib/recording/split-har.ts";
import { realClock } from "../lib/system/clock.ts";
import { readForeignHar } from "../lib/traffic/foreign-har.ts";
import { idsWith, messagesWith, resultOf, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { entry, harOf, METADATA, overheard, post, throughProxy } from "./helpers/traffic.ts";
import { simulatedClock } from "./simulation/clock.ts";

const Q = { question: "Why?" };
let [stream, json, v2, rejected] = [];

beforeAll(() =>
  withMock([], async ({ baseUrl }) => {
    stream = await overheard(baseUrl, "v3", Q);
    json = await overheard(baseUrl, "v3", { ...Q, stream: false });
    v2 = await overheard(baseUrl, "v2", { ...Q, stream: false, metadata: METADATA });
    rejected = await overheard(baseUrl, "v3", { ...Q, threadId: "1" });
  }),
);

const judgeText = (context, text, options = {}) => judgeFile(scratch(context).write("file", text), options);
const judgeHar = (context, entries, options) => judgeText(context, harOf(entries), options);
const breaches = (report) => [...messagesWith(report, "fail"), ...messagesWith(report, "warn")];
const altered = (given, change) => {
  const made = entry(given);
  change(made);
  return made;
};

describe("the proxy", () => {
  test.for([
    ["always-429", undefined],
    ["crlf", { v3: { answered: 1 } }],
  ])(
    "names the scenario %s, and does not blame a correct caller for it",
    async ([scenario, questions], context) => {
      const { folder, read } = scratch(context);
      const { report } = await throughProxy({ mock: true, answerMs: 0, scenario, out: folder }, (url) =>
        overheard(url, "v3", { question: "Why?", tools: ["drug"] }),
      );
      expect([report.verdict, report.questions]).toEqual(["conformant", questions]);
      expect(report.use).toEqual({ lanes: { v3: ["streamed"] }, tools: ["drug"] });
      for (const file of ["report.html", "report.md", "junit.xml"])
        expect(read(file)).toContain(`scenario ${scenario}`);
    },
  );

  test("counts what it has no time to judge once it is stopped", async () => {
    // Each reading of this clock is a minute later, so the time for judging is over at once.
    let minutes = 0;
    const clock = { ...realClock, now: () => realClock.now() + 60_000 * minutes++ };
    const stop = new AbortController();
    const onListening = async (url) => {
      const open = await post(url, "v3", { question: "Why?" });
      stop.abort();
      await open.text().catch(() => {});
    };
    const report = await proxy({
      mock: true,
      scenario: "stalled-stream",
      answerMs: 0,
      clock,
      signal: stop.signal,
      onListening,
    });
    expect([report.verdict, report.blockers[0]]).toEqual([
      "inconclusive",
      expect.stringMatching(/^1 exchange went through without/),
    ]);
  });
});

describe("another program's HAR", () => {
  test("is judged on both sides, and what it cannot show has one reason", async (context) => {
    const report = await judgeHar(
      context,
      [stream, json, v2].map((it, at) => entry({ ...it, at })),
    );
    expect([report.verdict, breaches(report), report.usage]).toEqual([
      "conformant",
      [],
      { requests: 3, answers: 3 },
    ]);
    expect(idsWith(report, "pass")).toEqual(
      expect.arrayContaining(["v3.stream.done-last", "v2.echo.values", "v3.client.valid-bodies"]),
    );
    const unseen = report.results.filter(({ status }) => status !== "pass");
    expect(new Set(unseen.map(({ status, message }) => `${status} ${message}`))).toEqual(
      new Set(["skip No recorded exchange could show it."]),
    );
  });

  test.for(
    Object.entries({
      "a byte order mark": () => `\uFEFF${harOf([entry(stream)])}`,
      "a prefix, a query and other sites": () =>
        harOf([
          entry({ path: "/api/chat/v30", text: "<p>" }),
          entry({ ...stream, path: "/gate/api/chat/v3?a=1" }),
          { request: { url: "data:," } },
        ]),
      "HTTP/2's headers": () =>
        harOf([
          entry({
            ...stream,
            headers: { ":status": "200", ...stream.headers },
            requestHeaders: { ":path": "/" },
          }),
        ]),
      "a body in Base64": () =>
        harOf([
          altered(stream, ({ response }) =>
            Object.assign(response.content, {
              text: Buffer.from(stream.text).toString("base64"),
              encoding: "base64",
            }),
          ),
        ]),
      "a stream read as Latin-1": () =>
        harOf([
          altered(stream, ({ response }) =>
            Object.assign(response.content, { text: Buffer.from(stream.text).toString("latin1") }),
          ),
        ]),
      "a stream read as Windows-1252, as Chromium does": () =>
        harOf([
          entry({ ...stream, text: Buffer.from(stream.text).toString("latin1").replaceAll("\x89", "‰") }),
        ]),
      "the key taken out": () => harOf([altered(stream, ({ request }) => request.headers.shift())]),
      "a slow answer, whose frames have no times": () =>
        harOf([
          altered(stream, (it) =>
            Object.assign(it, { time: 90_000, timings: { wait: 5000, receive: 85_000 } }),
          ),
        ]),
    }),
  )("gives the same results with %s", async ([, make], context) => {
    const statuses = ({ results }) => results.map(({ id, status }) => `${id} ${status}`);
    expect(statuses(await judgeText(context, make()))).toEqual(
      statuses(await judgeHar(context, [entry(stream)])),
    );
  });

  test.for(
    Object.entries({
      "no response body": ({ response }) => delete response.content.text,
      "the start of one": ({ response }) =>
        Object.assign(response.content, { text: stream.text.slice(0, 300) }),
    }),
  )("with %s, has its headers judged and its ending not", async ([, change], context) => {
    const report = await judgeHar(context, [altered(stream, change)]);
    expect(breaches(report)).toEqual([]);
    expect(["v3.http.request-id", "v3.stream.done-last"].map((id) => resultOf(report, id).status)).toEqual([
      "pass",
      "skip",
    ]);
  });

  test("with no request body, blames neither side for it", async (context) => {
    const report = await judgeHar(
      context,
      [json, v2, rejected].map((it) => altered(it, ({ request }) => delete request.postData)),
    );
    expect([breaches(report), resultOf(report, "v3.json.schema").status]).toEqual([[], "pass"]);
  });
});

describe("whose fault it is", () => {
  const reply = (status, code, headers) => ({
    status,
    headers: { "content-type": "application/json", ...headers },
    text: JSON.stringify({ error: { code, message: "No." } }),
  });
  const throttle = { sent: Q, ...reply(429, "rate_limited", { "retry-after": "5" }) };
  const dropped = () =>
    altered(
      { ...stream, text: stream.text.split("\n\n").slice(0, 5).join("\n\n").concat("\n\n") },
      ({ response }) => Object.assign(response, { _error: "net::ERR_CONNECTION_RESET" }),
    );
  const resumed = () =>
    entry({
      ...stream,
      at: 1,
      sent: undefined,
      path: `/api/chat/v3/threads/${stream.headers["x-thread-id"]}/stream`,
    });

  test.for([
    [
      "a deserved 400",
      () => [entry(rejected)],
      { "client.valid-bodies": "fail", "body.unknown-field": "pass" },
    ],
    [
      "an undeserved 400",
      () => [entry({ ...rejected, sent: Q })],
      { "client.valid-bodies": "pass", "body.accepted": "fail" },
    ],
    [
      "a 400 that the documents allow",
      () => [entry({ ...rejected, sent: { question: " " } })],
      { "body.accepted": "skip" },
    ],
    [
      "an invalid body that is answered",
      () => [entry({ ...stream, sent: rejected.sent })],
      { "client.valid-bodies": "fail", "body.unknown-field": "fail" },
    ],
    [
      "a key that is refused",
      () => [
        entry({ sent: Q, status: 401, headers: { "content-type": "text/plain" }, text: "Unauthorized" }),
      ],
      { "body.accepted": "skip", "auth.wrong-key": "pass" },
    ],
    ["a hasty retry", () => [entry(throttle), entry({ ...stream, at: 2 })], { "client.retry-after": "fail" }],
    [
      "a patient one",
      () => [entry(throttle), entry({ ...stream, at: 5.1 })],
      { "client.retry-after": "pass" },
    ],
    [
      "another key meanwhile",
      () => [entry(throttle), entry({ ...stream, at: 2, key: "another-key" })],
      { "client.retry-after": "skip" },
    ],
    [
      "a resend",
      () => [entry(rejected), entry({ ...rejected, at: 1 })],
      { "client.valid-bodies": "fail", "client.no-resend": "warn" },
    ],
    [
      "a corrected body",
      () => [entry(rejected), entry({ ...stream, at: 1 })],
      { "client.valid-bodies": "fail", "client.no-resend": "pass" },
    ],
    [
      "a long question again",
      () =>
        [0, 1].map((at) =>
          entry({ at, sent: { question: "a".repeat(9999) }, ...reply(413, "question_too_long") }),
        ),
      { "client.question-too-long": "fail" },
    ],
    ["a POST after a drop", () => [dropped(), entry({ ...json, at: 1 })], { "client.reconnect": "warn" }],
    ["a GET after a drop", () => [dropped(), resumed()], { "client.reconnect": "pass" }],
  ])("%s", async ([, entries, due], context) => {
    const report = await judgeHar(context, entries());
    expect(
      Object.fromEntries(Object.keys(due).map((id) => [id, resultOf(report, `v3.${id}`).status])),
    ).toEqual(due);
    expect(idsWith(report, "fail").filter((id) => !(id.slice(3) in due))).toEqual([]);
  });

  test("an invalid body has the reasons that explain gives", async (context) => {
    const { findings } = resultOf(await judgeHar(context, [entry(rejected)]), "v3.client.valid-bodies");
    expect(findings[0].message).toContain(
      '/threadId is an unknown field, which v3 rejects. Did you mean "thread_id"?',
    );
  });
});

test("an integer that the echo rounds fails in any field of metadata, and is not quoted", async (context) => {
  const withOrder = (text, digits) => text.replace('"metadata":{', `"metadata":{"order":${digits},`);
  const rounded = altered(v2, ({ request: { postData }, response: { content } }) => {
    postData.text = withOrder(postData.text, "-9007199254740993");
    content.text = withOrder(content.text, "-9007199254740992");
  });
  const report = await judgeHar(context, [rounded]);
  expect(idsWith(report, "fail")).toEqual(["v2.echo.big-integers"]);
  expect(JSON.stringify(report)).not.toContain("900719925474099");
});

test("a 409 long after an answer warns only if the file says when they were sent", async (context) => {
  const busy = {
    at: 120,
    sent: { ...Q, thread_id: stream.headers["x-thread-id"] },
    status: 409,
    headers: { "content-type": "application/json" },
    text: JSON.stringify({ error: { code: "answer_in_progress", message: "Wait." } }),
  };
  const statusOf = async (change) =>
    resultOf(
      await judgeHar(
        context,
        [stream, busy].map((it) => altered(it, change)),
      ),
      "v3.threads.follow-up",
    ).status;
  expect(await statusOf(() => {})).toBe("warn");
  expect(await statusOf((it) => delete it.startedDateTime)).toBe("skip");
});

test("a stream that was aborted is left out of the timing of answers", () => {
  const aborted = altered(stream, ({ response: { content } }) => {
    content.text = content.text.replace("data: [DONE]", 'data: {"type":"abort"}\n\ndata: [DONE]');
  });
  const timed = (entry) => {
    const [exchange] = readForeignHar(splitHar(Buffer.from(harOf([entry])))).exchanges;
    return laneTimings({ exchanges: [{ ...exchange, operation: "chat", intent: {}, untimed: false }] })
      .length;
  };
  expect([timed(entry(stream)), timed(aborted)]).toEqual([1, 0]);
});

test("long traffic is counted whole, and only its start and its examples are stored", async (context) => {
  const { folder, path, read, write } = scratch(context);
  const entries = Array.from({ length: 300 }, (_, at) =>
    entry({ ...rejected, at: at * 100, sent: at < 250 ? rejected.sent : {} }),
  );
  const report = await judgeFile(write("long.har", harOf(entries)), { out: folder, keepText: true });
  const { seen, breaches, findings } = resultOf(report, "v3.client.valid-bodies");
  expect([seen, breaches, findings.map(({ count }) => count)]).toEqual([300, 300, [50, 250]]);
  expect([JSON.parse(read("exchanges.har")).log.entries.length, report.traffic.omitted]).toEqual([201, 99]);
  expect((await judgeFile(path("exchanges.har"), {})).blockers).toEqual([
    expect.stringMatching(/only examples/),
  ]);
});

test("a blanked recording is not judged again, and a whole one gives the same results", async (context) => {
  const { path, write } = scratch(context);
  const file = write("in.har", harOf([entry(stream), entry({ ...rejected, at: 1 })]));
  await judgeFile(file, { out: path("blanked") });
  await expect(judgeFile(path("blanked"), {})).rejects.toThrow(/were blanked.*--keep-text/);
  const first = await judgeFile(file, { out: path("whole"), keepText: true });
  const again = await judgeFile(path("whole"), { keepText: true });
  expect([breaches(again), idsWith(again, "pass")]).toEqual([breaches(first), idsWith(first, "pass")]);
});

test("a saved JSON answer is judged as its API's", async (context) => {
  for (const [{ text }, id] of [
    [json, "v3.json.schema"],
    [v2, "v2.json.schema"],
  ]) {
    const report = await judgeText(context, `HTTP/2 200\r\nvia: a\r\n\r\n${text}\n`);
    expect([breaches(report), resultOf(report, id).status]).toEqual([[], "pass"]);
  }
  const broken = await judgeText(context, `\uFEFF${json.text.replace('"sourceId":1', '"sourceId":"1"')}`);
  expect(idsWith(broken, "fail")).toEqual(["v3.references.schema"]);
});

test.for([
  [
    harOf([entry({ path: "/", text: "<p>" })]),
    /its one entry is not a call.*Looked for a URL that ends in \/api\/chat\/v3,/,
  ],
  ['{"name":"a"}', /neither a HAR nor an answer. Looked for/],
  ['data: {"choices":[]}\n\ndata: [DONE]\n\n', /not one of Vera's: looked for/],
  ['{"question":"Why?"}', /"explain" takes those/],
  ['{"answer": Okafor}', /damaged: this is not a JSON value, at line 1, column 12\.$/],
])("file %# has nothing to judge, and the message says what was looked for", ([text, message], context) =>
  expect(judgeText(context, text)).rejects.toThrow(message),
);

test("a proxy writes its report within ten seconds of a finding, and each minute while traffic comes", async (context) => {
  const [clock, { folder: out }] = [simulatedClock(), scratch(context)];
  const job = await start("proxy", resolveOptions({ out, clock }), (it) => ({
    checks: trafficChecks(it, { source: "proxy" }),
    free: {},
  }));
  const { control } = job;
  const traffic = new TrafficJudge(job, { source: "proxy" }, { target: "staging" });
  const written = () => JSON.parse(readFileSync(`${job.out.run}/report.json`, "utf8"));
  const hear = (id) => {
    const har = harOf([
      entry({ sent: { threadId: "7" }, status: 400, headers: { "content-type": "text/plain" }, text: "No" }),
    ]);
    const [exchange] = readForeignHar(splitHar(Buffer.from(har))).exchanges;
    traffic.add([{ exchange: { ...exchange, id }, waits: false }]);
  };
  traffic.begin();
  hear(1);
  await control.sleep(10_000);
  expect(idsWith(written(), "fail")).toContain("v3.client.valid-bodies");
  expect(written().blockers).toContain(UNFINISHED);
  hear(2);
  await control.sleep(60_000);
  expect(written().usage.requests).toBe(2);
  expect(traffic.finish(70_000).blockers).not.toContain(UNFINISHED);
});

test("a body past a limit passes unjudged, and is counted", async (context) => {
  const many = JSON.stringify({ tools: Array(50_002).fill(1) });
  const large = [
    { sent: many },
    { sent: { question: "a".repeat(2 ** 21) } },
    { sent: { question: "Why?" }, text: many },
  ];
  const report = await judgeFile(
    scratch(context).write(
      "large.har",
      harOf(large.map((it) => entry({ ...it, headers: { "content-type": "application/json" } }))),
    ),
    {},
  );
  expect(report.blockers.join()).toContain("In 3 exchanges, a body was not judged");
  expect(resultOf(report, "v3.client.valid-bodies")).toMatchObject({ status: "pass", seen: 1 });
});
