import { dig, type Json } from "../../lib/basics/json.ts";
import type { Call } from "../../lib/mock/call.ts";
import { messagesOf } from "../../lib/mock/content/compose.ts";
import { editAnswer, editPrompt, setAnswer, setPrompt } from "../../lib/mock/edits/answers.ts";
import type { Edit, History } from "../../lib/mock/edits/edit.ts";
import { editFrames, insertAfter, isDelta } from "../../lib/mock/edits/frames.ts";
import { changeStatus, setHeaders, setJson } from "../../lib/mock/edits/replies.ts";
import { failWith, replyWith, withoutGate, withSettings } from "../../lib/mock/edits/requests.ts";
import { all, JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { cutAfter, editPieces } from "../../lib/mock/edits/wire.ts";
import { notFound } from "../../lib/mock/render/errors.ts";
import { DONE_FRAME, type MockFrame, NO_CONTENT, streamReply } from "../../lib/mock/render/reply.ts";
import { totalDelay } from "../../lib/mock/render/wire.ts";
import { ACCOUNTS } from "../../lib/mock/route/accounts.ts";
import { DEFAULT_SETTINGS } from "../../lib/mock/route/settings.ts";
import { isValidBody } from "../../lib/mock/route/validate.ts";
import {
  type Faults,
  isSameQuestion,
  JSON_ANSWER,
  leakIntoHistory,
  ONE_ID,
  setErrorCode,
  whenSent,
} from "../shared/fault-kit.ts";

const RESUME = { route: "resume", role: "main" } as const;
const questionOf = ({ body }: Call): string => String(dig(body, "question"));
const withoutFourthDelta = editFrames((frames) => frames.filter((it) => it !== frames.filter(isDelta)[3]));

const answerAsJson: Edit = {
  reply(reply, { resumeId = "" }, { calls }) {
    const turn = calls.find(({ answer }) => answer && [answer.threadId, answer.runId].includes(resumeId));
    return { ...reply, status: 200, json: { answer: turn?.answer?.text } };
  },
};

/** The earlier calls that named the same thread as this one. */
const visitsOf = (call: Call, { calls }: History): Call[] =>
  calls.filter((it) => call.followUp && dig(it.body, "thread_id") === dig(call.body, "thread_id"));

/** Confines edits to a thread that has had such a visit. */
const after = (visit: (call: Call) => boolean, edit: Edit): Edit =>
  when(
    (call, history) =>
      history.turns.length > 0 && call.role === "main" && visitsOf(call, history).some(visit),
    edit,
  );

/** Gives the model only some of the thread's turns. */
const remembering = (kept: (turn: Call, now: Call) => boolean): Edit =>
  editPrompt((_, call, { turns, calls }) => ({
    history: turns
      .filter(({ answer }) =>
        calls.some((it) => it.route === "chat" && it.answer === answer && kept(it, call)),
      )
      .flatMap(messagesOf),
  }));

/** Fails a follow-up that would have been answered. */
const turnAway = (code: "thread_not_found" | "answer_in_progress"): Edit =>
  when(
    ({ role, body, rawBody }) =>
      role === "main" && isValidBody.v3(body) && rawBody.length < DEFAULT_SETTINGS.questionLimit.v3,
    failWith(code),
  );

function isBeingAnswered({ route, reply, time }: Call, now: number): boolean {
  return route === "chat" && reply?.status === 200 && now < time + (reply.durationMs ?? 0);
}

const withoutOwner: Edit = { account: () => ACCOUNTS.otherPartner };
const ownThread = ({ body }: Call): Json | undefined => dig(body, "metadata", "thread_id");
const keptByOwnThread = leakIntoHistory((call, { calls }) =>
  calls.filter((it) => it.answer && ownThread(it) === ownThread(call)).map((it) => it.rawBody),
);

export const both: Faults["both"] = {
  "memory.kept": {
    "history-not-read": setPrompt({ history: [] }),
    "history-not-read-in-json-lane": when(JSON_LANE, setPrompt({ history: [] })),
    "only-last-turn-read": editPrompt(({ history }) => ({ history: history.slice(-2) })),
  },
  "memory.private": {
    "prompt-shared-by-requests": leakIntoHistory((_, { calls }) =>
      calls
        .filter(({ answer }) => answer)
        .slice(-3)
        .map(questionOf),
    ),
  },
  "resume.found": {
    "resume-mixes-in-another-answer": when(RESUME, {
      reply: (reply, { answer }, { calls }) => {
        const other = calls.findLast((it) => it.answer?.text && it.answer.threadId !== answer?.threadId);
        const delta = (it: MockFrame): MockFrame =>
          isDelta(it) ? { ...it, delta: `${it.delta} ${other?.answer?.text ?? ""} ` } : it;
        return { ...reply, frames: reply.frames?.map(delta) };
      },
    }),
    "resume-skips-the-middle": when(RESUME, withoutFourthDelta),
    "resume-not-found": when(RESUME, replyWith({ status: 404, headers: {} })),
  },
  "resume.stream": {
    "resume-ends-early": when(RESUME, cutAfter(-2, "end")),
    "resume-finishes-twice": when(RESUME, insertAfter("finish", { type: "finish" })),
    "resume-always-204": when(RESUME, replyWith(NO_CONTENT)),
    "resume-gives-only-done": when(
      RESUME,
      replyWith(streamReply([DONE_FRAME], { "content-type": "text/event-stream" })),
    ),
  },
  "resume.private": {
    "resume-without-key": when({ route: "resume" }, { account: (account) => account ?? ACCOUNTS.main }),
    "stranger-gets-the-answer-as-json": when({ route: "resume", role: "otherPartner" }, answerAsJson),
    "resume-by-other-partner": when({ route: "resume" }, withSettings({ isolateThreads: false })),
  },
};

export const v3: Faults["v3"] = {
  "v3.threads.id": {
    "no-thread-header-on-streams": when(STREAMED, setHeaders({ "x-thread-id": undefined })),
    "no-thread-header-in-json": when(JSON_LANE, setHeaders({ "x-thread-id": undefined })),
    "body-has-other-thread": when(JSON_ANSWER, setJson(["thread_id"], ONE_ID)),
    "thread-id-not-uuid": editAnswer(({ threadId }) => ({ threadId: `thr_${threadId}` })),
  },
  "v3.threads.new": {
    "one-thread-for-all": all(
      withoutGate("busy"),
      withSettings({ maxTurns: 1000 }),
      setAnswer({ threadId: ONE_ID }),
    ),
    "same-question-same-thread": editAnswer(({ threadId }, { rawBody }, { calls }) => ({
      threadId: calls.find((it) => it.rawBody === rawBody)?.answer?.threadId ?? threadId,
    })),
  },
  "v3.memory.kept": {
    "json-turns-not-saved": remembering(({ lane }) => lane === "streamed"),
    "handout-turns-not-saved": remembering(({ answer }) => answer?.text !== ""),
    "saved-question-cut": editPrompt(({ history }) => ({
      history: history.map((it) => it.slice(0, 2000)),
    })),
    "only-last-question-read": editPrompt(({ history }) => ({ history: history.slice(-2, -1) })),
    "only-last-four-turns-read": editPrompt(({ history }) => ({ history: history.slice(-8) })),
    "history-read-from-a-late-replica": editPrompt(({ history }, { time }, { turns }) => {
      const last = turns.at(-1);
      return {
        history: last && time < last.startedAt + last.pace.durationMs + 2000 ? history.slice(0, -2) : history,
      };
    }),
    "last-turn-saved-late": editPrompt(({ history }) => ({ history: history.slice(0, -2) })),
  },
  "v3.memory.private": {
    "answers-cached-by-question": editAnswer(({ text }, call, { calls }) => ({
      text: calls.find((it) => it.answer && isSameQuestion(it, call))?.answer?.text ?? text,
    })),
    "strangers-question-saved": leakIntoHistory((call, past) =>
      visitsOf(call, past).flatMap(({ role, rawBody }) => (role === "otherPartner" ? rawBody : [])),
    ),
  },
  "v3.resume.found": {
    "resume-gives-first-turn": when(
      { route: "resume", status: 200 },
      {
        reply: (reply, { resumeId }, { calls }) => ({
          ...reply,
          frames: calls.find((it) => it.answer?.threadId === resumeId)?.reply?.frames ?? reply.frames,
        }),
      },
    ),
  },
  "v3.threads.follow-up": {
    "rejection-leaks-the-lock": after(({ reply }) => reply?.status === 400, turnAway("answer_in_progress")),
    "over-long-question-fills-the-thread": {
      ...after(({ reply }) => reply?.status === 413, withSettings({ maxTurns: 1 })),
      options: { questionLimit: undefined },
    },
    "refusal-loses-the-thread": after(({ reply }) => reply?.status === 422, failWith("thread_not_found")),
    "stranger-takes-the-thread": after(({ role }) => role === "otherPartner", withoutOwner),
    "rejections-fill-the-thread": after(({ reply }) => reply?.status === 401, withSettings({ maxTurns: 1 })),
    "follow-up-starts-new-thread": editAnswer((_, { id }) => ({ threadId: id })),
    "threads-forgotten": when(
      (_, { turns }) => turns.length > 0 && turns.every((turn) => !turn.running),
      turnAway("thread_not_found"),
    ),
    "locked-after-a-drop": when(
      ({ followUp }, { calls, turns }) =>
        followUp &&
        calls.some(
          ({ resumeId, role }) => role === "main" && resumeId && resumeId === turns[0]?.answer.threadId,
        ),
      turnAway("answer_in_progress"),
    ),
    "one-lock-for-the-key": when(
      (call, { calls, turns }) =>
        turns.length > 0 && calls.some((it) => it.role === call.role && isBeingAnswered(it, call.time)),
      turnAway("answer_in_progress"),
    ),
    "lock-never-released": withSettings({ lockLingerMs: 600_000 }),
  },
  "v3.threads.unknown": {
    "unknown-thread-answered": when((_, { turns }) => turns.length === 0, withoutGate("thread")),
    "unknown-thread-gets-409": when(
      (_, { turns }) => turns.length === 0,
      when({ route: "chat" }, changeStatus(404, 409)),
    ),
  },
  "v3.threads.isolated": {
    "threads-shared-by-partners": when({ route: "chat" }, withSettings({ isolateThreads: false })),
    "stranger-learns-it-is-busy": withSettings({
      gates: ["key", "quota", "body", "access", "tools", "length", "busy", "thread", "full"],
    }),
    "foreign-thread-gets-403": when(
      ({ role }, { turns }) => role === "otherPartner" && turns.length > 0,
      changeStatus(404, 403),
    ),
  },
  "v3.threads.busy": {
    "no-busy-lock": withoutGate("busy"),
    "only-first-answer-locks": when((_, { turns }) => turns.length > 1, withoutGate("busy")),
    "json-follow-up-skips-the-lock": when(JSON_LANE, withoutGate("busy")),
    "json-answer-takes-no-lock": when(
      (_, { turns, calls }) =>
        calls.some((it) => it.lane === "json" && it.answer && it.answer === turns.at(-1)?.answer),
      withoutGate("busy"),
    ),
    "drop-frees-the-thread": when(
      (_, { turns }) => turns.some(({ dropped, running }) => dropped && running),
      withoutGate("busy"),
    ),
    "busy-gets-400": changeStatus(409, 400),
    "busy-with-other-code": when({ status: 409 }, setErrorCode("thread_not_found")),
  },
};

export const v2: Faults["v2"] = {
  "v2.threads.new": {
    "constant-thread-id": setAnswer({ threadId: ONE_ID }),
  },
  "v2.memory.kept": {
    "text-context-ignored": whenSent(["context"], (it) => typeof it === "string", setPrompt({ history: [] })),
    "long-question-cut": editPrompt(({ question }) => ({ question: question.slice(0, 100_000) })),
  },
  "v2.memory.private": {
    "history-kept-by-metadata-thread": keptByOwnThread,
    "turns-merged-by-metadata-thread": whenSent(["context"], Array.isArray, keptByOwnThread),
  },
  "v2.resume.found": {
    "resume-gives-only-new-text": when(
      { route: "resume", status: 200 },
      editPieces((pieces) =>
        pieces.filter(
          ({ bytes }, at) => !bytes.includes("text-delta") || totalDelay(pieces.slice(0, at + 1)) > 0,
        ),
      ),
    ),
    "json-run-cannot-be-resumed": when(
      ({ resumeId }, { calls }) =>
        calls.some((it) => it.lane === "json" && it.answer?.runId === resumeId && resumeId),
      replyWith(notFound("No such run.")),
    ),
  },
};
