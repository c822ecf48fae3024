// Servers that refuse or break on purpose, for a client to cope with.

import type { Call } from "../call.ts";
import { setAnswer, setPrompt } from "../edits/answers.ts";
import type { Edit, History } from "../edits/edit.ts";
import { editFrames, isDelta } from "../edits/frames.ts";
import { failWith, replyWith, withSettings } from "../edits/requests.ts";
import { when } from "../edits/when.ts";
import { cutAfter, inStreams } from "../edits/wire.ts";
import { type ErrorCode, errorReply, rateLimited } from "../render/errors.ts";
import { jsonReply, type MockReply, NO_CONTENT, textReply } from "../render/reply.ts";
import { ACCOUNTS } from "../route/accounts.ts";
import { type Scenario, trouble } from "./behaviour.ts";

/** The seconds of each scenario's Retry-After. They differ, so that no constant can stand in for the header. */
export const THROTTLES = {
  throttled: 3,
  "throttled-briefly": 1,
  "throttled-longer": 4,
  "throttled-longest": 15,
};
/** Timers may fire a little early. */
export const TIMER_SLACK_MS = 30;

const CHAT = { route: "chat" } as const;

const REPLAYING = withSettings({ replayFinished: { v3: true, v2: true } });

const always = (reply: MockReply): Edit => when(CHAT, replyWith(reply));
const alwaysError = (code: ErrorCode): Edit => when(CHAT, failWith(code));

/**
 * A success ends the throttling, and the next question starts it again, so a client can meet the scenario more than
 * once.
 */
function throttle(seconds: number, call: Call, { calls }: History): MockReply | undefined {
  const chats = calls.filter(({ route }) => route === "chat");
  const spell = chats.slice(chats.findLastIndex(({ reply }) => reply?.status !== 429) + 1);
  const left = (spell[0] ?? call).time + seconds * 1000 - call.time;
  return left > TIMER_SLACK_MS ? rateLimited(Math.ceil(Math.round(left) / 1000)) : undefined;
}

/** A follow-up gets 409 for this long after the first try, or until the client reconnects. */
export function busyFor(ms: number): Edit {
  const refuse = (call: Call, { calls, turns }: History): MockReply | undefined => {
    const last = turns.at(-1);
    const since = calls.filter(({ time }) => last && time > last.startedAt);
    const over = since.some(({ route }) => route === "resume") || call.time > (since[0] ?? call).time + ms;
    return last && !over ? errorReply("answer_in_progress", call) : undefined;
  };
  return when(
    { followUp: true },
    { intercept: (earlier, call, history) => earlier ?? refuse(call, history) },
  );
}

export const troubleScenarios: Scenario[] = [
  ...Object.entries(THROTTLES).map(([name, seconds]) =>
    trouble(name, `429 with Retry-After: ${seconds}, until that time has passed`, [
      when(CHAT, { intercept: (earlier, call, history) => earlier ?? throttle(seconds, call, history) }),
    ]),
  ),
  trouble("dropped-stream", "The connection drops after a few frames; reconnecting replays the answer", [
    REPLAYING,
    when(CHAT, inStreams(cutAfter(7, "reset"))),
  ]),
  trouble("hang", "A question gets no response, and its connection stays open", [
    when(CHAT, cutAfter(0, "open")),
  ]),
  trouble("stalled-stream", "A stream stops after a few frames, and its connection stays open", [
    when(CHAT, inStreams(cutAfter(5, "open"))),
  ]),
  trouble("ends-mid-dose", "The body ends cleanly in the middle of a dose, and reconnecting gives 204", [
    setAnswer({ text: "The dose of this imaginary drug is 125 mg." }),
    editFrames((frames) => frames.slice(0, frames.findLastIndex(isDelta) - 1)),
    when({ route: "resume" }, replyWith(NO_CONTENT)),
  ]),
  trouble("busy-thread", "A follow-up gets 409 for a second, or until the client reconnects", [
    busyFor(1000),
  ]),
  trouble("full-thread", "Every follow-up gets 413 conversation_too_long", [withSettings({ maxTurns: 1 })]),
  trouble("question-too-long", "Every question is too long", [
    withSettings({ questionLimit: { v3: 0, v2: 0 } }),
  ]),
  trouble("refusing", "Every question is declined", [setPrompt({ refusal: "content_policy_stop" })]),
  trouble("always-400", "Every question gets the API's 400", [alwaysError("invalid_request_body")]),
  trouble("always-401-text", "Every question gets the plain-text 401", [
    always(textReply(401, "Unauthorized")),
  ]),
  trouble("always-401-json", "Every question gets the JSON 401", [
    always(jsonReply(401, { error: "unauthorized" })),
  ]),
  trouble("v2-only-key", "The main key gets 403 access_not_enabled on v3", [
    when({ role: "main" }, { account: () => ACCOUNTS.noAccess }),
  ]),
  trouble("always-403-tool", "Every question gets 403 tool_not_enabled", [alwaysError("tool_not_enabled")]),
  trouble("always-429", "Every question gets 429 with Retry-After: 0", [always(rateLimited(0))]),
  trouble("always-dropped", "Every stream drops after a few frames, and so does every reconnect", [
    REPLAYING,
    inStreams(cutAfter(7, "reset")),
  ]),
  trouble("always-500", "Every question gets 500 internal_error", [alwaysError("internal_error")]),
  trouble("always-502", "Every question gets a gateway's HTML page", [
    always(textReply(502, "<html><body><h1>502 Bad Gateway</h1></body></html>", "text/html")),
  ]),
];
