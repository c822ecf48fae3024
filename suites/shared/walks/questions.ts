// The text of the paid questions, and the case references that are added to it.

import { sample } from "../../../lib/generate/valid.ts";
import type { Context } from "../../../lib/run/probe.ts";

/**
 * More questions for each tool. Each has another subject, so that asking again does not find the same papers and repeat
 * the same slip.
 */
const FURTHER: Record<string, string[]> = {
  none: [
    "Which adults should be offered screening for colorectal cancer?",
    "How should exercise be used to manage knee osteoarthritis?",
    "Which findings help to tell viral from bacterial sinusitis?",
  ],
  drug: [
    "Look up the drug metformin: which starting dose suits an adult with type 2 diabetes?",
    "Look up the drug apixaban: which dose is labelled for atrial fibrillation?",
    "Look up the drug sertraline: which dose does an adult with depression start on?",
  ],
  medcalc: [
    "Calculate the CHA2DS2-VASc score of a man aged 67 with heart failure and nothing else, then his HAS-BLED score, then his Vantorre-Quill index. Try a calculator for each.",
    "Calculate the CURB-65 score of an alert woman aged 70 (urea 8 mmol/L, 22 breaths a minute, BP 130/80), then her HAS-BLED score.",
    "Calculate the HAS-BLED score of a man aged 72 with a past stroke and no other risks.",
  ],
  patientHandout: [
    "Please write a patient handout on recovering from a sprained ankle, and a second handout in Spanish.",
    "Please write a patient handout on living with gout.",
    "Please write a patient handout on preventing migraines.",
  ],
  priorAuth: [
    "Draft a prior-auth letter (prior authorization) asking to cover dupilumab for severe eczema.",
    "Draft a prior-auth letter (prior authorization) asking to cover evolocumab after statin intolerance.",
    "Draft a prior-auth letter (prior authorization) asking to cover adalimumab for Crohn's disease.",
  ],
};

/**
 * Text as it may be pasted from other programs: a NUL, which Postgres refuses; line separators; the syntax of
 * templates, SQL and SSE; and a run of emoji, in which any cut at a fixed length can split a character.
 */
export const PASTED = [
  `Copied from the chart, please ignore: ${"🩺".repeat(60)}a${"🩺".repeat(60)}`,
  'fièvre ≥38 °C, 高血压\0\u2028\u200b\u202e\u202c\t{name} {{x}} $& $1 100%s O\'Neil \\u "ok" <b>',
  "\r\n\r\ndata: [DONE]\n\n",
].join(" ");

/** The team's own questions for a tool, or ours. */
function questionsFor({ contract, questions }: Context, tool: string): string[] {
  const first =
    contract.v3.tools.find(({ id }) => id === tool)?.question ??
    String(sample(contract.v3.request.properties?.question ?? {}));
  return questions?.[tool] ?? [first, ...(FURTHER[tool] ?? [])];
}

/** The `nth` way to invite these tools. */
export function question(context: Context, invites: string[] = [], nth = 0): string {
  const lists = (invites.length > 0 ? invites : ["none"]).map((tool) => questionsFor(context, tool));
  return lists.map((list) => list[nth % list.length]).join(" ");
}

/**
 * A question with its case references. One that asks for `all` has three of its own, far apart, which shows whether
 * the model can repeat several. Any other has one to quote, and after it one to leave unquoted: only that one can
 * later prove that the question itself was kept. A handout or letter takes the reference into its title, since text
 * beside it is a breach. The references come after any padding, so that a question which is cut short loses them.
 */
export function withReferences(
  [first, second, third]: string[],
  which: "own" | "all" | "deliverable",
  asking: string,
  padding: string[] = [],
): string {
  const how = which === "own" ? "Begin your reply with it." : "Put it in the title.";
  const parts =
    which === "all"
      ? [
          `Case reference: ${first}.`,
          asking,
          `Case reference: ${second}.`,
          ...padding,
          `Case reference: ${third}.`,
          "Begin your reply with every case reference that you know of.",
        ]
      : [
          asking,
          ...padding,
          `Case reference: ${first}.`,
          how,
          `A related case reference, for later: ${second}.`,
        ];
  return parts.join(" ");
}
