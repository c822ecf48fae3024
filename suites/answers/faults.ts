import { dig, type Json, type JsonObject, type Path, setAt } from "../../lib/basics/json.ts";
import {
  editAnswer,
  editAnswerText,
  mapReferences,
  setAnswer,
  setInReferences,
  setPrompt,
} from "../../lib/mock/edits/answers.ts";
import type { Edit } from "../../lib/mock/edits/edit.ts";
import { dropFrames, mapFrames } from "../../lib/mock/edits/frames.ts";
import { editJson, setHeaders, setJson } from "../../lib/mock/edits/replies.ts";
import { JSON_LANE, STREAMED, when } from "../../lib/mock/edits/when.ts";
import { type Faults, JSON_ANSWER, ONE_ID, respell, whenSent } from "../shared/fault-kit.ts";

const inJsonText = (change: (text: string) => string): Edit => when(JSON_LANE, editAnswerText(change));

const onKind = (kind: string, fields: JsonObject): Edit =>
  mapReferences((it) => (it.kind === kind ? { ...it, ...fields } : it));

const dropSource = (id: number): Edit =>
  editAnswer(({ references }) => ({ references: references.filter(({ sourceId }) => sourceId !== id) }));

const suggest = (suggestions: boolean): Edit => setPrompt({ suggestions });

const editSuggestions = (fields: JsonObject): Edit =>
  editAnswer(({ suggestions }) => ({ suggestions: suggestions && { ...suggestions, ...fields } }));

const editLevels = (change: (levels: [string, Json | undefined][]) => [string, Json | undefined][]): Edit =>
  editAnswer(({ evidenceLevels = {} }) => ({
    evidenceLevels: Object.fromEntries(change(Object.entries(evidenceLevels))),
  }));

const setInLevels = (path: Path, value: Json | undefined): Edit =>
  editLevels((levels) => levels.map(([id, level]) => [id, setAt(level, path, value)]));

export const both: Faults["both"] = {
  "json.schema": {
    "answer-is-null": when(JSON_ANSWER, setJson(["answer"], null)),
    "answer-missing": when(JSON_ANSWER, setJson(["answer"], undefined)),
  },
  "json.extra-fields": {
    "debug-field-in-answer": when(JSON_ANSWER, setJson(["debug"], { model: "internal" })),
  },
  "answer.utf8": {
    "stream-in-latin1": respell((text) => Buffer.from(text.replace(/[^\0-\xff]/gu, "?"), "latin1")),
  },
  "answer.text-intact": {
    "characters-split": editAnswerText((text) => text.replace("è", "\uFFFD\uFFFD")),
    "each-read-decoded-alone": when(
      { followUp: false },
      mapFrames("text-delta", (frame) =>
        String(frame.delta)
          .replace("è", "\uFFFD\uFFFD")
          .split(/(?<=\uFFFD)(?=\uFFFD)/)
          .map((delta) => ({ ...frame, delta, sequence: undefined })),
      ),
    ),
    "encoded-twice": inJsonText((text) => text.replace("è", "Ã¨")),
  },
  "answer.whole": {
    "reasoning-in-the-text": editAnswerText((text) => text && `<think>First the dose.</think>${text}`),
    "answer-starts-again": editAnswerText((text) => text.slice(0, 90) + text),
    "json-answer-cut": inJsonText(
      (text) => text && `${text}\n\nIn a patient who weighs less, do not give more than 1`,
    ),
    "cut-at-the-token-limit": when(
      { refused: false },
      mapFrames("finish", (it) =>
        it.status ? { ...it, status: "truncated" } : { ...it, finishReason: "length" },
      ),
    ),
  },
  "answer.lanes-alike": {
    "json-text-escaped-twice": inJsonText((text) => JSON.stringify(text).slice(1, -1)),
    "line-breaks-lost-in-streams": mapFrames("text-delta", (it) => ({
      ...it,
      delta: String(it.delta).replaceAll("\n", " "),
    })),
  },
  "answer.not-empty": {
    "streams-have-no-text": when({ ...STREAMED, refused: false }, dropFrames("text-delta")),
  },
  "answer.sources": {
    "nothing-retrieved": editAnswer(({ text }) => ({ references: [], text: text && "Rest." })),
  },
  "answer.formats": {
    "doi-as-link": mapReferences((it) => (it.doi ? { ...it, doi: `doi:${it.doi}` } : it)),
  },
};

