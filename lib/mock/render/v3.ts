import type { Lane } from "../../model/api/terms.ts";
import type { Call } from "../call.ts";
import type { MockAnswer, MockToolCall } from "../content/answer.ts";
import { errorReply } from "./errors.ts";
import { DONE_FRAME, deltasOf, jsonReply, type MockFrame, type MockReply, streamReply } from "./reply.ts";

export function renderV3(answer: MockAnswer, lane: Lane, call: Call): MockReply {
  const headers = { "x-thread-id": answer.threadId, "x-vera-request-id": `req_${call.id}` };
  if (lane === "streamed")
    return streamReply(framesOf(answer), {
      "content-type": "text/event-stream",
      "x-vercel-ai-ui-message-stream": "v1",
      ...headers,
    });
  if (answer.refusal) return errorReply(answer.refusal, call);
  const json = {
    thread_id: answer.threadId,
    message_id: answer.messageId,
    answer: answer.text,
    references: answer.references,
    tool_outputs: answer.toolCalls.map(({ tool, payload }) => ({ tool, output: payload })),
    suggestions: answer.suggestions,
  };
  return jsonReply(200, json, headers);
}

function framesOf(answer: MockAnswer): MockFrame[] {
  const { messageId, refusal, toolCalls, references, text, suggestions } = answer;
  const stop: MockToolCall = { id: "call-stop", tool: "stop", payload: {}, carrier: "input" };
  return [
    { type: "start", messageId },
    { type: "start-step" },
    ...(refusal ? [...toolCalls, stop] : toolCalls).flatMap(toolFrames),
    ...(references.length > 0
      ? [{ type: "data-sources", id: "sources", data: { sources: references } }]
      : []),
    ...textFrames(answer),
    { type: "finish-step" },
    ...(suggestions ? [{ type: "data-suggestions", data: suggestions }] : []),
    { type: "finish", finishReason: text ? "stop" : "tool-calls" },
    DONE_FRAME,
  ];
}

function toolFrames({ id: toolCallId, tool: toolName, payload, carrier }: MockToolCall): MockFrame[] {
  if (carrier === "input") return [{ type: "tool-input-available", toolCallId, toolName, input: payload }];
  return [
    { type: "tool-input-available", toolCallId, toolName, input: {} },
    { type: "tool-output-available", toolCallId, output: payload },
  ];
}

function textFrames(answer: MockAnswer): MockFrame[] {
  if (answer.text === "") return [];
  const id = "answer";
  return [
    { type: "text-start", id },
    ...deltasOf(answer).map((delta) => ({ type: "text-delta", id, delta })),
    { type: "text-end", id },
  ];
}
