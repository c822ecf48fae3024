import { dig, type JsonObject } from "../../basics/json.ts";
import type { Lane } from "../../model/api/terms.ts";
import type { Call } from "../call.ts";
import type { MockAnswer } from "../content/answer.ts";
import { errorMessage, errorReply } from "./errors.ts";
import { deltasOf, jsonReply, type MockFrame, type MockReply, streamReply } from "./reply.ts";

export function renderV2(answer: MockAnswer, lane: Lane, call: Call): MockReply {
  if (lane === "streamed")
    return streamReply(framesOf(answer), {
      "content-type": "text/event-stream; charset=utf-8",
      "x-thread-id": answer.threadId,
      "x-message-id": answer.messageId,
      "x-workflow-run-id": answer.runId,
    });
  if (answer.refusal) return errorReply(answer.refusal, call);
  return jsonReply(200, {
    answer: answer.text,
    metadata: dig(call.body, "metadata"),
    vendor_metadata: {
      type: "vendor_metadata",
      workflow_run_id: answer.runId,
      thread_id: answer.threadId,
      message_id: answer.messageId,
      references: answer.references,
      progress: { steps: [{ name: "search", status: "complete" }] },
      doi_reference_map: doiMap(answer),
      evidence_levels: answer.evidenceLevels,
      usage: answer.usage,
    },
  });
}

function framesOf(answer: MockAnswer): MockFrame[] {
  const { threadId, messageId, refusal, references } = answer;
  return [
    { type: "thread-info", threadId, messageId },
    { type: "workflow-run-id", workflowRunId: answer.runId },
    ...(refusal
      ? [{ type: "data-stop", data: { code: refusal, message: errorMessage(refusal) } }]
      : contentFrames(answer)),
    { type: "finish", status: "complete", messageId, saved: true, referencesCount: references.length },
  ];
}

function contentFrames(answer: MockAnswer): MockFrame[] {
  const id = answer.messageId;
  return [
    { type: "data-references", data: answer.references },
    { type: "text-start", id },
    ...deltasOf(answer).map((delta, index) => ({ type: "text-delta", id, delta, sequence: index + 1 })),
    { type: "text-end", id },
    ...(answer.evidenceLevels ? [{ type: "data-evidence-levels", data: answer.evidenceLevels }] : []),
    { type: "data-doi-reference-map", data: doiMap(answer) },
  ];
}

function doiMap({ referenceMap = {} }: MockAnswer): JsonObject {
  return { referenceMap, totalReferences: Object.keys(referenceMap).length, isFinal: true };
}
