// A correct client for both APIs that does all its own reading, so that a test can break any one part of it.
import { randomUUID } from "node:crypto";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

type Task = { api: "v3" | "v2"; lane: string; questions: string[]; tools?: string[]; country?: string };
type ToolOutput = { tool: string; output: unknown };
type Source = { sourceId: number; title: string };
type Citation = { index: string; title?: string; url?: string };
type Result = {
  outcome: string;
  text?: string;
  toolOutputs?: ToolOutput[];
  citations?: Citation[];
  status?: number;
  code?: string;
};
type Urls = Record<string, string>;
type Body = {
  answer: string;
  references?: Source[];
  tool_outputs?: ToolOutput[];
  vendor_metadata?: { doi_reference_map?: { referenceMap: Urls } };
  error?: { code?: string };
  code?: string;
};

function send(path: string, body?: object): Promise<Response> {
  return fetch(process.env.VERA_BASE_URL + path, {
    method: body ? "POST" : "GET",
    headers: { "x-api-key": process.env.VERA_API_KEY ?? "", "content-type": "application/json" },
    body: JSON.stringify(body),
    redirect: "error", // A redirect would take the key along.
    signal: AbortSignal.timeout(300_000),
  });
}

/** The data of each SSE frame. A network read may hold part of a frame, or several. */
async function* frames({ body }: Response): AsyncGenerator<string> {
  let rest = "";
  let data: string[] = [];
  try {
    for await (const chunk of body?.pipeThrough(new TextDecoderStream("utf-8")) ?? []) {
      const lines = (rest + chunk).split(/\r\n|\n|\r(?!$)/);
      rest = lines.pop() ?? "";
      for (const line of lines) {
        if (line.startsWith("data:")) data.push(line.slice(5).replace(/^ /, ""));
        if (line !== "" || data.length === 0) continue;
        yield data.join("\n");
        data = [];
      }
    }
  } catch {
    // A dropped connection shows as a stream without its ending.
  }
}

/** v3's tags name a sourceId, and v2's markers a key of the DOI map. Neither is a position in the references. */
function resolve(text: string, sources: Source[] = [], urls: Urls = {}): Citation[] {
  const tags = [...text.matchAll(/<(?:cite|figure|calculator) index="((\d+)[^"]*)"/g)].map(
    ([, index = "", id]) => ({
      index,
      title: sources.find(({ sourceId }) => sourceId === Number(id))?.title,
    }),
  );
  return [...tags, ...[...text.matchAll(/\[(\d+)]/g)].map(([, index = ""]) => ({ index, url: urls[index] }))];
}

async function readStream(api: string, response: Response): Promise<Result> {
  const result = { outcome: "answer", text: "", toolOutputs: [] as ToolOutput[], code: undefined };
  const calls = new Map<string, string>();
  const sources: Source[] = [];
  const urls: Urls = {};
  let finished = false;
  for await (const data of frames(response)) {
    if (data === "[DONE]") break;
    const frame = JSON.parse(data);
    if (frame.type === "text-delta") result.text += frame.delta;
    if (frame.type === "tool-input-available") {
      const tool = frame.toolName;
      calls.set(frame.toolCallId, tool);
      if (tool === "stop") result.outcome = "refusal";
      if (tool === "patientHandout" || tool === "priorAuth")
        result.toolOutputs.push({ tool, output: frame.input });
    }
    if (frame.type === "tool-output-available" && calls.get(frame.toolCallId) === "medcalc")
      result.toolOutputs.push({ tool: "medcalc", output: frame.output });
    if (frame.type === "data-stop") Object.assign(result, { outcome: "refusal", code: frame.data.code });
    if (frame.type === "data-sources") sources.push(...frame.data.sources);
    if (frame.type === "data-doi-reference-map") Object.assign(urls, frame.data.referenceMap);
    // The status was 200, but the answer failed on the way.
    if (frame.type === "error" || frame.type === "abort") return { outcome: "error" };
    if (frame.type !== "finish") continue;
    if ([frame.finishReason, frame.status].includes("error")) return { outcome: "error" };
    finished = true;
    if (api === "v2") break;
  }
  if (!finished) return { outcome: "incomplete" };
  return { ...result, citations: resolve(result.text, sources, urls) };
}

async function readAnswer({ api, lane }: Task, response: Response): Promise<Result> {
  if (lane === "json") {
    const body = (await response.json().catch(() => undefined)) as Body | undefined;
    if (!body) return { outcome: "incomplete" };
    const citations = resolve(
      body.answer,
      body.references,
      body.vendor_metadata?.doi_reference_map?.referenceMap,
    );
    return { outcome: "answer", text: body.answer, toolOutputs: body.tool_outputs, citations };
  }
  const result = await readStream(api, response);
  if (result.outcome !== "incomplete") return result;
  // Posting again would pay for a second answer. The reconnected stream is read from its start.
  const id = response.headers.get(api === "v3" ? "x-thread-id" : "x-workflow-run-id");
  const again = await send(api === "v3" ? `/api/chat/v3/threads/${id}/stream` : `/api/chat/v2/stream/${id}`);
  return again.status === 200 ? readStream(api, again) : result;
}

/** Errors come as plain text, HTML, flat JSON and nested JSON. */
async function readError(response: Response): Promise<Result> {
  const body = (await response.json().catch(() => ({}))) as Body;
  const code = body.error?.code ?? body.code;
  return { outcome: code === "content_policy_stop" ? "refusal" : "error", status: response.status, code };
}

class Conversation {
  thread: string | undefined;
  turns: { role: string; content?: string }[] = [];
  id = randomUUID();

  body({ api, lane, tools, country }: Task, question: string): object {
    const stream = lane === "streamed";
    // Tools and country hold for one request only, so they go with every follow-up.
    if (api === "v3") return { question, stream, thread_id: this.thread, tools, country };
    const ids = { source: "example", user_id: "demo", thread_id: this.id, message_id: randomUUID() };
    return {
      question,
      stream,
      context: this.turns,
      metadata: { ...ids, timestamp: new Date().toISOString() },
    };
  }

  async ask(task: Task, question: string): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      const response = await send(`/api/chat/${task.api}`, this.body(task, question));
      if (response.ok) {
        this.thread = response.headers.get("x-thread-id") ?? undefined;
        const result = await readAnswer(task, response);
        if (result.text)
          this.turns.push({ role: "user", content: question }, { role: "assistant", content: result.text });
        return result;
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
  if (task.type === "describe") return { apis: ["v3", "v2"], lanes: ["streamed", "json"], citations: true };
  const conversation = new Conversation();
  const results: Result[] = [];
  for (const question of task.questions) results.push(await conversation.ask(task, question));
  return { results };
}

readText(process.stdin).then(async (task) => console.log(JSON.stringify(await reply(JSON.parse(task)))));
