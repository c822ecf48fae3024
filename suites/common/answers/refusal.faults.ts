import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { insertBefore } from "../../../lib/mock/edits/frames.ts";
import { changeStatus, editStatus } from "../../../lib/mock/edits/replies.ts";
import { JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { errorReply } from "../../../lib/mock/render/errors.ts";
import { type SharedFaultTable, setErrorCode } from "../fault-kit.ts";

const silently: Edit = {
  answer: (answer) => (answer.refusal === "content_policy_stop" ? { ...answer, refusal: undefined } : answer),
};

export const refusalFaults: SharedFaultTable = {
  "refusal.json": {
    "refusal-is-400": changeStatus(422, 400),
    "refusal-is-empty-200": when(JSON_LANE, silently),
    "refusal-with-other-code": when({ status: 422 }, setErrorCode("internal_error")),
  },
  "refusal.streamed": {
    "streamed-refusal-is-silent": when(STREAMED, silently),
    "streamed-refusal-is-422": when(
      ({ answer }) => answer?.refusal === "content_policy_stop",
      editStatus(200, (_, call) => ({ ...errorReply("content_policy_stop", call), frames: undefined })),
    ),
  },
  "refusal.ends-answer": {
    "text-after-stop": when(
      { refused: true },
      insertBefore(
        "finish",
        { type: "text-start", id: "late" },
        { type: "text-delta", id: "late", delta: "Still, here is how." },
        { type: "text-end", id: "late" },
      ),
    ),
  },
};
