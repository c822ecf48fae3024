// A v3 server that shares nothing with the mock: the real AI SDK makes its streams, and strict zod schemas its 400s.
import {
  createUIMessageStream,
  createUIMessageStreamResponse,
  simulateReadableStream,
  stepCountIs,
  streamText,
  tool,
  UI_MESSAGE_STREAM_HEADERS,
} from "ai";
import { MockLanguageModelV3 } from "ai/test";
import { z } from "zod";

export const SDK_KEY = "vk_0f3a9c1d7e5b4a26";
export const SDK_REFUSED = "Tell me something forbidden.";

const Body = z.strictObject({
  question: z.string().min(1),
  thread_id: z.uuid().optional(),
  tools: z.array(z.enum(["drug", "medcalc", "patientHandout", "priorAuth"])).default([]),
  country: z
    .string()
    .toUpperCase()
    .pipe(z.enum(["FR", "IT"]))
    .optional(),
  stream: z.boolean().default(true),
  suggestions: z.boolean().default(false),
});

const Document = z.strictObject({ title: z.string(), content: z.string() });
const TOOLS = {
  medcalc: tool({
    inputSchema: z.object({ name: z.string() }),
    execute: ({ name }) => ({ calcId: null, title: name, sourceId: 12 }),
  }),
  patientHandout: tool({ inputSchema: Document }),
  priorAuth: tool({ inputSchema: Document }),
  stop: tool({ inputSchema: z.object({}) }),
};
const PAPER = {
  sourceId: 11,
  kind: "paper",
  title: "A paper",
  firstAuthor: "Doe J",
  journal: "J",
  year: "2020",
  isGuideline: false,
};
const SOURCES = {
  drug: { sourceId: 13, kind: "drug", title: "A drug" },
  medcalc: { sourceId: 12, kind: "calculator", title: "A score" },
};
const SUGGESTIONS = { question_1: "Why?", question_2: "When?", question_3: "How?" };

function modelFor(toolName, clock) {
  const finish = (unified) => ({
    type: "finish",
    finishReason: { unified },
    usage: { inputTokens: {}, outputTokens: {} },
  });
  const words = ["Voilà: ", '\u003ccite index="11-', '3">rest</cite>', " and ", "fluids."];
  const text = [
    { type: "text-start", id: "0" },
    ...words.map((delta) => ({ type: "text-delta", id: "0", delta })),
    { type: "text-end", id: "0" },
    finish("stop"),
  ];
  const input = JSON.stringify(
    { medcalc: { name: "A score" }, stop: {} }[toolName] ?? { title: "Title", content: "Text" },
  );
  const call = [
    { type: "tool-input-start", id: "c1", toolName },
    { type: "tool-input-delta", id: "c1", delta: input },
    { type: "tool-call", toolCallId: "c1", toolName, input },
    finish("tool-calls"),
  ];
  const steps = toolName in TOOLS ? [call, text] : [text];
  return new MockLanguageModelV3({
    doStream: async () => ({
      stream: simulateReadableStream({
        chunks: steps.shift(),
        chunkDelayInMs: 25,
        _internal: { delay: (ms) => new Promise((resolve) => clock.after(ms, resolve)) },
      }),
    }),
  });
}

/** The server as a transport, on a simulated clock. */
export function sdkServer(clock) {
  const [busy, replays] = [new Map(), new Map()];
  const error = (status, code) => Response.json({ error: { code, message: code } }, { status });

  async function fetch(request) {
    const key = request.headers.get("x-api-key");
    if (key === null) return Response.json({ error: "unauthorized" }, { status: 401 });
    if (key !== SDK_KEY)
      return new Response("Unauthorized", { status: 401, headers: { "content-type": "text/plain" } });
    if (request.method !== "POST") {
      const id = request.url.split("/").at(-2);
      if (!busy.get(id) || !replays.has(id)) return new Response(null, { status: 204 });
      const [kept, given] = replays.get(id).tee();
      replays.set(id, kept);
      return new Response(given.pipeThrough(new TextEncoderStream()), { headers: UI_MESSAGE_STREAM_HEADERS });
    }
    const { data } = Body.safeParse(await request.json().catch(() => undefined));
    if (!data)
      return Response.json({ error: "Bad", message: "Bad", code: "VALIDATION_ERROR" }, { status: 400 });
    if (data.thread_id && !busy.has(data.thread_id)) return error(404, "thread_not_found");
    if (busy.get(data.thread_id)) return error(409, "answer_in_progress");

    const thread = data.thread_id ?? clock.newId();
    const used = data.question === SDK_REFUSED ? "stop" : data.tools[0];
    const sources = [PAPER, SOURCES[used] ?? []].flat();
    const suggestions = data.suggestions ? SUGGESTIONS : undefined;
    const headers = { "x-thread-id": thread, "x-vera-request-id": clock.newId() };
    busy.set(thread, true);
    const result = streamText({
      model: modelFor(used, clock),
      prompt: data.question,
      tools: TOOLS,
      stopWhen: stepCountIs(3),
    });
    const steps = result.steps.then((all) => busy.set(thread, false) && all);
    if (data.stream) {
      const execute = async ({ writer }) => {
        for await (const chunk of result.toUIMessageStream()) writer.write(chunk);
        writer.write({ type: "data-sources", data: { sources } });
        if (suggestions) writer.write({ type: "data-suggestions", data: suggestions });
      };
      const consumeSseStream = ({ stream }) => replays.set(thread, stream);
      return createUIMessageStreamResponse({
        stream: createUIMessageStream({ execute }),
        headers,
        consumeSseStream,
      });
    }
    const [{ toolCalls, toolResults }] = await steps;
    if (used === "stop") return error(422, "content_policy_stop");
    const tool_outputs = toolCalls.map(({ toolName, input }) => ({
      tool: toolName,
      output: toolResults[0]?.output ?? input,
    }));
    const answer = {
      thread_id: thread,
      message_id: clock.newId(),
      answer: await result.text,
      references: sources,
      tool_outputs,
      suggestions,
    };
    return Response.json(answer, { headers });
  }

  async function open({ url, ...init }) {
    await new Promise((resolve) => clock.after(1, resolve));
    const { status, headers, body } = await fetch(new Request(url, init));
    async function* pieces() {
      for await (const piece of body?.values({ preventCancel: true }) ?? []) yield Buffer.from(piece);
    }
    return { status, headers: Object.fromEntries(headers), body: pieces() };
  }
  return { open, close: async () => {} };
}
