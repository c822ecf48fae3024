// Testing a route handler with no server, in vitest. Run it: npx vitest handler.test.js
import { Hono } from "hono";
import { streamSSE } from "hono/streaming";
import { describeConformance } from "vera-conformance/vitest";
import { z } from "zod";

const Body = z.strictObject({
  question: z.string().min(1),
  thread_id: z.uuid().optional(),
  tools: z.array(z.enum(["drug", "medcalc", "patientHandout", "priorAuth"])).optional(),
  country: z
    .string()
    .regex(/^(FR|IT)$/i)
    .optional(),
  stream: z.boolean().default(true),
  suggestions: z.boolean().default(false),
});
const threads = new Set();

/** Your own handler goes here. A Next.js route's `POST` can be given as `fetch` too. */
const app = new Hono().post("/api/chat/v3", async (c) => {
  if (c.req.header("x-api-key") !== "test-key") return c.text("Unauthorized", 401);
  const { data } = Body.safeParse(await c.req.json().catch(() => undefined));
  if (!data) return c.json({ error: "Bad Request", message: "Invalid body.", code: "VALIDATION_ERROR" }, 400);
  if (data.thread_id && !threads.has(data.thread_id))
    return c.json({ error: { code: "thread_not_found", message: "No such thread." } }, 404);

  const [threadId, messageId, answer] = [data.thread_id ?? crypto.randomUUID(), crypto.randomUUID(), "Rest."];
  threads.add(threadId);
  c.header("x-thread-id", threadId);
  c.header("x-vera-request-id", crypto.randomUUID());
  if (!data.stream) return c.json({ thread_id: threadId, message_id: messageId, answer, references: [] });

  c.header("x-vercel-ai-ui-message-stream", "v1");
  const frames = [
    { type: "start", messageId },
    { type: "text-start", id: "0" },
    { type: "text-delta", id: "0", delta: answer },
    { type: "text-end", id: "0" },
    { type: "finish" },
  ];
  return streamSSE(c, async (stream) => {
    for (const frame of frames) await stream.writeSSE({ data: JSON.stringify(frame) });
    await stream.writeSSE({ data: "[DONE]" });
  });
});

describeConformance({
  fetch: app.fetch,
  keys: { main: "test-key" },
  apis: ["v3"],
  topics: ["strict-bodies", "sse"],
});
