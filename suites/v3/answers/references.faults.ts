import type { JsonObject } from "../../../lib/basics/json.ts";
import { editAnswer, editAnswerText, mapReferences, setPrompt } from "../../../lib/mock/edits/answers.ts";
import type { Edit } from "../../../lib/mock/edits/edit.ts";
import { mapFrames } from "../../../lib/mock/edits/frames.ts";
import { JSON_LANE, STREAMED, when } from "../../../lib/mock/edits/when.ts";
import { type FaultTable, whenSent } from "../../common/fault-kit.ts";

const onKind = (kind: string, fields: JsonObject): Edit =>
  mapReferences((it) => (it.kind === kind ? { ...it, ...fields } : it));
const dropSource = (id: number): Edit =>
  editAnswer(({ references }) => ({ references: references.filter(({ sourceId }) => sourceId !== id) }));
const suggest = (suggestions: boolean): Edit => setPrompt({ suggestions });
const editSuggestions = (fields: JsonObject): Edit =>
  editAnswer(({ suggestions }) => ({ suggestions: suggestions && { ...suggestions, ...fields } }));

/** Faults in references, citations and suggestions. */
export const referenceFaults: FaultTable = {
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
    "tags-stripped-in-json-lane": when(
      JSON_LANE,
      editAnswerText((text) => text.replace(/<[^>]+>/g, "")),
    ),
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