export const v3: Faults["v3"] = {
  "v3.answer.not-empty": {
    "calculator-without-text": when({ uses: "medcalc" }, setAnswer({ text: "" })),
  },
  "v3.json.schema": {
    "references-missing": when(JSON_ANSWER, setJson(["references"], undefined)),
    "message-id-not-uuid": when(JSON_ANSWER, setJson(["message_id"], "msg_1")),
  },
  "v3.json.expected-fields": {
    "no-message-id": when(JSON_ANSWER, setJson(["message_id"], undefined)),
  },
  "v3.references.schema": {
    "year-is-number": onKind("paper", { year: 2024 }),
    "null-doi-in-streams": when(STREAMED, onKind("paper", { doi: null })),
    "unknown-strength": onKind("paper", { evidenceStrength: "Very Low" }),
    "unknown-kind": onKind("figure", { kind: "image" }),
  },
  "v3.references.kind-fields": {
    "drug-with-journal": onKind("drug", { journal: "Monographs" }),
    "calculator-with-id": when(JSON_LANE, onKind("calculator", { calcId: "cha2ds2-vasc" })),
    "paper-with-image": onKind("paper", { imageUrl: "https://images.example/cover.png" }),
    "figure-with-guideline-flag": onKind("figure", { isGuideline: false }),
  },
  "v3.references.paper-fields": {
    "paper-without-author": onKind("paper", { firstAuthor: undefined }),
  },
  "v3.references.extra-fields": {
    "paper-with-score": onKind("paper", { retrievalScore: 0.93 }),
  },
  "v3.references.distinct-ids": {
    "source-id-shared": editAnswer(({ references }) => ({
      references: [...references, { ...references[0], title: "Another paper" }],
    })),
  },
  "v3.references.citations": {
    "cited-paper-missing": dropSource(2),
    "figure-placed-by-a-papers-id": editAnswerText((text) => text.replace('index="5"', 'index="1"')),
    "placed-figure-missing": when(STREAMED, dropSource(5)),
    "cited-drug-missing-in-json-lane": when(JSON_LANE, dropSource(4)),
  },
  "v3.references.both-lanes": {
    "tags-stripped-in-json-lane": inJsonText((text) => text.replace(/<[^>]+>/g, "")),
  },
  "v3.suggestions.when-asked": {
    "no-suggestions-in-streams": when(STREAMED, suggest(false)),
    "no-suggestions-on-follow-up": when({ followUp: true }, suggest(false)),
    "suggestions-twice": mapFrames("data-suggestions", (frame) => [frame, frame]),
  },
  "v3.suggestions.only-when-asked": {
    "suggestions-by-default": whenSent(["suggestions"], undefined, suggest(true)),
    "suggestions-when-false": whenSent(["suggestions"], false, suggest(true)),
  },
  "v3.suggestions.three-questions": {
    "two-suggestions": editSuggestions({ question_3: undefined }),
    "null-suggestion-in-streams": when(STREAMED, editSuggestions({ question_2: null })),
  },
};

export const v2: Faults["v2"] = {
  "v2.answer.formats": {
    "thread-id-in-json-not-uuid": when(JSON_ANSWER, setJson(["vendor_metadata", "thread_id"], "thr_1")),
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
  "v2.references.types": {
    "one-pmid-is-a-number": mapReferences((it) => (it.isGuideline ? it : { ...it, pmid: Number(it.pmid) })),
  },
  "v2.references.evidence-levels": {
    "old-evidence-version": setInLevels(["schema_version"], 1),
    "unknown-oxford-level": when(STREAMED, setInLevels(["study_characteristics", "oxford_level"], "6")),
    "no-limitations-in-json": when(JSON_LANE, setInLevels(["limitations"], undefined)),
  },
  "v2.references.derived-fields": {
    "strength-factors-differ": setInLevels(["strength_factors"], ["large_sample"]),
    "no-design-at-all": setInLevels(["study_characteristics", "study_types"], []),
    "guideline-label-not-flagged": setInLevels(["study_characteristics", "design_label"], "Guideline"),
  },
  "v2.references.graded-under-each-id": {
    "not-listed-by-pmid": editLevels((levels) => levels.filter(([id]) => !/^\d+$/.test(id))),
  },
  "v2.references.markers": {
    "marker-not-mapped": editAnswer(({ referenceMap }) => ({ referenceMap: { 1: referenceMap?.[1] } })),
  },
};
