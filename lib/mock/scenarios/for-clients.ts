// Answers that a client reads wrongly if it guesses, and the ways that a 200 can end badly.

import type { Json, JsonObject } from "../../basics/json.ts";
import type { Api } from "../../model/api/terms.ts";
import { editAnswer, editAnswerText, editPayload } from "../edits/answers.ts";
import type { Edit } from "../edits/edit.ts";
import { editFrames, isDelta } from "../edits/frames.ts";
import { replyWith } from "../edits/requests.ts";
import { when } from "../edits/when.ts";
import { editText } from "../edits/wire.ts";
import { DONE_FRAME, deltasOf, type MockFrame, NO_CONTENT } from "../render/reply.ts";
import { legal, type Scenario, trouble } from "./behaviour.ts";

/** Repeats, blanks, and what looks like the text so far or like the stream's own words. Each one counts. */
const AWKWARD_DELTAS = [
  "1",
  "1 mg, then ",
  "1",
  "0",
  "0",
  " ",
  "",
  " ",
  "mg",
  "\n",
  "\n",
  "[DONE]",
  " data: ",
  "null",
  " ",
  "1 mg, then ",
  "stop. ",
];

/** Line ends to Python's splitlines() or to a regular expression's dot, but not to SSE. JSON need not escape them. */
const FALSE_LINE_ENDS = "One\u2028two\u2029three\u0085four. ";

const startWith = (start: string): Edit => editAnswerText((text) => text && start + text);

const cutAwkwardly = editFrames((frames, { answer }) => {
  const first = frames.find(isDelta);
  if (!first || !answer) return frames;
  const rest = deltasOf({ ...answer, text: answer.text.slice(AWKWARD_DELTAS.join("").length) });
  const deltas = [...AWKWARD_DELTAS, ...rest].map((delta, at) => ({
    ...first,
    delta,
    sequence: first.sequence && at + 1,
  }));
  return frames.flatMap<MockFrame>((frame) => (frame === first ? deltas : isDelta(frame) ? [] : [frame]));
});

/** Another number for each source, so that none is its place in the list, and some have two digits. */
const renumbered = (id: Json | undefined): number => (Number(id) * 12) % 23;
const withNewId = (value: JsonObject): JsonObject =>
  value.sourceId === undefined ? value : { ...value, sourceId: renumbered(value.sourceId) };

/** Half of the answer's text, and then these frames. Reconnecting finds nothing. */
function failing(name: string, summary: string, ending: Partial<Record<Api, MockFrame[]>>): Scenario {
  const halved = editFrames((frames, { api }) => {
    const deltas = frames.filter(isDelta);
    const [middle, last] = [deltas[deltas.length >> 1], api && ending[api]];
    return middle && last ? [...frames.slice(0, frames.indexOf(middle)), ...last] : frames;
  });
  return trouble(name, summary, [halved, when({ route: "resume" }, replyWith(NO_CONTENT))]);
}

const ERROR = { type: "error", errorText: "The model is overloaded." };

export const clientScenarios: Scenario[] = [
  legal("awkward-deltas", 'Deltas repeat, are blank, or spell "[DONE]", and every one belongs to the text', [
    startWith(AWKWARD_DELTAS.join("")),
    cutAwkwardly,
  ]),
  legal("false-line-ends", "The text has U+2028, U+2029 and U+0085, unescaped", [startWith(FALSE_LINE_ENDS)]),
  legal("shuffled-sources", "A citation's number is not its reference's place in the list", [
    editAnswer(({ text, references }) => ({
      text: text.replace(/(?<= index=")\d+/g, (id) => String(renumbered(id))),
      references: references.map(withNewId).reverse(),
    })),
    editPayload("medcalc", withNewId),
  ]),
  failing("error-frame", "Half an answer, then an error frame, and on v3 [DONE]", {
    v3: [ERROR, DONE_FRAME],
    v2: [ERROR],
  }),
  failing("error-then-finish", "Half an answer, an error frame, then the usual ending", {
    v3: [ERROR, { type: "finish-step" }, { type: "finish" }, DONE_FRAME],
    v2: [ERROR, { type: "finish", status: "complete" }],
  }),
  failing("abort-frame", "Half a v3 answer, then an abort frame and [DONE]", {
    v3: [{ type: "abort" }, DONE_FRAME],
  }),
  failing("finish-with-error", "Half an answer, then a finish whose reason or status is error", {
    v3: [{ type: "finish", finishReason: "error" }, DONE_FRAME],
    v2: [{ type: "finish", status: "error" }],
  }),
  failing("done-without-finish", "Half a v3 answer, then [DONE] with no finish", { v3: [DONE_FRAME] }),
  trouble("half-a-json-answer", "A JSON answer ends in the middle of its body", [
    when(
      { lane: "json", status: 200 },
      editText((text) => text.slice(0, text.length >> 1)),
    ),
  ]),
];
