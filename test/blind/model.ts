// The fake model. Its results hold internal fields that must not leave the server.
import { REFUSED_QUESTION } from "./config.ts";
import { CALCULATORS, drugsIn, NATIONAL_GUIDELINES, PAPERS } from "./library.ts";

const CODE = /\bREF-[A-Z0-9]{4,}\b/g;
const WANTS_CODES = /case ref|\breferences?\b|\bcodes?\b/i;
const HANDOUT = /hand-?out|leaflet|(care|discharge|patient) (instructions|guide)/i;
const LETTER = /prior[- ]?auth|medical necessity|coverage letter/i;
const AUTHORING = { promptVersion: "2026-05-b", draftNotes: "Kept the wording plain." };

const capitalise = (word) => word[0].toUpperCase() + word.slice(1);

function calculate(question, { calcId, title }, sourceId) {
  const input = (label, value) => ({ label, value, variableId: label.toLowerCase(), confidence: 0.93 });
  const age = question.match(/\b(\d{1,3})[- ]?(?:yo|y\/o|year)/i)?.[1] ?? "not given";
  const sex = /woman|female/i.test(question) ? "Female" : "Male or not given";
  const inputs = [input("Age", age), input("Sex", sex)];
  return { calcId, title, inputs, sourceId, formula: "sum(points)", trace: { resolver: "calc-7", ms: 12 } };
}

function writeDocuments(question, tools, subject, codes) {
  const suffix = /title/i.test(question) && codes.length ? ` (${codes.join(", ")})` : "";
  const opening = codes.length ? `${codes.join(", ")}\n\n` : "";
  const calls = [];
  if (tools.includes("patientHandout") && HANDOUT.test(question)) {
    const title = `Your care guide for ${subject}${suffix}`;
    const content = `${opening}# About ${subject}\n\n- Rest.\n- Call us for a fever ≥ 38 °C.\n`;
    const result = { title, content, language: "en", readingGrade: 6, ...AUTHORING };
    calls.push({ tool: "patientHandout", result });
  }
  if (tools.includes("priorAuth") && LETTER.test(question)) {
    const title = `Prior authorization for ${subject}${suffix}`;
    const content = `${opening}Dear reviewer,\n\nPlease cover **${subject}**. Other options have failed.\n`;
    const result = { title, content, language: "en", payerRuleId: "rule-114", ...AUTHORING };
    calls.push({ tool: "priorAuth", result });
  }
  return calls;
}

// `history` is the earlier text in context. `cite(claim, sourceId)` marks up one claim.
export function think({ question, history = [], tools = [], country, cite }) {
  if (question.includes(REFUSED_QUESTION)) return { refused: true, text: "", sources: [], calls: [] };
  const earlier = history.join("\n");
  const asked = drugsIn(question);
  const drugs = asked.length ? asked : drugsIn(earlier);
  const subject = drugs.join(" and ") || "this condition";
  const known = [...new Set(`${earlier}\n${question}`.match(CODE) ?? [])];
  const codes = WANTS_CODES.test(question) || /title/i.test(question) ? known : [];

  const sources = [];
  const addSource = (source) => sources.push({ ...source, sourceId: sources.length + 1 });
  if (NATIONAL_GUIDELINES[country]) addSource(NATIONAL_GUIDELINES[country]);
  for (const paper of PAPERS) addSource(paper);
  const calls = [{ tool: "retrieve", result: { query: subject, hits: [...sources] } }];
  const lines = [
    ...(codes.length ? [`${codes.join(", ")}.`] : []),
    cite(`For ${subject}, guidelines advise the usual regimen in adults aged ≥ 18 years.`, 1),
    cite("A shorter course works about as well in most patients.", 2),
    cite("Review the response within a week – sooner if symptoms get worse.", 3),
  ];

  for (const name of tools.includes("drug") ? drugs : []) {
    const monograph = { drugId: `rx-${name}`, monograph: "Licensed monograph text." };
    const sourceId = addSource({ kind: "drug", title: capitalise(name), ...monograph });
    calls.push({ tool: "drug", result: { name, ...monograph } });
    lines.push(cite(`The label for ${name} asks for a check of interactions.`, sourceId));
  }
  const calculator = tools.includes("medcalc") && CALCULATORS.find(({ pattern }) => pattern.test(question));
  if (calculator) {
    const sourceId = addSource({ kind: "calculator", title: calculator.title, calcId: calculator.calcId });
    calls.push({ tool: "medcalc", result: calculate(question, calculator, sourceId) });
    lines.push(`<calculator index="${sourceId}" />`);
  }

  const documents = writeDocuments(question, tools, subject, codes);
  const suggestions = {
    question_1: `What are the alternatives for ${subject}?`,
    question_2: "What should be monitored?",
    question_3: "Does this change in kidney disease?",
  };
  const text = documents.length ? "" : lines.join("\n\n");
  return { refused: false, text, sources, calls: [...calls, ...documents], suggestions };
}

// Splits text as a model would emit it.
export const toDeltas = (text) => text.match(/.{1,12}/gsu) ?? [];
