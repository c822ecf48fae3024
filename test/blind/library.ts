// What the fake model can look up. The papers are invented.
const paper = (n, fields) => ({
  kind: "paper",
  paperId: `00000000-0000-4000-8000-00000000000${n}`,
  pmid: `9000000${n}`,
  doi: `10.5555/example.${n}`,
  year: 2018 + n,
  isGuideline: false,
  citationCount: 90 * n,
  abstract: "Licensed abstract text, for the model only.",
  rerankScore: 1 - n / 10,
  ...fields,
});

export const PAPERS = [
  paper(1, {
    title: "Practice Guideline for Adult Outpatient Care",
    firstAuthor: "Okafor N",
    journal: "Annals of Examples",
    isGuideline: true,
    studyTypes: ["guideline"],
    evidenceStrength: "High",
  }),
  paper(2, {
    title: "Short Versus Long Treatment: A Randomised Trial",
    firstAuthor: "Lindström E",
    journal: "Example Trials",
    studyTypes: ["rct"],
    evidenceStrength: "Moderate",
  }),
  paper(3, {
    title: "Follow-up After Treatment in Primary Care",
    firstAuthor: "Baptiste R",
    journal: "Example Practice",
    studyTypes: ["cohort"],
    doi: null,
    evidenceStrength: null,
  }),
];

const national = (n, title, firstAuthor) =>
  paper(n, { title, firstAuthor, journal: firstAuthor, isGuideline: true, evidenceStrength: "High" });

export const NATIONAL_GUIDELINES = {
  FR: national(4, "Recommandation de bonne pratique", "HAS"),
  IT: national(5, "Linea guida nazionale", "ISS"),
};

const NAMES = `acetaminophen allopurinol amiodarone aspirin clopidogrel colchicine digoxin furosemide
  gabapentin heparin hydrochlorothiazide insulin isotretinoin levetiracetam levothyroxine lithium metformin
  methotrexate morphine naproxen nitrofurantoin paracetamol phenytoin prednisone sertraline spironolactone
  tacrolimus tamoxifen tramadol valproate warfarin lamotrigine clozapine ceftriaxone cephalexin`.split(/\s+/);
const STEMS = `cillin m[yi]cin floxacin cycline azole vir mab tinib pril sartan olol dipine statin xaban
  gatran parin gliptin gliflozin glutide profen oxetine triptan azepam dronate setron`.split(/\s+/);
const DRUG = new RegExp(`\\b(?:${NAMES.join("|")}|[a-z]{2,20}(?:${STEMS.join("|")}))\\b`, "g");

export const drugsIn = (text) => [...new Set(text.toLowerCase().match(DRUG) ?? [])];

export const CALCULATORS = [
  { pattern: /cha.?ds|stroke risk/i, calcId: "chad", title: "CHA2DS2-VASc Score" },
  { pattern: /curb/i, calcId: "curb65", title: "CURB-65 Score" },
  { pattern: /\bwells/i, calcId: "wells", title: "Wells Criteria" },
  { pattern: /has-?bled/i, calcId: "hasbled", title: "HAS-BLED Score" },
  { pattern: /creatinine clearance|cockcroft|egfr/i, calcId: "crcl", title: "Creatinine Clearance" },
  { pattern: /\bbmi\b|body mass/i, calcId: "bmi", title: "Body Mass Index" },
  { pattern: /\bscore\b|calculat|\bmeld\b/i, calcId: "risk", title: "Clinical Risk Score" },
];
