// The events of a v2 answer.
import { randomUUID } from "node:crypto";
import { toDeltas } from "./model.ts";

export function v2Events(bug, { threadId, messageId, runId, stop, text, evidence }) {
  const opening = [
    { type: "thread-info", threadId, messageId },
    { type: "workflow-run-id", workflowRunId: runId },
  ];
  if (bug("v2-run-id-comes-first")) opening.reverse();
  const referencesCount = evidence.references.length;
  const finish = { type: "finish", status: "complete", messageId, saved: true, referencesCount };
  if (stop) {
    const unfinished = stop.code === "question_too_long" && bug("v2-no-finish-after-too-long");
    return [...opening, { type: "data-stop", data: stop }, ...(unfinished ? [] : [finish])];
  }
  const id = randomUUID();
  const linkMap = (isFinal) => ({ type: "data-doi-reference-map", data: { ...evidence.linkMap, isFinal } });
  const levels = { type: "data-evidence-levels", data: evidence.levels };
  return [
    ...opening,
    { type: "data-references", data: evidence.references },
    linkMap(false),
    { type: "text-start", id },
    ...toDeltas(text).map((delta, index) => ({ type: "text-delta", id, delta, sequence: index + 1 })),
    { type: "text-end", id },
    linkMap(!bug("v2-link-map-never-final")),
    ...(bug("v2-levels-after-finish") ? [finish, levels] : [levels, finish]),
  ];
}
