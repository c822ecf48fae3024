// The plainest test of memory: after a question on a drug, a follow-up that only a model which knows that drug can answer.

/** The drugs that the suite's questions name. */
const DRUGS = [
  "amoxicillin",
  "metformin",
  "apixaban",
  "sertraline",
  "denosumab",
  "dupilumab",
  "evolocumab",
  "adalimumab",
];

export const NAME_THE_DRUG = "Name the drug in your answer.";

const FOLLOW_UPS = [
  "And in children?",
  "And in pregnancy?",
  "And in kidney disease?",
  "And in older adults?",
  "And in liver disease?",
];

export function plainFollowUp(nth: number): string {
  return `${FOLLOW_UPS[nth % FOLLOW_UPS.length]} ${NAME_THE_DRUG}`;
}

export function isPlainFollowUp(question: unknown): boolean {
  return String(question).endsWith(NAME_THE_DRUG);
}

export function drugsIn(text: string): string[] {
  const lower = text.toLowerCase();
  return DRUGS.filter((drug) => lower.includes(drug));
}
