import type { JsonObject } from "../../basics/json.ts";
import { type Content, NOTICE, type Prompt } from "./answer.ts";

const TEXT = `${NOTICE}\n\nA guideline would be summarised here [1], and a trial would support it [2].`;

const GUIDELINE = {
  paperId: "0c6d1b7e-4f3a-4d58-9b21-7a5e8c3f6d10",
  pmid: "90000001",
  doi: "10.5555/mock.2024.001",
  title: "An Imaginary Guideline for Testing",
  journal: "Journal of Mock Medicine",
  firstAuthor: "Müller A",
  year: 2024,
  studyTypes: ["guideline"],
  evidenceTier: 0,
  isGuideline: true,
  journalTier: "top",
  citationCount: 210,
  citationTrend: "stable",
  isLandmark: true,
  isOpenAccess: true,
};

const TRIAL = {
  ...GUIDELINE,
  paperId: "9e2f4a60-1b8c-47d3-a5f9-3c0d7b6e2a41",
  pmid: "90000002",
  doi: null,
  title: "An Imaginary Randomised Trial",
  journal: "Annals of Sample Data",
  firstAuthor: "Okafor N",
  year: 2021,
  studyTypes: ["rct"],
  evidenceTier: 1,
  isGuideline: false,
  citationCount: 34,
  isLandmark: false,
  isOpenAccess: false,
};

function grade(study: JsonObject, tags: string[], strength: string): JsonObject {
  return {
    schema_version: 2,
    summary: "An invented assessment of an invented paper.",
    study_characteristics: study,
    quality_assessment: { risk_of_bias: "Low", precision: "High", confounding_adjustment: "Not applicable" },
    strength_tags: tags,
    strength_notes: ["Made up for testing"],
    limitations: ["The paper does not exist"],
    overall_strength: strength,
  };
}

const GUIDELINE_GRADE = grade(
  {
    study_types: ["guideline"],
    design_label: null,
    design_label_components: ["Guideline"],
    is_guideline: true,
    oxford_level: "5",
    sample_size: null,
    follow_up_duration: null,
    population: null,
  },
  ["evidence_based_guideline"],
  "High",
);

const TRIAL_GRADE = grade(
  {
    study_types: ["rct"],
    design_label: "Double-blind",
    design_label_components: ["Randomised trial", "Double-blind"],
    is_guideline: false,
    oxford_level: "1b",
    sample_size: 640,
    follow_up_duration: "18 months",
    population: "Imaginary adults",
  },
  ["randomized", "blinded"],
  "Moderate",
);

export function v2Content(prompt: Prompt): Content {
  const tokens = (text: string): number => Math.ceil(text.length / 4);
  return {
    text: TEXT,
    references: [GUIDELINE, TRIAL],
    tools: [],
    toolCalls: [],
    evidenceLevels: {
      [GUIDELINE.paperId]: GUIDELINE_GRADE,
      [GUIDELINE.doi]: GUIDELINE_GRADE,
      [GUIDELINE.pmid]: GUIDELINE_GRADE,
      [TRIAL.paperId]: TRIAL_GRADE,
      [TRIAL.pmid]: TRIAL_GRADE,
    },
    referenceMap: {
      1: `https://doi.org/${GUIDELINE.doi}`,
      2: `https://pubmed.ncbi.nlm.nih.gov/${TRIAL.pmid}/`,
    },
    usage: { input_tokens: tokens(prompt.question), output_tokens: tokens(TEXT) },
  };
}
