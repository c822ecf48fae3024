// The events of a v3 turn, as one reader may see them.
import { toDeltas } from "./model.ts";
import { reportedCalls, trimSource } from "./v3-trim.ts";

function textEvents(text) {
  if (text === "") return [];
  const id = "text-1";
  const deltas = toDeltas(text).map((delta) => ({ type: "text-delta", id, delta }));
  return [{ type: "text-start", id }, ...deltas, { type: "text-end", id }];
}

function toolEvents(bug, { tool, output }, calls) {
  const toolCallId = `${tool}-1`;
  const called = { type: "tool-input-available", toolCallId, toolName: tool };
  if (tool === "patientHandout" || tool === "priorAuth") {
    const delivered = { ...called, input: output };
    if (!bug("raw-tool-input-deltas-forwarded")) return [delivered];
    const raw = JSON.stringify(calls.find((call) => call.tool === tool).result);
    const piece = (inputTextDelta) => ({ type: "tool-input-delta", toolCallId, inputTextDelta });
    return [{ ...called, type: "tool-input-start" }, ...toDeltas(raw).map(piece), delivered];
  }
  const pair = [
    { ...called, input: {} },
    { type: "tool-output-available", toolCallId, output },
  ];
  return bug("tool-output-before-input") ? pair.reverse() : pair;
}

export function v3Events(view, turn) {
  const { bug } = view;
  const { result } = turn;
  const start = { type: "start", messageId: turn.messageId };
  const finish = { type: "finish" };
  if (result.refused) {
    const stop = { type: "tool-input-available", toolCallId: "stop-1", toolName: "stop", input: {} };
    const apology = bug("text-follows-stop") ? "I am sorry, but I cannot help with that." : "";
    return [start, stop, ...textEvents(apology), finish];
  }
  const sources = result.sources.map((source) => trimSource(view, source));
  const events = [
    start,
    ...reportedCalls(view, result.calls).flatMap((call) => toolEvents(bug, call, result.calls)),
    { type: "data-sources", id: "sources-1", data: { sources } },
    ...textEvents(result.text),
  ];
  if (!turn.suggest && !bug("stream-always-suggests")) return [...events, finish];
  const suggestions = { type: "data-suggestions", id: "suggestions-1", data: result.suggestions };
  return [...events, ...(bug("suggestions-after-done") ? [finish, suggestions] : [suggestions, finish])];
}
