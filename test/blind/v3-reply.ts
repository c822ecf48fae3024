// Sends a v3 turn as a stream or as one JSON body.
import { randomUUID } from "node:crypto";
import { sendJson } from "./http.ts";
import { frame, streamRun } from "./sse.ts";
import { fail } from "./v3-errors.ts";
import { v3Events } from "./v3-events.ts";
import { reportedCalls, trimSource } from "./v3-trim.ts";

const DONE = "data: [DONE]\n\n";

function headersFor(bug, thread) {
  const cors = bug("cors-enabled") ? { "access-control-allow-origin": "*" } : {};
  return { "x-thread-id": thread.id, "x-vera-request-id": randomUUID(), ...cors };
}

function encode({ bug, lane }, event) {
  if (lane === "reconnect" && bug("reconnect-frames-double-encoded")) return frame(JSON.stringify(event));
  if (event.type === "data-sources" && bug("sources-frame-lacks-blank-line"))
    return frame(event).slice(0, -1);
  if (event.input?.content && bug("document-newlines-unescaped")) return frame(event).replaceAll("\\n", "\n");
  if (event.type === "finish" && bug("suggestions-after-done")) return frame(event) + DONE;
  return frame(event);
}

export function streamTurn(bug, res, thread, turn, lane) {
  const view = { bug, lane, followUp: turn.followUp };
  const headers = { ...headersFor(bug, thread), "x-vercel-ai-ui-message-stream": "v1" };
  if (turn.followUp && bug("follow-up-lacks-protocol-header"))
    delete headers["x-vercel-ai-ui-message-stream"];
  const noDone =
    bug("done-dropped") ||
    bug("suggestions-after-done") ||
    (bug("no-done-after-refusal") && turn.result.refused) ||
    (bug("no-done-on-reconnect") && lane === "reconnect");
  const events = v3Events(view, turn);
  streamRun(res, turn.run, {
    headers,
    encode: (index) => encode(view, events[index]),
    trailer: noDone ? "" : DONE,
  });
}

export async function sendTurn(bug, res, thread, turn) {
  await turn.run.finished;
  const { result } = turn;
  if (result.refused) return fail(bug, res, "content_policy_stop");
  const view = { bug, lane: "json", followUp: turn.followUp };
  const body = {
    thread_id: turn.followUp && bug("follow-up-body-has-wrong-thread") ? turn.messageId : thread.id,
    message_id: turn.messageId,
    answer: result.text,
    references: result.sources.map((source) => trimSource(view, source)),
    tool_outputs: reportedCalls(view, result.calls),
    ...(turn.suggest ? { suggestions: result.suggestions } : {}),
  };
  if (bug("references-renumbered-from-zero")) for (const source of body.references) source.sourceId -= 1;
  if (bug("document-copied-into-answer")) body.answer ||= body.tool_outputs.at(-1).output.content;
  if (bug("document-turn-drops-references") && result.text === "") body.references = [];
  sendJson(res, 200, body, headersFor(bug, thread));
}
