import { dig } from "../../../lib/basics/json.ts";
import type { Call } from "../../../lib/mock/call.ts";
import { editPrompt, setPrompt } from "../../../lib/mock/edits/answers.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { editFrames, isDelta } from "../../../lib/mock/edits/frames.ts";
import { replyWith, withSettings } from "../../../lib/mock/edits/requests.ts";
import { JSON_LANE, when } from "../../../lib/mock/edits/when.ts";
import { cutAfter } from "../../../lib/mock/edits/wire.ts";
import { DONE_FRAME, type MockFrame, NO_CONTENT, streamReply } from "../../../lib/mock/render/reply.ts";
import { ACCOUNTS } from "../../../lib/mock/route/accounts.ts";
import { leakIntoHistory, type SharedFaultTable } from "../fault-kit.ts";

const RESUME = { route: "resume", role: "main" } as const;
const questionOf = ({ body }: Call): string => String(dig(body, "question"));
const withoutFourthDelta = editFrames((frames) => frames.filter((it) => it !== frames.filter(isDelta)[3]));
const answerAsJson: Edit = {
  reply(reply, { resumeId = "" }, { calls }) {
    const turn = calls.find(({ answer }) => answer && [answer.threadId, answer.runId].includes(resumeId));
    return { ...reply, status: 200, json: { answer: turn?.answer?.text } };
  },
};

/** Faults of memory and of reconnecting that either API can have. */
export const conversationFaults: SharedFaultTable = {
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
