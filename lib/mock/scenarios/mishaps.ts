// Legal scenarios in which the model slips, the papers' data is untidy, or the network fails briefly.

import { dig, type JsonObject } from "../../basics/json.ts";
import { deriveSeed } from "../../generate/seed.ts";
import type { CheckId } from "../../model/api/ids.ts";
import { editAnswer, editAnswerText, editPrompt, setAnswer } from "../edits/answers.ts";
import type { Edit } from "../edits/edit.ts";
import { dropFrames, insertAfter, insertBefore, mapFrames } from "../edits/frames.ts";
import { setHeaders } from "../edits/replies.ts";
import { replyWith } from "../edits/requests.ts";
import { all, when } from "../edits/when.ts";
import { cutAfter } from "../edits/wire.ts";
import { textReply } from "../render/reply.ts";
import { legal, type Scenario, unsteady } from "./behaviour.ts";

const V3 = { api: "v3" } as const;
const besideDeliverable = (text: string): Edit => editAnswer((answer) => (answer.text ? {} : { text }));
const firstPaper = (fields: JsonObject): Edit =>
  editAnswer(({ references }) => ({
    references: references.map((it, at) => (at === 0 ? { ...it, ...fields } : it)),
  }));

/** Every kind of slip, with the checks that see it. */
export const SLIPS: Record<string, { edit: Edit; checks: CheckId[] }> = {
  "text beside a handout": { edit: besideDeliverable("Here it is."), checks: ["v3.payloads.no-text"] },
  "no text": { edit: setAnswer({ text: "" }), checks: ["v3.answer.not-empty", "v2.answer.not-empty"] },
  "no references beside a handout": {
    // A calculator's reference is the server's doing, so an answer that has one cannot slip in this way.
    edit: editAnswer(({ toolCalls }) =>
      toolCalls.length > 0 && toolCalls.every(({ carrier }) => carrier === "input") ? { references: [] } : {},
    ),
    checks: ["v3.payloads.references"],
  },
  "an unresolved citation": {
    edit: editAnswerText((text) => text.replace('index="2-1"', 'index="9-1"')),
    checks: ["v3.references.citations"],
  },
  "missing suggestions": {
    edit: setAnswer({ suggestions: undefined }),
    checks: ["v3.suggestions.when-asked"],
  },
  "a U+FFFD": {
    edit: editAnswerText((text) => text.replace("è", "\uFFFD")),
    checks: ["v3.answer.text-intact", "v2.answer.text-intact"],
  },
  "a paper that lacks a field": {
    edit: firstPaper({ journal: undefined }),
    checks: ["v2.references.fields"],
  },
  "a forgotten turn": {
    edit: editPrompt(({ history }) => ({ history: history.slice(4) })),
    checks: ["v3.memory.kept", "v2.memory.kept"],
  },
};

/** Each kind of slip, one time in so many. The same question slips in the same way, and a run's questions follow from its seed. */
export function slipping(oneIn: number): Edit {
  return all(
    ...Object.entries(SLIPS).map(([name, { edit }]) =>
      when(
        ({ body }) => deriveSeed(0, `${name} ${String(dig(body, "question")).slice(-200)}`) % oneIn === 0,
        edit,
      ),
    ),
  );
}

export const noisy = slipping(10);

const RESTART = { atCall: 60, ms: 1500 };
const oneRequest = (edit: Edit): Edit => when(({ index }) => index === 20, edit);

export const mishapScenarios: Scenario[] = [
  unsteady("noisy", "The model makes each kind of slip in one answer out of ten", [noisy]),
  legal("ignores-code-words", "The model never quotes a case reference", [
    editAnswer(({ text, toolCalls }) =>
      JSON.parse(JSON.stringify({ text, toolCalls }).replace(/REF-\w+/g, "")),
    ),
  ]),
  legal(
    "damaged-author",
    "An author's name always has a U+FFFD",
    firstPaper({ firstAuthor: "M\uFFFDller A" }),
    { warns: ["v3.answer.text-intact", "v2.answer.text-intact"] },
  ),
  unsteady("restart", "Every connection is reset for a second and a half", [
    when(
      ({ time }, { calls }) => calls.some((it) => it.index === RESTART.atCall && time < it.time + RESTART.ms),
      replyWith(textReply(500, "")),
      cutAfter(0, "reset"),
    ),
  ]),
  unsteady("one-524", "One request gets a CDN's timeout page", [
    oneRequest(replyWith(textReply(524, "<h1>A timeout occurred</h1>", "text/html"))),
  ]),
  unsteady("one-plain-500", "One request gets the host's plain-text 500", [
    oneRequest(replyWith(textReply(500, "FUNCTION_INVOCATION_FAILED"))),
  ]),
  legal(
    "flat-v2-events",
    "v2's references and evidence levels are at the top of their events",
    [
      mapFrames("data-references", ({ type, data }) => ({ type, references: data })),
      mapFrames("data-evidence-levels", ({ type, data }) => ({ type, evidenceLevels: data })),
    ],
    { warns: ["v2.references.fields"] },
  ),
  legal(
    "stopped-without-run",
    "A v2 request that is stopped has no run id",
    when(
      { api: "v2", refused: true },
      dropFrames("workflow-run-id"),
      setHeaders({ "x-workflow-run-id": undefined }),
    ),
    { warns: ["v2.stream.run-id", "v2.stream.headers"] },
  ),
  legal(
    "own-data-parts",
    "v3 has a data part with a name that v2 uses too",
    when(V3, insertBefore("finish", { type: "data-references", data: [] })),
    { warns: ["v3.stream.no-v2-events"] },
  ),
  legal(
    "refused-tool-call",
    "The model calls a tool that is off, and the SDK turns the call down",
    when(
      ({ body }) => dig(body, "tools") === undefined,
      insertAfter("start-step", {
        type: "tool-input-error",
        toolCallId: "c",
        toolName: "medcalc",
        input: {},
        errorText: "No such tool.",
      }),
    ),
    { warns: ["v3.tools.only-enabled"] },
  ),
  legal(
    "step-tried-again",
    "AI SDK 7 takes back a step's text and its stop call with reset-step",
    when(
      V3,
      insertAfter(
        "start-step",
        { type: "text-start", id: "void" },
        { type: "text-delta", id: "void", delta: "A false start." },
        { type: "tool-input-available", toolCallId: "void", toolName: "stop", input: {} },
        { type: "reset-step" },
      ),
    ),
  ),
];
