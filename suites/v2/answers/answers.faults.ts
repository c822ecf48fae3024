import { dig, type Json, type Path, setAt } from "../../../lib/basics/json.ts";
import type { Call } from "../../../lib/mock/call.ts";
import {
  editAnswer,
  editPrompt,
  setAnswer,
  setInReferences,
  setPrompt,
} from "../../../lib/mock/edits/answers.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { dropFrames, insertAfter, moveBefore } from "../../../lib/mock/edits/frames.ts";
import { editJson, setHeaders, setJson } from "../../../lib/mock/edits/replies.ts";
import { replyWith } from "../../../lib/mock/edits/requests.ts";
import { JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { cutAfter, editPieces } from "../../../lib/mock/edits/wire.ts";
import { notFound } from "../../../lib/mock/render/errors.ts";
import { totalDelay } from "../../../lib/mock/render/wire.ts";
import {
  type FaultTable,
  JSON_ANSWER,
  leakIntoHistory,
  ONE_ID,
  STREAMED_ANSWER,
  setInFrames,
  whenSent,
} from "../../common/fault-kit.ts";

const ownThread = ({ body }: Call): Json | undefined => dig(body, "metadata", "thread_id");
const editLevels = (change: (levels: [string, Json | undefined][]) => [string, Json | undefined][]): Edit =>
  editAnswer(({ evidenceLevels = {} }) => ({
    evidenceLevels: Object.fromEntries(change(Object.entries(evidenceLevels))),
  }));
const setInLevels = (path: Path, value: Json | undefined): Edit =>
  editLevels((levels) => levels.map(([id, level]) => [id, setAt(level, path, value)]));

/** Faults in v2's streams, JSON answers and references. */
export const answerFaults: FaultTable = {
  "v2.stream.frame-fields": {
    "thread-info-without-message-id": setInFrames("thread-info", ["messageId"], undefined),
    "stop-without-message": setInFrames("data-stop", ["data", "message"], undefined),
  },
  "v2.stream.text-blocks": {
    "no-text-end": dropFrames("text-end"),
  },
  "v2.stream.thread-info-first": {
    "run-id-first": moveBefore("workflow-run-id", "thread-info"),
    "no-thread-info-on-refusal": when({ refused: true }, dropFrames("thread-info")),
  },
  "v2.stream.run-id": {
    "no-run-id-event": dropFrames("workflow-run-id"),
  },
  "v2.stream.finish-last": {
    "no-finish": dropFrames("finish"),
    "no-finish-after-stop": when({ refused: true }, dropFrames("finish")),
    "event-after-finish": insertAfter("finish", { type: "data-progress", data: {} }),
    "reset-mid-answer": when({ ...STREAMED_ANSWER, refused: false }, cutAfter(6, "reset")),
  },
  "v2.stream.doi-map-final": {
    "doi-map-never-final": setInFrames("data-doi-reference-map", ["data", "isFinal"], false),
  },
  "v2.stream.headers": {
    "no-run-id-header": setHeaders({ "x-workflow-run-id": undefined }),
    "finish-has-other-message": setInFrames("finish", ["messageId"], ONE_ID),
    "message-header-differs": setInFrames("thread-info", ["messageId"], ONE_ID),
    "thread-id-not-uuid": editAnswer(({ threadId }) => ({ threadId: `thr_${threadId}` })),
  },
  "v2.stream.fresh-ids": {
    "constant-message-id": setAnswer({ messageId: ONE_ID }),
  },
  "v2.threads.new": {
    "constant-thread-id": setAnswer({ threadId: ONE_ID }),
  },
  "v2.memory.kept": {
    "text-context-ignored": whenSent(["context"], (it) => typeof it === "string", setPrompt({ history: [] })),
    "long-question-cut": editPrompt(({ question }) => ({ question: question.slice(0, 100_000) })),
  },
  "v2.memory.private": {
    "history-kept-by-metadata-thread": leakIntoHistory((call, { calls }) =>
      calls.filter((it) => it.answer && ownThread(it) === ownThread(call)).map((it) => it.rawBody),
    ),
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
  "v2.answer.formats": {
    "thread-id-in-json-not-uuid": when(JSON_ANSWER, setJson(["vendor_metadata", "thread_id"], "thr_1")),
  },
  "v2.stream.charset": {
    "no-charset": when(STREAMED_ANSWER, setHeaders({ "content-type": "text/event-stream" })),
  },
  "v2.json.schema": {
    "no-vendor-metadata": when(JSON_ANSWER, setJson(["vendor_metadata"], undefined)),
    "tokens-as-text": when(JSON_ANSWER, setJson(["vendor_metadata", "usage", "input_tokens"], "12")),
    "answer-without-echo": when(JSON_ANSWER, setJson(["metadata"], undefined)),
  },
  "v2.json.vendor-fields": {
    "references-at-top-level": when(
      JSON_ANSWER,
      editJson((json) => ({ ...json, references: dig(json, "vendor_metadata", "references") })),
    ),
  },
  "v2.json.expected-fields": {
    "no-run-id-in-json": when(JSON_ANSWER, setJson(["vendor_metadata", "workflow_run_id"], undefined)),
  },
  "v2.json.no-stream-headers": {
    "thread-header-in-json": when(JSON_ANSWER, setHeaders({ "x-thread-id": ONE_ID })),
  },
  "v2.references.fields": {
    "reference-without-tier": setInReferences({ journalTier: undefined }),
    "streamed-reference-without-id": when(STREAMED, setInReferences({ paperId: undefined })),
  },
  "v2.references.evidence-levels": {
    "old-evidence-version": setInLevels(["schema_version"], 1),
    "unknown-oxford-level": when(STREAMED, setInLevels(["study_characteristics", "oxford_level"], "6")),
    "no-limitations-in-json": when(JSON_LANE, setInLevels(["limitations"], undefined)),
  },
  "v2.references.derived-fields": {
    "strength-factors-differ": setInLevels(["strength_factors"], ["large_sample"]),
    "guideline-label-not-flagged": setInLevels(["study_characteristics", "design_label"], "Guideline"),
  },
  "v2.references.graded-under-each-id": {
    "not-listed-by-pmid": editLevels((levels) => levels.filter(([id]) => !/^\d+$/.test(id))),
  },
  "v2.references.markers": {
    "marker-not-mapped": editAnswer(({ referenceMap }) => ({ referenceMap: { 1: referenceMap?.[1] } })),
  },
  "v2.refusal.ends-answer": {
    "stop-ends-in-error-status": when({ refused: true }, setInFrames("finish", ["status"], "error")),
  },
};
