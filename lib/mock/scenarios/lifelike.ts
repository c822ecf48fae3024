// Legal scenarios that behave more like a real model than the default mock, which is quick and tidy.

import { editAnswer } from "../edits/answers.ts";
import type { Edit } from "../edits/edit.ts";
import { editFrames, frameType, insertAfter, isDelta } from "../edits/frames.ts";
import { all, when } from "../edits/when.ts";
import { editPieces } from "../edits/wire.ts";
import type { MockFrame } from "../render/reply.ts";
import { totalDelay } from "../render/wire.ts";
import { legal, type Scenario } from "./behaviour.ts";

/** A model that searches before it writes can be silent for this long. */
export const SILENCE_MS = 20_000;

const longSilence = all(
  {
    settings: (it) => ({
      ...it,
      answerMs: SILENCE_MS + it.answerMs,
      firstTextMs: SILENCE_MS + (it.firstTextMs ?? 0),
    }),
  },
  // The frames before the text would otherwise be spread over the wait, and break the silence.
  editPieces((pieces) => {
    const first = pieces.findIndex(({ bytes }) => bytes.includes('"text-delta"'));
    const waitMs = totalDelay(pieces.slice(0, first + 1));
    return pieces.map((it, at) => (at > first ? it : { ...it, delayMs: at === first ? waitMs : 0 }));
  }),
);

const isToolFrame = (frame: MockFrame): boolean => frameType(frame)?.startsWith("tool-") === true;

/** Half of the text, then any tool calls and the end of the step, then the rest under another id. */
const inParts: Edit = editFrames((frames) => {
  const deltas = frames.filter(isDelta);
  const [first, middle] = [deltas[0], deltas[deltas.length >> 1]];
  if (!first || !middle || middle === first) return frames;
  const rest = frames.filter((frame) => !isToolFrame(frame));
  const id = `${first.id}-2`;
  const hasSteps = frames.some((frame) => frameType(frame) === "start-step");
  return [
    ...rest.slice(0, rest.indexOf(middle)),
    { type: "text-end", id: first.id },
    ...frames.filter(isToolFrame),
    ...(hasSteps ? [{ type: "finish-step" }, { type: "start-step" }] : []),
    { type: "text-start", id },
    ...rest
      .slice(rest.indexOf(middle))
      .map((it) => (typeof it === "object" && it.id === first.id ? { ...it, id } : it)),
  ];
});

/** The events that Vera's own public client reads. No document gives their data, so that is made up. */
const PROGRESS = [
  "search-steps",
  "search-progress",
  "search-progress-summary",
  "search-reasoning",
  "dynamic-reasoning-step",
  "reasoning-for-step",
  "reasoning-for-step-complete",
  "suggest",
].map((name) => ({ type: `data-${name}`, data: { text: "This is no answer text." } }));

const TAGS = ["guideline", "drug", "prior_auth", "patient_material"]
  .map((name) => `<${name}>Mock text in a tag.</${name}>`)
  .join("\n");

export const lifelikeScenarios: Scenario[] = [
  legal("text-in-parts", "The text comes in two parts, with any tool call between them", [inParts]),
  legal("long-silence", `An answer is silent for ${SILENCE_MS / 1000} s before its first text`, [
    longSilence,
  ]),
  legal(
    "progress-and-links",
    "v2 has progress events, citations as links and tags in its text, as Vera's own public client expects",
    when(
      { api: "v2", refused: false },
      insertAfter("workflow-run-id", ...PROGRESS),
      editAnswer(({ text, referenceMap = {} }) => ({
        text: `${text.replace(/\[(\d+)](?!\()/g, (marker, n) => (referenceMap[n] ? `${marker}(${referenceMap[n]})` : marker))}\n\n${TAGS}`,
      })),
    ),
  ),
];
