import type { JsonObject } from "../../basics/json.ts";
import { type Content, type MockToolCall, NOTICE, type Prompt } from "./answer.ts";

export interface CannedTool {
  invitedBy: RegExp;
  sentence?: string;
  reference?: JsonObject;
  call?: Pick<MockToolCall, "payload" | "carrier">;
  /** The payloads of further calls in the same turn, each with the words that ask for it. */
  further?: [RegExp, JsonObject][];
}

export const CANNED_TOOLS: Record<string, CannedTool> = {
  drug: {
    invitedBy: /dose|dosing|drug|amoxicillin/i,
    sentence: '<cite index="4-1">A monograph would give the dose here.</cite>',
    reference: { sourceId: 4, kind: "drug", title: "Amoxicillin" },
  },
  medcalc: {
    invitedBy: /score|CHA2DS2|calculat/i,
    sentence: 'A calculator would show its result here: <calculator index="3"/>',
    reference: { sourceId: 3, kind: "calculator", title: "CHA₂DS₂-VASc" },
    call: {
      carrier: "output",
      payload: {
        calcId: "cha2ds2-vasc",
        title: "CHA₂DS₂-VASc",
        inputs: [
          { label: "Age", value: "≥75" },
          { label: "Hypertension", value: "yes" },
        ],
        sourceId: 3,
      },
    },
    further: [
      [
        /then \w+ HAS-BLED/,
        { calcId: "has-bled", title: "HAS-BLED", inputs: [{ label: "Age", value: ">65" }] },
      ],
      // No calculator has this name.
      [/Vantorre/, { calcId: null, title: null }],
    ],
  },
  patientHandout: {
    invitedBy: /handout/i,
    call: {
      carrier: "input",
      payload: {
        title: "Looking after yourself at home",
        content: `# Looking after yourself\n\n${NOTICE}\n\n- Care instructions would be listed here.`,
        language: "en",
      },
    },
  },
  priorAuth: {
    invitedBy: /prior.?auth|letter/i,
    call: {
      carrier: "input",
      payload: {
        title: "Request for prior authorization",
        content: `Dear reviewer,\n\n${NOTICE}\n\nThe case for coverage would be made here.`,
      },
    },
  },
};

const PAPERS: JsonObject[] = [
  {
    sourceId: 1,
    kind: "paper",
    title: "An Imaginary Guideline for Testing",
    firstAuthor: "Müller A",
    journal: "Journal of Mock Medicine",
    year: "2024",
    doi: "10.5555/mock.2024.001",
    isGuideline: true,
    evidenceStrength: "High",
  },
  {
    sourceId: 2,
    kind: "paper",
    title: "An Imaginary Cohort Study",
    firstAuthor: "Okafor N",
    journal: "Annals of Sample Data",
    year: "2021",
    isGuideline: false,
  },
];

const FIGURE: JsonObject = {
  sourceId: 5,
  kind: "figure",
  title: "An imaginary flow chart",
  imageUrl: "https://images.example/flow-chart.png",
};

const FINDINGS =
  '<cite index="1-2">A guideline would be summarised here</cite>, and ' +
  '<cite index="2-1">a cohort study would support it</cite>.\n\n<figure index="5"/>';

const SUGGESTIONS: JsonObject = {
  question_1: "What changes for an older patient?",
  question_2: "Which side effects matter most?",
  question_3: "When is a review due?",
};

export function v3Content(prompt: Prompt, tools: Record<string, CannedTool>): Content {
  const used = Object.entries(tools).filter(
    ([id, tool]) => prompt.tools.includes(id) && tool.invitedBy.test(prompt.question),
  );
  const toolCalls = used.flatMap(([tool, { call, further = [] }]) => {
    const more = further.filter(([words]) => words.test(prompt.question));
    const later = (call: MockToolCall): MockToolCall[] =>
      more.map(([, payload], at) => ({ ...call, id: `${call.id}-${at + 2}`, payload }));
    const first = call && { id: `call-${tool}`, tool, ...call };
    return first ? [first, ...later(first)] : [];
  });
  // A handout or a letter is the whole answer.
  const silent = toolCalls.some((call) => call.carrier === "input");
  const sentences = used.flatMap(([, tool]) => tool.sentence ?? []);
  return {
    text: silent ? "" : [NOTICE, FINDINGS, ...sentences].join("\n\n"),
    references: [
      ...PAPERS,
      ...used.flatMap<JsonObject>(([, tool]) => tool.reference ?? []),
      ...(silent ? [] : [FIGURE]),
    ],
    tools: used.map(([id]) => id),
    toolCalls,
    suggestions: prompt.suggestions ? SUGGESTIONS : undefined,
  };
}
