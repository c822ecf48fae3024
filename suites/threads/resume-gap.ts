// A reconnect may replay from the start, or send only the rest. Either way, no text may be lost between the two.

import { counted } from "../../lib/basics/text.ts";
import type { Evidence } from "../../lib/model/checks/check.ts";
import type { Breach } from "../../lib/model/checks/outcome.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import type { Exchange } from "../../lib/model/runs/exchange.ts";
import { type Answer, answerOf, ofType, replayOf, wholeStreams } from "../shared/subjects/answer.ts";
import { lastTurnBefore } from "../shared/subjects/threads.ts";

function sequencesOf(answer: Answer | undefined): number[] {
  return ofType(answer?.frames ?? [], "text-delta").flatMap(({ json }) =>
    typeof json?.sequence === "number" ? json.sequence : [],
  );
}

const skipIn = (numbers: number[]): number => numbers.findIndex((it, at) => it > (numbers[at - 1] ?? it) + 1);

/** Numbered deltas show a gap by themselves, on a server whose whole streams never skip a number. */
function skippedNumber(before: Answer | undefined, replay: Answer, evidence: Evidence): string | undefined {
  const usual = wholeStreams
    .in(evidence)
    .map(sequencesOf)
    .filter(({ length }) => length > 1);
  if (usual.length === 0 || usual.some((it) => skipIn(it) >= 0)) return undefined;
  const numbers = [...sequencesOf(before).slice(-1), ...sequencesOf(replay)];
  const at = skipIn(numbers);
  return at < 0 ? undefined : `delta ${quoted(numbers[at])} follows delta ${quoted(numbers[at - 1])}`;
}

/** Whether one text is the other with parts left out. */
function isPartOf(part: string, whole: string): boolean {
  let at = 0;
  for (let read = 0; read < whole.length; read++) if (whole[read] === part[at]) at++;
  return at === part.length;
}

/** The whole text is known from the first stream, or from another reconnect that replayed it from the start. */
function lostText(original: Answer, replay: Answer, evidence: Evidence): string | undefined {
  const others = evidence.flatMap(
    (it) => (replayOf(it) && lastTurnBefore(it, evidence) === original.exchange && replayOf(it)) || [],
  );
  const [whole] = [original, ...others]
    .filter((it) => it.whole && it.text.startsWith(original.text))
    .map(({ text }) => text)
    .sort((a, b) => b.length - a.length);
  if (whole === undefined || !isPartOf(replay.text, whole)) return undefined;
  const lost = whole.length - replay.text.length - (whole.endsWith(replay.text) ? original.text.length : 0);
  return lost > 0 ? `${counted(lost, "character")} of the answer are not in it` : undefined;
}

export function gapIn(turn: Exchange, replay: Answer, evidence: Evidence): Breach | undefined {
  const original = answerOf(turn);
  if (!original?.stream || !replay.whole || !replay.text) return undefined;
  const shown =
    skippedNumber(original.whole ? undefined : original, replay, evidence) ??
    lostText(original, replay, evidence);
  return shown === undefined
    ? undefined
    : { path: "a gap", message: `the reconnect leaves a gap in the text: ${shown}` };
}
