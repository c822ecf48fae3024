// The v3 routes: entitlements, threads and their locks.
import { randomUUID } from "node:crypto";
import { LIMITS, TOOL_IDS } from "./config.ts";
import { send } from "./http.ts";
import { think } from "./model.ts";
import { startRun } from "./run.ts";
import { frame } from "./sse.ts";
import { fail, failValidation } from "./v3-errors.ts";
import { v3Events } from "./v3-events.ts";
import { sendTurn, streamTurn } from "./v3-reply.ts";
import { validateV3 } from "./v3-validate.ts";

const cite = (claim, sourceId) => `<cite index="${sourceId}-1">${claim}</cite>`;

function historyOf({ bug, threads }, thread) {
  let turns = thread.turns;
  if (bug("history-keeps-last-question-only")) return turns.slice(-1).map((turn) => turn.question);
  if (bug("history-shared-within-partner")) {
    turns = [...threads.values()].filter(({ partner }) => partner === thread.partner).flatMap((t) => t.turns);
  }
  if (bug("streamed-turns-not-saved")) turns = turns.filter((turn) => !turn.stream);
  return turns.filter((turn) => !turn.result.refused).flatMap((turn) => [turn.question, turn.result.text]);
}

function startTurn(app, thread, request) {
  const { bug } = app;
  const { question, country, stream } = request;
  const last = thread.turns.at(-1);
  const tools = bug("tools-stick-to-thread") && last ? [...last.tools, ...request.tools] : request.tools;
  const result = think({ question, history: historyOf(app, thread), tools, country, cite });
  const followUp = last !== undefined;
  const turn = { question, tools, stream, result, followUp };
  Object.assign(turn, { messageId: randomUUID(), suggest: request.suggestions });
  // The run paces positions only, because each reader gets its own trimmed events.
  turn.run = startRun(app.clock, [...v3Events({ bug, lane: "stream", followUp }, turn).keys()]);
  thread.turns.push(turn);
  app.threads.set(thread.id, thread);
  return turn;
}

function isLocked(bug, thread) {
  const last = thread.turns.at(-1);
  if (!last || (bug("json-turns-take-no-lock") && !last.stream)) return false;
  if (last.dropped && bug("lock-stuck-after-disconnect")) return true;
  return !last.run.done;
}

export async function postV3(app, res, account, { body }) {
  const { bug } = app;
  if (!account.v3) return fail(bug, res, "access_not_enabled");
  const { request, invalid } = validateV3(bug, body, account);
  if (!request) return failValidation(bug, res, invalid, body);
  if (bug("unknown-tool-fails-inside-stream") && request.tools.some((id) => !TOOL_IDS.includes(id))) {
    const error = frame({ type: "error", errorText: "No such tool" });
    return send(res, 200, "text/event-stream", `${error}data: [DONE]\n\n`);
  }
  const checked = bug("entitlement-checks-first-tool-only") ? request.tools.slice(0, 1) : request.tools;
  const denied = checked.find((id) => !account.tools.includes(id));
  if (denied !== undefined) {
    return fail(
      bug,
      res,
      "tool_not_enabled",
      `tool ${JSON.stringify(denied)} is not enabled for this API key`,
    );
  }
  if (request.question.length > LIMITS.questionLimit) return fail(bug, res, "question_too_long");

  const thread = request.threadId
    ? app.threads.get(request.threadId)
    : { id: randomUUID(), partner: account.partner, turns: [] };
  if (!thread) return fail(bug, res, "thread_not_found");
  if (thread.partner !== account.partner && !bug("foreign-thread-continued")) {
    return fail(bug, res, bug("foreign-thread-is-403") ? "access_not_enabled" : "thread_not_found");
  }
  if (isLocked(bug, thread)) return fail(bug, res, "answer_in_progress");
  if (thread.turns.length >= LIMITS.maxTurns) return fail(bug, res, "conversation_too_long");

  const turn = startTurn(app, thread, request);
  res.on("close", () => {
    turn.dropped = !turn.run.done;
  });
  return request.stream ? streamTurn(bug, res, thread, turn, "stream") : sendTurn(bug, res, thread, turn);
}

// Replays the thread's latest turn, then follows it if it is still running.
export function reconnectV3({ bug, threads }, res, account, threadId) {
  if (!account.v3) return fail(bug, res, "access_not_enabled");
  const thread = threads.get(threadId.toLowerCase());
  if (!thread || (thread.partner !== account.partner && !bug("foreign-thread-reconnected"))) {
    return fail(bug, res, "thread_not_found");
  }
  streamTurn(bug, res, thread, thread.turns.at(bug("reconnect-replays-first-turn") ? 0 : -1), "reconnect");
}
