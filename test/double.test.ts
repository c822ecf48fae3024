// The mock as a partner's tests use it.

import { readFileSync } from "node:fs";
import { describe, expect, onTestFinished, test } from "vitest";
import { parse, stringify } from "yaml";
import { Doubles } from "../commands/double/doubles.ts";
import { setupOf, startMock } from "../commands/mock.ts";
import { runConformance } from "../commands/run.ts";
import { cli } from "./helpers/cli.ts";
import { addStub, HANDOUT, requestsAt, SCORE, said, start } from "./helpers/double.ts";
import { eventually } from "./helpers/eventually.ts";
import {
  ALL_TOOLS,
  clientOf,
  framesOf,
  jsonOf,
  outcomeOf,
  threadOf,
  typesOf,
} from "./helpers/mock-client.ts";
import { messagesWith, resultOf } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { post } from "./helpers/traffic.ts";

describe("a stub", () => {
  test("serves both lanes and a follow-up, and the newest that matches wins", async () => {
    const { stub, v3, v2 } = await start();
    stub({ reply: { answer: "Older." } });
    stub({ when: { question: "Her\u00a0CURB\n" }, reply: SCORE });
    const asked = { question: "Her CURB-65?", tools: ["medcalc"] };
    const first = await v3(asked);
    expect(await framesOf(first)).toContainEqual(
      expect.objectContaining({ output: SCORE.tool_outputs[0].output }),
    );
    const thread_id = threadOf(first);
    expect(await jsonOf(v3({ ...asked, thread_id, stream: false }))).toMatchObject({ ...SCORE, thread_id });
    expect([await said(v3()), await said(v2({ question: "Her CURB" }))]).toEqual(["Older.", "Older."]);
  });

  test("shows no tool that the request did not enable", async () => {
    const { stub, v3, requests } = await start();
    stub({ reply: SCORE });
    stub({ reply: HANDOUT });
    expect(await jsonOf(v3({ stream: false }))).toMatchObject({
      answer: SCORE.answer,
      references: [],
      tool_outputs: [],
    });
    expect(requests()[0].mistakes).toEqual([expect.stringMatching(/lacks patientHandout/)]);
    expect(await jsonOf(v3({ stream: false, tools: ["patientHandout"] }))).toMatchObject({
      answer: "",
      ...HANDOUT,
    });
  });

  test("keeps its thread locked, and can be resumed", async () => {
    const { stub, v3, resumeV3 } = await start({ firstTextMs: 600_000, answerMs: 600_000 });
    stub({ reply: { answer: "Slow." } });
    const thread_id = threadOf(await v3());
    expect([await outcomeOf(v3({ thread_id })), (await resumeV3(thread_id)).status]).toEqual([
      "409 answer_in_progress",
      200,
    ]);
  });

  test("is used so many times, and not by a request that is turned away", async () => {
    const { stub, v3 } = await start();
    stub({ reply: { error: "internal_error" }, times: 2 });
    const statuses = [];
    for (const args of [[{}, "wrong"], [{ question: "" }], [], [], []])
      statuses.push((await v3(...args)).status);
    expect(statuses).toEqual([401, 400, 500, 500, 200]);
  });

  test.for([
    ["v3", "rate_limited", "429 rate_limited"],
    ["v3", "unauthorized", "401"],
    ["v3", "VALIDATION_ERROR", "400 VALIDATION_ERROR"],
    ["v3", "conversation_too_long", "413 conversation_too_long"],
    ["v3", "content_policy_stop", "422 content_policy_stop"],
    ["v2", "question_too_long", "413 question_too_long"],
    ["v2", "stream_failure", "500 stream_failure"],
  ])("gives %s's error %s", async ([api, error, outcome]) => {
    const mock = await start();
    mock.stub({ reply: { error } });
    expect(await outcomeOf(mock[api]({ stream: false }))).toBe(outcome);
  });

  test("with a scenario drops the stubbed answer once, and a reconnect gives it whole", async () => {
    const { stub, v3, resumeV3 } = await start();
    stub({ reply: { answer: "The whole of a stubbed answer." } });
    stub({ reply: { scenario: "dropped-stream" }, times: 1 });
    const dropped = await v3();
    await expect(dropped.text()).rejects.toThrow();
    expect(await said(resumeV3(threadOf(dropped)))).toBe("The whole of a stubbed answer.");
    expect(await typesOf(v3())).toContain("[DONE]");
  });

  test.for([
    [
      { reply: { anser: "x" }, tims: 1 },
      [/^\/tims is an unknown field. Did you mean "times"/, /^\/reply\/anser.*"answer"/, /has no text/],
    ],
    [
      {
        reply: {
          answer: 'See <figure index="7"/>.',
          references: [
            { sourceId: 1, kind: "paper", year: 2020 },
            { sourceId: 2, kind: "drug", title: "A", doi: "10.1/a" },
          ],
        },
      },
      [
        /references\/0\/year is a number.*quotes/,
        /references\/1\/doi.*must not be on a drug/,
        /"7", which points to no reference/,
      ],
    ],
    [
      {
        reply: {
          answer: "Here.",
          tool_outputs: [{ tool: "priorAuth", output: { title: "T", content: "C", mrn: 1 } }],
        },
      },
      [/tool_outputs\/0\/output\/mrn is an unknown/, /must be empty when there is a handout/],
    ],
    [{ when: { api: "v2" }, reply: { error: "thread_not_found" } }, [/^\/reply\/error .*must be one of/]],
    [{ reply: { answer: "A.", error: "internal_error" } }, [/must stand alone/]],
    [{ reply: { scenario: "droped-stream" } }, [/Did you mean "dropped-stream"/]],
    [{ reply: { answer: "A.", vendor_metadata: { references: [7] } } }, [/references\/0 is a number/]],
    ['{"reply":', [/not JSON/]],
    [[], [/^the stub is an array/]],
  ])("that Vera could not send is refused with every reason: %j", async ([stub, reasons]) => {
    const { url } = await start();
    const response = await addStub(url, stub);
    expect([response.status, await response.json()]).toEqual([
      400,
      { mistakes: reasons.map((it) => expect.stringMatching(it)) },
    ]);
  });

  test("in a file has each mistake told with its line", async (context) => {
    const stubs = scratch(context).write(
      "stubs.yaml",
      "# Ours\n- reply:\n    answer: A.\n  times: once\n- reply:\n    answer: B.\n    references:\n      - sourceId: 1\n        kind: papr\n",
    );
    const { status, stderr } = await cli(["mock", "--port", "0", "--stubs", stubs]);
    expect(status).toBe(2);
    expect(stderr).toMatch(
      /2 mistakes.\n {2}line 4: \/times .*\n {2}line 9: \/reply\/references\/0\/kind .*"paper"\?\n$/,
    );
  });

  test.for([
    ["", /it is empty/],
    ["- version: 2\n", /line 1: this suite reads "version: 1"/],
    ["\nreply: { answer: A. }\n", /line 2 does not begin a list/],
    ["- reply:\n\tanswer: A.\n", /line 2 is not YAML/],
  ])("file of %j is refused", ([text, message]) =>
    expect(startMock({ stubs: scratch({ onTestFinished }).write("s.yaml", text) })).rejects.toThrow(message),
  );
});

