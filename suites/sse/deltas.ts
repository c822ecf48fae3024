import type { Api } from "../../lib/model/api/terms.ts";
import type { DeclaredCheck } from "../../lib/model/checks/check.ts";
import { markAt } from "../../lib/model/checks/mark.ts";
import type { Breach, MistakeKind } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import type { Frame } from "../../lib/model/runs/exchange.ts";
import { streams } from "../shared/subjects/answer.ts";
import { reference, should } from "../shared/topic.ts";

/** Correct text can repeat a few characters, as in "100 mg", but not this many. */
const LONG = 12;
/** This many short repeats in a row are not chance either. */
const IN_A_ROW = 3;

/** The first sign that the deltas were damaged on their way. */
function damage(frames: Frame[]): Breach | undefined {
  let [text, last, sequence] = ["", "", Number.NEGATIVE_INFINITY];
  let [growing, doubled, unpaired] = [0, 0, 0];
  for (const frame of frames) {
    if (frame.type === "text-start" || frame.type === "reset-step") sequence = Number.NEGATIVE_INFINITY;
    if (frame.type === "reset-step") [text, last] = ["", ""];
    const { delta, sequence: next } = frame.type === "text-delta" ? (frame.json ?? {}) : {};
    if (typeof delta !== "string" || delta === "") continue;
    const damaged = (mistake: MistakeKind, path: string, message: string, field = "/delta"): Breach => ({
      mistake,
      frame: frame.number,
      path,
      message,
      mark: markAt(field),
    });
    if (!delta.isWellFormed())
      return damaged(
        "cut",
        "half a character",
        "the text delta holds half a character (a lone UTF-16 surrogate)",
      );
    if (typeof next === "number" && next <= sequence)
      return damaged(
        "out-of-order",
        "/sequence",
        `the text delta's sequence is ${quoted(next)}, which is not above the ${quoted(sequence)} before it`,
        "/sequence",
      );

    const wordy = /\p{L}/u.test(delta);
    growing = wordy && last !== "" && delta.length > last.length && delta.startsWith(last) ? growing + 1 : 0;
    const holdsAll =
      wordy && delta !== last && text.length >= LONG && delta.length >= text.length && delta.startsWith(text);
    if ((growing >= IN_A_ROW - 1 && last.length > IN_A_ROW) || holdsAll)
      return damaged(
        "wrong-value",
        "repeated text",
        "the text delta repeats the text before it, where it must hold only new text",
      );
    unpaired = delta === last ? 0 : unpaired + 1;
    doubled = unpaired > 1 ? 0 : doubled + Number(delta === last && wordy);
    if (delta === last && wordy && (delta.length >= LONG || doubled >= IN_A_ROW))
      return damaged("twice", "repeated text", "the same text delta was sent twice in a row");
    [text, last, sequence] = [text + delta, delta, typeof next === "number" ? next : sequence];
  }
  return undefined;
}

export function deltaCheck(api: Api): DeclaredCheck {
  return should(`${api}.stream.deltas`, {
    impact: "major",
    statement: "Each text delta is new text, in order, and of whole characters",
    source: reference(api, "response 200"),
    probes: [`${api}.ask.*`],
    over: streams.where(({ text }) => text, "no stream had text"),
    test: ({ frames }) => damage(frames),
  });
}
