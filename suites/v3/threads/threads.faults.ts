import { randomUUID } from "node:crypto";
import { editAnswer, setAnswer } from "../../../lib/mock/edits/answers.ts";
import { changeStatus, setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { failWith, withoutGate, withSettings } from "../../../lib/mock/edits/requests.ts";
import { all, JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import type { FaultTable } from "../../common/fault-kit.ts";

const ONE_ID = "5b0c7f0e-9a3d-4c61-8e27-d41f6a2b8c95";
// A follow-up can only race an answer that takes time.
const paced = withSettings({ answerMs: 400 });

export const threadFaults: FaultTable = {
  "v3.threads.id": {
    "no-thread-header-on-streams": when(STREAMED, setHeaders({ "x-thread-id": undefined })),
    "no-thread-header-in-json": when(JSON_LANE, setHeaders({ "x-thread-id": undefined })),
    "body-has-other-thread": when({ ...JSON_LANE, status: 200 }, setJson(["thread_id"], ONE_ID)),
    "thread-id-not-uuid": editAnswer(({ threadId }) => ({ threadId: `thr_${threadId}` })),
  },
  "v3.threads.new": {
    "one-thread-for-all": all(
      withSettings({ busyLock: false, maxTurns: 1000 }),
      setAnswer({ threadId: ONE_ID }),
    ),
  },
  "v3.threads.follow-up": {
    "follow-up-starts-new-thread": editAnswer(() => ({ threadId: randomUUID() })),
    "threads-forgotten": when(
      (_, { turns }) => turns.length > 0 && turns.every((turn) => !turn.running),
      failWith("thread_not_found"),
    ),
    "locked-after-a-drop": all(
      paced,
      when(
        ({ followUp }, { calls, turns }) =>
          followUp &&
          calls.some(
            ({ resumeId, role }) => role === "main" && resumeId && resumeId === turns[0]?.answer.threadId,
          ),
        failWith("answer_in_progress"),
      ),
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
    "foreign-thread-gets-403": when(
      ({ role }, { turns }) => role === "otherPartner" && turns.length > 0,
      changeStatus(404, 403),
    ),
  },
  "v3.threads.busy": {
    "no-busy-lock": all(paced, withoutGate("busy")),
    "only-first-answer-locks": all(
      paced,
      when((_, { turns }) => turns.length > 1, withoutGate("busy")),
    ),
    "busy-gets-400": all(paced, changeStatus(409, 400)),
    "busy-with-other-code": all(paced, when({ status: 409 }, setJson(["error", "code"], "thread_not_found"))),
  },
  "v3.limits.thread": {
    "full-thread-with-other-code": when(
      { code: "conversation_too_long" },
      setJson(["error", "code"], "question_too_long"),
    ),
    "threads-never-fill": { ...withoutGate("full"), options: { maxTurns: 8 } },
  },
};