describe("control for each test", () => {
  test("requests come with their mistakes, and a reset forgets all but the file's stubs", async () => {
    const { url, v3, stub } = await start({ stubs: "test/released/v1/stubs.yaml" });
    await v3({ threadId: "1" });
    await v3();
    const thread_id = threadOf(await v3());
    stub({ reply: { error: "rate_limited" } });
    expect((await requestsAt(url))[0]).toEqual({
      method: "POST",
      path: "/api/chat/v3",
      status: 400,
      body: { question: "What is known?", threadId: "1" },
      mistakes: [expect.stringMatching(/"thread_id"/)],
    });
    expect((await fetch(`${url}/__mock/reset`, { method: "POST" })).status).toBe(204);
    expect(await requestsAt(url)).toEqual([]);
    expect([(await v3({ thread_id })).status, (await v3()).status, (await v3()).status]).toEqual([
      404, 500, 200,
    ]);
  });

  test("Prefer holds for one request", async () => {
    const { url } = await start();
    const outcomes = [];
    for (const prefer of [
      "code=500",
      'wait=5, code="429"',
      "scenario=always-502",
      "code=418",
      "scenario=nope",
      "code=200",
    ])
      outcomes.push(await outcomeOf(post(url, "v3", { question: "Why?" }, { prefer })));
    expect(outcomes).toEqual([
      "500 internal_error",
      "429 rate_limited",
      "502",
      "400 mock_error",
      "400 mock_error",
      "200",
    ]);
  });

  test("a hang sends nothing", async () => {
    const { url, requests } = await start({ scenario: "hang" });
    post(url, "v3", { question: "Why?" }).catch(() => {});
    await eventually(() => expect(requests()).toMatchObject([{ status: null }]));
  });

  test("each name has its own stubs, requests and threads", async () => {
    const { url } = await start();
    const [a, b] = [`${url}/s/a`, `${url}/s/b`];
    expect((await addStub(a, { reply: { answer: "Only a." } })).status).toBe(201);
    const first = await clientOf(a).v3();
    expect(await said(first)).toBe("Only a.");
    expect(await outcomeOf(clientOf(b).v3({ thread_id: threadOf(first) }))).toBe("404 thread_not_found");
    expect([await requestsAt(url), await requestsAt(a)]).toMatchObject([[], [{ path: "/api/chat/v3" }]]);
  });

  test.for([
    ["many names", 1000, ""],
    ["large bodies", 70, "x".repeat(2 ** 20)],
  ])("with %s, the name longest unused is forgotten, and one in use is not", async ([, count, rawBody]) => {
    const doubles = new Doubles(setupOf({}));
    let written = "";
    const outlet = { open() {}, write: (bytes) => (written = String(bytes)), async end() {} };
    const get = (path, rawBody = "") => doubles.handle({ method: "GET", path, headers: {}, rawBody }, outlet);
    const remembered = (name) =>
      get(`/s/${name}/__mock/requests`).then(() => JSON.parse(written).requests.length);
    for (const name of ["idle", "busy"]) await get(`/s/${name}/`);
    for (let at = 0; at < count; at++) await Promise.all([get(`/s/${at}/`, rawBody), remembered("busy")]);
    expect([await remembered("busy"), await remembered("idle")]).toEqual([1, 0]);
  });

  /** Named mocks without sockets. `call` returns the status and the body. */
  function named() {
    const doubles = new Doubles(setupOf({ answerMs: 0 }));
    const call = async (path, body) => {
      let written = "";
      const outlet = {
        open: ({ status }) => (written = `${status} `),
        write: (bytes) => (written += bytes),
        async end() {},
        closed: Promise.resolve(),
      };
      await doubles.handle(
        {
          method: "POST",
          path,
          headers: { "x-api-key": "mock-key-main" },
          rawBody: JSON.stringify(body) ?? "",
        },
        outlet,
      );
      return written;
    };
    return {
      call,
      doubles,
      stub: (name) => call(`/s/${name}/__mock/stubs`, { reply: { answer: "Stubbed." } }),
      ask: (name, question = "Why?") => call(`/s/${name}/api/chat/v3`, { question, stream: false }),
    };
  }

  test("a stub outlasts any number of other names' requests and resets", async () => {
    const { call, stub, ask } = named();
    await stub("idle");
    for (let at = 0; at < 9000; at++) await call(`/s/${at % 16}/__mock/reset`);
    for (let at = 0; at < 300; at++) await ask(at % 16, "x".repeat(99_000));
    expect(await ask("idle")).toContain("Stubbed.");
  });

  test("a name whose stubs were forgotten says so, until it is given another", async () => {
    const { call, stub, ask } = named();
    await stub("idle");
    for (let at = 0; at < 1000; at++) await call(`/s/${at}/__mock/reset`);
    expect(await ask("idle")).toMatch(/^410 .*mock_error.*forgotten/);
    await stub("idle");
    expect(await ask("idle")).toContain("Stubbed.");
  });

  test("long questions push out the oldest requests and threads", async () => {
    const { call, doubles } = named();
    const ask = (thread_id) =>
      call("/api/chat/v3", { question: "x".repeat(99_000), stream: false, thread_id });
    const threads = [];
    while (threads.length < 200) threads.push(JSON.parse((await ask()).slice(4)).thread_id);
    expect(doubles.main.endpoint.calls.length).toBeLessThan(100);
    expect([await ask(threads[0]), await ask(threads[100])].map((it) => it.slice(0, 3))).toEqual([
      "404",
      "200",
    ]);
  });

  test("a stub matches by tools and by a regular expression", async () => {
    const { stub, v3, v2 } = await start();
    stub({ reply: { answer: "Any." } });
    stub({ when: { matches: "^\\d+ mg" }, reply: { answer: "A dose." } });
    stub({ when: { tools: ["drug", "medcalc"] }, reply: { answer: "Both." } });
    const asked = [
      v3({ tools: ["drug"] }),
      v3({ tools: ALL_TOOLS }),
      v2({ question: "12 mg?" }),
      v3({ question: "Is 12 mg?" }),
    ];
    expect(await Promise.all(asked.map(said))).toEqual(["Any.", "Both.", "A dose.", "Any."]);
    for (const [wrong, words] of [
      [{ when: { matches: "(" } }, /\/when\/matches cannot be used/],
      [{ when: { tools: ["drugs"] } }, /Did you mean "drug"/],
      [{ when: { api: "v2", tools: ["drug"] } }, /v2 has no tools/],
      [{ delayMs: -1 }, /\/delayMs/],
    ])
      expect(() => stub({ reply: { answer: "No." }, ...wrong })).toThrow(words);
  });

  test.for([{ answer: "Late." }, { error: "internal_error" }, { scenario: "crlf" }])(
    "a stub's delay holds back the first byte of %j",
    (reply) => {
      const { main } = new Doubles(setupOf({ answerMs: 0 }));
      expect(main.stub({ reply, delayMs: 700 }, 1)).toEqual([]);
      const delay = (key) =>
        main.endpoint.take({
          method: "POST",
          path: "/api/chat/v3",
          headers: { "x-api-key": key },
          rawBody: '{"question":"Why?"}',
        }).wire.pieces[0].delayMs;
      expect([delay("mock-key-main"), delay("wrong")]).toEqual([700, reply.scenario ? 700 : 0]);
    },
  );

  test("scenarios combine in either order, and two that conflict are refused", async () => {
    const { v3 } = await start({ scenario: ["split-frames", "crlf", "heartbeats"] });
    expect(await (await v3()).text()).toMatch(/^:\r\n\r\n: keep-alive\r\n[^\uFFFD]*\[DONE]\r\n\r\n$/);
    const { status, stderr } = await cli([
      "mock",
      "--port",
      "0",
      "--scenario",
      "always-400",
      "--scenario",
      "always-502",
    ]);
    expect([status, stderr]).toEqual([2, expect.stringMatching(/always-400 and always-502 conflict/)]);
  });

  test("an unknown option is an error", () =>
    expect(startMock({ scenarios: "crlf" })).rejects.toThrow(
      /no option "scenarios". Did you mean "scenario"/,
    ));
});

