import { truncateSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { FAULTS } from "../suites/faults.ts";
import { hasShared, SHARED } from "./helpers/documents.ts";
import { idsWith, resultOf, runAgainst } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const STREAM = [
  { type: "start" },
  { type: "text-start", id: "a" },
  { type: "text-delta", id: "a", delta: "é" },
  { type: "text-end", id: "a" },
  { type: "finish" },
]
  .map((frame) => `data: ${JSON.stringify(frame)}\n\n`)
  .join("")
  .concat("data: [DONE]\n\n");
const edits = (...names) => FAULTS.filter(({ name }) => names.includes(name)).map(({ edit }) => edit);
const essence = ({ verdict, results, usage, blockers, exchanges, streams }) => ({
  verdict,
  results,
  usage,
  blockers,
  exchanges,
  streams,
});

describe.concurrent("our own HAR gives the same results as its run", () => {
  test.for([
    ["a conformant one", [], { profile: "full" }],
    ["bytes that are not UTF-8, and cuts", edits("v2-stream-in-latin1", "v3-reset-mid-answer"), {}],
    ["timing", edits("v2-buffered-by-gzip"), { only: ["v2.stream"] }],
    ["one cut short", [], { maxAnswers: 4 }],
  ])("%s", async ([, faults, options], context) => {
    const { folder, path, read } = scratch(context);
    const live = await runAgainst(faults, { ...options, out: folder });
    const har = read("exchanges.har");
    expect(essence(await judgeFile(path("exchanges.har"), { out: folder }))).toEqual(essence(live));
    expect(read("exchanges.har")).toBe(har);
  });
});

describe("a saved stream", () => {
  test("passes what it shows, and skips the rest with the reason", async (context) => {
    const report = await judgeFile(scratch(context).write("ticket.txt", STREAM), {});
    expect([report.verdict, report.usage, idsWith(report, "inconclusive")]).toEqual([
      "conformant",
      { requests: 0, answers: 0 },
      [],
    ]);
    expect(idsWith(report, "pass")).toContain("v3.stream.done-last");
    for (const id of [
      "v3.http.request-id",
      "v3.stream.live",
      "v3.threads.id",
      "v3.tools.only-enabled",
      "v3.body.accepted",
    ])
      expect(resultOf(report, id)).toMatchObject({
        status: "skip",
        message: expect.stringContaining("could show it"),
      });
  });

  test("is known to be v2's by its frames", async (context) => {
    const v2 = 'data: {"type":"thread-info","threadId":"t","messageId":"m"}\n\n';
    expect(idsWith(await judgeFile(scratch(context).write("v2.sse", v2), {}), "fail")).toEqual([
      "v2.stream.finish-last",
    ]);
  });

  test.for([
    [
      "curl -i's headers",
      `HTTP/1.1 200 Connection established\r\n\r\nHTTP/2 200\r\nvia: a\r\n\r\n${STREAM}`,
      "conformant",
      /^$/,
    ],
    ["an unfinished id line at its end", `${STREAM}id: 7`, "conformant", /^$/],
    ["a BOM and CRLF", `\uFEFF${STREAM.replaceAll("\n", "\r\n")}`, "conformant", /unless an editor saved/],
    ["spaces at line ends", STREAM.replaceAll("\n", " \n"), "non-conformant", /unless an editor added/],
    ["its end trimmed", STREAM.trim(), "non-conformant", /unless an editor trimmed/],
  ])("with %s", async ([, text, verdict, message], context) => {
    const report = await judgeFile(scratch(context).write("ticket.txt", text), {});
    expect(report.verdict).toBe(verdict);
    expect(report.results.flatMap(({ findings }) => findings.map((it) => it.message)).join()).toMatch(
      message,
    );
  });
});

test("a file that cannot be judged gets the cause", async (context) => {
  const { folder, path, read, write } = scratch(context);
  await runAgainst([], { out: folder, only: ["v3.auth.wrong-key"] });
  const har = read("exchanges.har");
  const cases = [
    [har.slice(0, -40), /cut short/],
    ['{"log":{"version":"1.2","entries":[]}}', /none of its 0 entries/],
    [har.replace('"version":2,', '"version":3,'), /newer than this suite/],
    [har.replace('"sentAt"', '"sent"'), /damaged \(\/log\/entries\/0\/_vera\/sentAt is missing/],
    [har.replace('Unauthorized"}', 'No"}'), /no longer has its recorded length/],
    [read("report.json"), /neither a HAR nor an answer/],
    ["", /no line begins with "data:"/],
    [Buffer.from(`\uFEFF${STREAM}`, "utf16le"), /Save it as UTF-8/],
    [STREAM + ":".repeat(2 ** 24), /limit of 16 MiB/],
  ];
  for (const [content, message] of cases)
    await expect(judgeFile(write("file", content), {})).rejects.toThrow(message);
  truncateSync(path("file"), 2 ** 30);
  await expect(judgeFile(path("file"), {})).rejects.toThrow(/limit of 512 MiB/);
});

describe.runIf(hasShared)("streams recorded from the AI SDK", () => {
  const NO_JOURNAL = { warn: ["references.paper-fields"] };
  const ERROR = { warn: ["http.no-server-error"] };
  test.for(
    Object.entries({
      "plain-answer": {},
      stop: {},
      "sources-suggestions": NO_JOURNAL,
      "suggestions-after-finish": NO_JOURNAL,
      "keep-alive": {},
      // These three have a calculator's sourceId, but no sources.
      "text-id-reused": { fail: ["payloads.source-id"] },
      medcalc: { fail: ["payloads.source-id"] },
      "retrieve-unfiltered": { fail: ["tools.unreported", "payloads.source-id"] },
      "patient-handout": { warn: ["payloads.references"] },
      "error-thrown": { fail: ["stream.done-last"] },
      "error-part": ERROR,
      "error-before-output": ERROR,
      "error-thrown-wrapped": ERROR,
      abort: ERROR,
      "doc-example": { warn: ["stream.text-blocks", "references.paper-fields"] },
    }),
  )("%s", async ([name, { fail = [], warn = [] }]) => {
    const report = await judgeFile(`${SHARED}/streams/${name}.sse`, {});
    const found = (status) => idsWith(report, status).map((id) => id.replace("v3.", ""));
    expect({ fail: found("fail"), warn: found("warn") }).toEqual({ fail, warn });
  });
});
