// A client for Vera's v3 API on the AI SDK (npm install ai zod). Try it: vera-conform client -- npx tsx client.ts
// The SDK reads the stream. This adds what it leaves to you: a stream that stops early, reconnecting, and errors.
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import {
  getToolName,
  isToolUIPart,
  parseJsonEventStream,
  readUIMessageStream,
  type UIMessage,
  type UIMessageChunk,
  uiMessageChunkSchema,
} from "ai";

type Task = { lane: string; questions: string[]; tools?: string[]; country?: string };
type Source = { sourceId: number; title?: string };
type Answer = { answer: string; references: Source[]; tool_outputs?: { tool: string; output: unknown }[] };
type Message = UIMessage<unknown, { sources: { sources: Source[] } }>;
type Result = { outcome: string; status?: number; code?: string; [more: string]: unknown };

function send(path: string, body?: object): Promise<Response> {
  return fetch(`${process.env.VERA_BASE_URL}/api/chat/v3${path}`, {
    method: body ? "POST" : "GET",
    headers: { "x-api-key": process.env.VERA_API_KEY ?? "", "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "error", // A redirect would take the key along.
    signal: AbortSignal.timeout(300_000),
  });
}

/** A tag names a sourceId, which is no position in the references. */
function delivered({ answer, references, tool_outputs }: Answer): Result {
  const citations = [...answer.matchAll(/<(?:cite|figure|calculator) index="((\d+)[^"]*)"/g)].map(
    ([, index, id]) => ({ index, title: references.find(({ sourceId }) => sourceId === Number(id))?.title }),
  );
  return { outcome: "answer", text: answer, toolOutputs: tool_outputs, citations };
}

async function readStream(body: ReadableStream<Uint8Array>): Promise<Result> {
  // The SDK hands over a message however its stream ended, so watch for the ending.
  let ending = "incomplete" as "incomplete" | "finished" | "error";
  const stream = parseJsonEventStream({ stream: body, schema: uiMessageChunkSchema }).pipeThrough(
    new TransformStream<{ success: boolean; value?: UIMessageChunk }, UIMessageChunk>({
      transform({ value: chunk }, next) {
        // DefaultChatTransport would throw on a frame of a type that it does not know.
        if (!chunk) return;
        if (chunk.type === "error" || chunk.type === "abort") ending = "error";
        if (chunk.type === "finish" && ending !== "error")
          ending = chunk.finishReason === "error" ? "error" : "finished";
        next.enqueue(chunk);
      },
    }),
  );
  let parts: Message["parts"] = [];
  for await (const message of readUIMessageStream<Message>({ stream })) parts = message.parts;
  if (ending !== "finished") return { outcome: ending };

  const calls = parts.filter(isToolUIPart).map((call) => {
    const tool = getToolName(call);
    // A calculator's payload is its output. A handout's or a letter's is its input.
    return { tool, output: tool === "medcalc" ? call.output : call.input };
  });
  if (calls.some(({ tool }) => tool === "stop")) return { outcome: "refusal" };
  return delivered({
    answer: parts.map((part) => (part.type === "text" ? part.text : "")).join(""),
    references: parts.flatMap((part) => (part.type === "data-sources" ? part.data.sources : [])),
    tool_outputs: calls,
  });
}

async function readAnswer(response: Response, stream: boolean): Promise<Result> {
  if (!stream || !response.body)
    return response.json().then(
      (body) => delivered(body as Answer),
      () => ({ outcome: "incomplete" }),
    );
  const result = await readStream(response.body);
  if (result.outcome !== "incomplete") return result;
  // Posting again would pay for a second answer. The reconnected stream is read from its start.
  const again = await send(`/threads/${response.headers.get("x-thread-id")}/stream`);
  return again.status === 200 && again.body ? readStream(again.body) : result;
}

/** Errors come as plain text, HTML, flat JSON and nested JSON. */
async function readError(response: Response): Promise<Result> {
  const body = (await response.json().catch(() => ({}))) as { error?: { code?: string }; code?: string };
  const code = body.error?.code ?? body.code;
  return { outcome: code === "content_policy_stop" ? "refusal" : "error", status: response.status, code };
}

class Conversation {
  thread: string | undefined;

  async ask({ lane, tools, country }: Task, question: string): Promise<Result> {
    const stream = lane === "streamed";
    for (let attempt = 1; ; attempt++) {
      // Tools and country hold for one request only, so they go with every follow-up.
      const response = await send("", { question, stream, thread_id: this.thread, tools, country });
      if (response.ok) {
        this.thread = response.headers.get("x-thread-id") ?? undefined;
        return readAnswer(response, stream);
      }
      const error = await readError(response);
      if (attempt === 6) return error;
      if (error.status === 429) await sleep(1000 * (Number(response.headers.get("retry-after")) || 1));
      else if (error.code === "answer_in_progress") await sleep(500 * 2 ** attempt);
      else if (error.code === "conversation_too_long") this.thread = undefined;
      else return error;
    }
  }
}

/** The adapter for vera-conform: one task in, one reply out. */
async function reply(task: Task & { type: string }): Promise<object> {
  // Remove `example` once this calls your own client. Until then, its report counts for nothing on a checklist.
  if (task.type === "describe")
    return { apis: ["v3"], lanes: ["streamed", "json"], citations: true, example: true };
  const conversation = new Conversation();
  const results: Result[] = [];
  for (const question of task.questions) results.push(await conversation.ask(task, question));
  return { results };
}

readText(process.stdin).then(async (task) => console.log(JSON.stringify(await reply(JSON.parse(task)))));