describe("under a newer spec", () => {
  function newer(context) {
    const spec = parse(readFileSync("spec/openapi.yaml", "utf8"));
    const { schemas } = spec.components;
    schemas.AgentToolId.enum.push("slideDeck");
    schemas.AgentToolOutput.properties.tool.enum.push("slideDeck");
    schemas.AgentToolPayloadSlideDeck = {
      type: "object",
      required: ["title"],
      properties: { title: { type: "string" } },
    };
    schemas.AgentChatRequest.properties.depth = { type: "string", enum: ["brief", "thorough"] };
    schemas.AgentReference.properties.rank = { type: "integer" };
    schemas.AgentReference.required.push("rank");
    return scratch(context).write("newer.yaml", stringify(spec));
  }

  test("the mock takes its fields, and serves its tool from the schema or a stub", async (context) => {
    const { v3, stub } = await start({ spec: newer(context) });
    const asked = { question: "Make a slideDeck.", tools: ["slideDeck"], depth: "brief", stream: false };
    expect((await jsonOf(v3(asked))).tool_outputs).toMatchObject([{ tool: "slideDeck" }]);
    expect((await v3({ depth: "deep" })).status).toBe(400);
    const tool_outputs = [{ tool: "slideDeck", output: { title: "Gout" } }];
    stub({ reply: { answer: "Here.", tool_outputs } });
    expect(await jsonOf(v3(asked))).toMatchObject({ tool_outputs });
    expect(() => stub({ reply: SCORE })).toThrow(/rank is missing/);
  });

  test("a run on the mock passes", async (context) => {
    const report = await runConformance({
      mock: true,
      spec: newer(context),
      apis: ["v3"],
      seed: 1,
      only: ["v3.body", "v3.tools", "v3.references.schema", "v3.payloads.schema"],
      concurrency: 16,
    });
    expect(messagesWith(report, "fail")).toEqual([]);
    expect(resultOf(report, "v3.tools.delivers.slideDeck").status).toBe("pass");
  });
});
