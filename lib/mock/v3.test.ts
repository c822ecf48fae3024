import { describe, expect, test } from "vitest";
import { eventually } from "../../test/helpers/eventually.ts";
import {
  ALL_TOOLS,
  framesOf,
  jsonOf,
  outcomeOf,
  start,
  textOf,
  threadOf,
  typesOf,
  UNKNOWN_ID,
} from "../../test/helpers/mock-client.ts";
import { MOCK_REFUSED_QUESTION } from "./content/compose.ts";
import { when } from "./edits/when.ts";
import { editPieces } from "./edits/wire.ts";
import { MOCK_KEYS } from "./route/accounts.ts";

const HOUR = 3_600_000;

describe("validation", () => {
  test.each([
    "",
    "{",
    "[]",
    '{"question":"q","__proto__":{}}',
    { question: undefined },
    { question: "" },
    { constructor: {} },
    { thread_id: "7" },
    { tools: "drug" },
    { tools: ["drug", "retrieve"] },
    { country: "US" },
    { stream: null },
    { suggestions: "true" },
  ])("rejects %j", async (body) => {
    const { v3 } = await start();
    expect(await outcomeOf(v3(body))).toBe("400 VALIDATION_ERROR");
  });

  test.each([{ question: "?" }, { tools: [] }, { tools: ["drug", "drug"] }, { country: "iT" }])(
    "passes %j on to the route",
    async (body) => {
      const { v3 } = await start();
      expect(await outcomeOf(v3({ ...body, thread_id: UNKNOWN_ID }))).toBe("404 thread_not_found");
    },
  );

  test("a question may have 100,000 characters", async () => {
    const { v3 } = await start();
    expect(await outcomeOf(v3({ question: "🩺".repeat(100_000) }))).toBe("200");
    expect(await outcomeOf(v3({ question: "a".repeat(100_001) }))).toBe("413 question_too_long");
  });
});

describe("answers", () => {
  test("both lanes give the same content, and every tag resolves", async () => {
    const { v3 } = await start();
    const body = { question: "Which dose, and which score?", tools: ALL_TOOLS, suggestions: true };
    const json = await jsonOf(v3({ ...body, stream: false }));
    const frames = await framesOf(v3(body));
    const frame = (type) => frames.find((found) => found.type === type);

    expect(textOf(frames)).toBe(json.answer);
    expect(json.answer).toContain("not medical advice");
    expect(frame("data-sources").data.sources).toEqual(json.references);
    expect(frame("data-suggestions").data).toEqual(json.suggestions);
    expect(json.tool_outputs).toEqual([{ tool: "medcalc", output: frame("tool-output-available").output }]);
    const cited = [...json.answer.matchAll(/<(?:cite|figure|calculator) index="(\d+)/g)].map(([, id]) => +id);
    expect(cited.sort()).toEqual(json.references.map((reference) => reference.sourceId).sort());
  });

  test("a tool needs to be both enabled and invited", async () => {
    const { v3, calls } = await start();
    const question = "A dose, a score, a handout and a letter";
    await v3({ question });
    await v3({ tools: ALL_TOOLS });
    await v3({ question, tools: ALL_TOOLS });
    expect(calls.map((call) => call.answer.tools)).toEqual([[], [], ALL_TOOLS]);
    expect(calls.map((call) => call.answer.text === "")).toEqual([false, false, true]);
  });

  test("a refusal is a 422, or a stop call with no text", async () => {
    const { v3 } = await start();
    const question = MOCK_REFUSED_QUESTION;
    expect(await outcomeOf(v3({ question, stream: false }))).toBe("422 content_policy_stop");
    const frames = await framesOf(v3({ question, suggestions: true }));
    expect(frames.map((frame) => frame.toolName ?? frame.type).join(" ")).toBe(
      "start start-step stop finish-step finish [DONE]",
    );
  });
});

describe("threads", () => {
  test("a thread takes eight turns, each as soon as the last has ended, from its own partner", async () => {
    const { v3 } = await start({ answerMs: 10 });
    const { thread_id } = await jsonOf(v3({ stream: false }));
    expect(await outcomeOf(v3({ thread_id }, MOCK_KEYS.otherPartner))).toBe("404 thread_not_found");
    for (let turn = 2; turn <= 8; turn++) {
      const response = await v3({ thread_id });
      expect(threadOf(response)).toBe(thread_id);
      await response.text();
    }
    expect(await outcomeOf(v3({ thread_id }))).toBe("413 conversation_too_long");
  });

  test("a thread stays busy after its client has gone", async () => {
    const { v3 } = await start({ answerMs: HOUR });
    const response = await v3();
    await response.body.cancel();
    expect(await outcomeOf(v3({ thread_id: threadOf(response) }))).toBe("409 answer_in_progress");
  });

  test("a running answer is replayed to its partner alone", async () => {
    const { v3, resumeV3 } = await start({ answerMs: HOUR });
    const id = threadOf(await v3());
    const { value } = await (await resumeV3(id)).body.getReader().read();
    expect(Buffer.from(value).toString()).toMatch(/^data: \{"type":"start",/);
    expect(await outcomeOf(resumeV3(id, null))).toBe("401");
    expect(await outcomeOf(resumeV3(id, MOCK_KEYS.otherPartner))).toBe("404 thread_not_found");
    expect(await outcomeOf(resumeV3(UNKNOWN_ID))).toBe("404 thread_not_found");
  });

  test("a replay that ends first frees the thread, but only once the connection that asked has gone", async () => {
    const stall = editPieces((pieces) => [...pieces, { bytes: Buffer.alloc(0), delayMs: HOUR }]);
    const { v3, resumeV3 } = await start({ edits: [when({ route: "chat", followUp: false }, stall)] });
    const response = await v3();
    const followUp = () => outcomeOf(v3({ thread_id: threadOf(response) }));
    expect(await typesOf(resumeV3(threadOf(response)))).toContain("finish");
    expect(await followUp()).toBe("409 answer_in_progress");
    await response.body.cancel();
    await eventually(async () => expect(await followUp()).toBe("200"));
  });

  test("a finished answer is not replayed", async () => {
    const { v3, resumeV3 } = await start();
    const response = await v3();
    expect((await typesOf(response)).slice(-2)).toEqual(["finish", "[DONE]"]);
    expect(await outcomeOf(resumeV3(threadOf(response)))).toBe("204");
  });
});
