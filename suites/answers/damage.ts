// Checks on text that is well formed but damaged: cut short, repeated, or with the model's own markup in it.

import { LANE_NAMES } from "../../lib/model/api/terms.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import { type FaultMark, markAt } from "../../lib/model/checks/mark.ts";
import { type Breach, unseen } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { type Answer, ofType, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";

/** How chat models mark their reasoning, their tool calls and the ends of their turns. */
const MARKUP =
  /<\/?(think(ing)?|reasoning|scratchpad|tool_(call|use|result|response)s?|function_(call|result)s?|invoke)\b[^<>]{0,80}>|<\|[\w ]{2,30}\|>|\[\/?(INST|TOOL_CALLS)]/i;
/** An answer has started again if this many of its first letters appear a second time. */
const OPENING_LETTERS = 40;

const texts = realAnswers.where(({ text }) => text.trim(), "no complete answer had text");

/** The case references are left out, since the suite itself asks for them at the start. */
function startsAgain(text: string): boolean {
  const letters = text.replace(/REF-\w+|case references?/gi, "").replace(/\P{L}/gu, "");
  const opening = letters.slice(0, OPENING_LETTERS);
  return letters.includes(opening, OPENING_LETTERS) && opening.length === OPENING_LETTERS;
}

/** A list, a heading or a table may end without a full stop, but a paragraph or a tag may not. */
function breaksOff(text: string): boolean {
  const line = text.trimEnd().slice(-2000).split("\n").at(-1) ?? "";
  const isProse = line.length > 40 && !/^\s*([-*+#|>]|\d+[.)])|(https?:\S+|REF-\w+)$/.test(line);
  return /<[a-z][^<>]*$/.test(line) || (isProse && /[\p{L}\p{N},]$/u.test(line));
}

/** An ending that itself says that the answer is not whole. */
function declaredPartial({ frames }: Answer): Breach[] {
  return ofType(frames, "finish").flatMap(({ number, json = {} }): Breach[] => {
    const isPartial = {
      finishReason: ["length", "content-filter", "interrupted"].some((it) => it === json.finishReason),
      status: typeof json.status === "string" && json.status !== "complete",
    };
    return (["finishReason", "status"] as const)
      .filter((name) => isPartial[name])
      .map((name) => ({
        frame: number,
        path: `/${name}`,
        mark: markAt(`/${name}`),
        message: `the finish frame has the ${name} ${quoted(json[name])}, so the answer was cut short`,
      }));
  });
}

function damageIn(answer: Answer, evidence: Evidence): Breach[] {
  const found = declaredPartial(answer);
  // If no answer ends with a full stop, that is the model's style and not a token limit.
  const isCut =
    found.length === 0 && breaksOff(answer.text) && texts.in(evidence).some(({ text }) => !breaksOff(text));
  const slip = (path: string, message: string, mark?: FaultMark) =>
    found.push({ path, message, mark, slip: true });
  const quote = MARKUP.exec(answer.text)?.[0];
  if (quote)
    slip("model's markup", `the text has the model's own markup, ${quoted(quote)}`, { in: "answer", quote });
  if (startsAgain(answer.text))
    slip(
      "second start",
      "the text starts again: the model repeats itself, or the server tried again after an error",
    );
  if (isCut)
    slip(
      "cut text",
      "the text breaks off in the middle of a sentence, as when the model meets its token limit",
    );
  return found;
}

/**
 * Ways in which one lane's code can damage text. `answers` is how many each lane needs before a difference counts. It
 * is higher for a trait that healthy text may have by chance.
 */
const TRAITS: [words: string, answers: number, has: (text: string) => boolean][] = [
  ["has HTML entities", 2, (text) => /&(amp|lt|gt|quot|#x?\w+);/.test(text)],
  ["has JSON escapes left in it", 2, (text) => /\\(n|"|u[\da-f]{4})/i.test(text)],
  [
    "has words run together",
    2,
    (text) => /[a-z]{30}/i.test(text) || text.split(/\s/).length < text.length / 14,
  ],
  ["has doubled spaces", 2, (text) => text.split(/\w {2}\w/).length > 3],
  ["breaks off in a sentence", 2, breaksOff],
  ["has no line break", 2, (text) => text.length > 120 && !text.includes("\n")],
  ["has no character outside ASCII", 4, (text) => !/[^\0-~]/.test(text)],
  ["has no Markdown", 4, (text) => !/\*\*|^(#|[-*] )/m.test(text)],
];

function setsLaneApart(answer: Answer, evidence: Evidence): Breach[] | ReturnType<typeof unseen> {
  const [same = [], other = []] = [true, false].map((it) =>
    texts.in(evidence).filter(({ lane }) => (lane === answer.lane) === it),
  );
  const samples = Math.min(same.length, other.length);
  if (samples < 2) return unseen("it takes two streamed and two JSON answers to compare them");
  return TRAITS.filter(
    ([, least, has]) =>
      samples >= least && same.every(({ text }) => has(text)) && !other.some(({ text }) => has(text)),
  ).map(([words]) => ({
    path: words,
    message: `the text ${words}, in all ${same.length} ${LANE_NAMES[answer.lane]} answers and in none of the ${other.length} others`,
  }));
}

export const damage: Section = (_, api) => {
  const { should } = withUsual({ source: reference(api, "response 200"), probes: [`${api}.ask.*`] });
  return [
    should(`${api}.answer.whole`, {
      statement: "An answer is not cut short, does not start again, and has none of the model's own markup",
      impact: "major",
      over: texts,
      slip: "some",
      cases: BOTH_LANES,
      test: damageIn,
    }),

    should(`${api}.answer.lanes-alike`, {
      statement: "Answer text is formatted the same way, whether it is streamed or sent as JSON",
      impact: "major",
      over: texts,
      test: setsLaneApart,
    }),
  ];
};
