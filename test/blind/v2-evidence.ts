// The references, evidence levels and link map of a v2 answer.
const DESIGNS = {
  guideline: { label: "Guideline", oxford: "5", tier: 0, tags: ["evidence_based_guideline"] },
  rct: { label: "Randomized controlled trial", oxford: "1b", tier: 1, tags: ["randomized", "multicenter"] },
};

function reference(paper) {
  const { paperId, pmid, doi, title, journal, firstAuthor, year, studyTypes, isGuideline } = paper;
  return {
    ...{ paperId, pmid, doi, title, journal, firstAuthor, year, studyTypes, isGuideline },
    evidenceTier: DESIGNS[studyTypes[0]].tier,
    journalTier: "top",
    citationCount: paper.citationCount,
    citationTrend: "stable",
    isLandmark: isGuideline,
    isOpenAccess: true,
  };
}

function level(paper) {
  const [design] = paper.studyTypes;
  const { label, oxford, tags } = DESIGNS[design];
  return {
    schema_version: 2,
    summary: `${label} with sound methods.`,
    study_characteristics: {
      study_types: paper.studyTypes,
      design_label: null,
      design_label_components: [label],
      is_guideline: paper.isGuideline,
      oxford_level: oxford,
      sample_size: paper.isGuideline ? null : 840,
      follow_up_duration: paper.isGuideline ? null : "12 weeks",
      population: "Adults",
      design,
      multicenter: tags.includes("multicenter"),
      randomized: design === "rct",
    },
    quality_assessment: { risk_of_bias: "Low", precision: "High", confounding_adjustment: "Not applicable" },
    strength_tags: tags,
    strength_factors: tags,
    strength_notes: [],
    limitations: ["Few older adults"],
    overall_strength: paper.evidenceStrength,
  };
}

// v2 promises a DOI on every reference, so it cites only papers that have one.
export const isCitable = (paper) => paper.doi !== null;

export function evidenceFor(bug, sources) {
  const papers = sources.filter(isCitable);
  const keysOf = ({ paperId, doi, pmid }) => [paperId, doi, ...(bug("v2-levels-lack-pmid") ? [] : [pmid])];
  const links = papers.map((paper) => [paper.sourceId, `https://doi.org/${paper.doi}`]);
  return {
    references: papers.map(reference),
    levels: Object.fromEntries(papers.flatMap((paper) => keysOf(paper).map((key) => [key, level(paper)]))),
    linkMap: { referenceMap: Object.fromEntries(links), totalReferences: papers.length, isFinal: true },
  };
}
