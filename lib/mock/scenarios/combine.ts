import { matches } from "../../basics/glob.ts";
import { SetupError } from "../../basics/setup-error.ts";
import { findNamed } from "../../contract/explain/meant.ts";
import type { Scenario } from "./behaviour.ts";
import { SCENARIOS } from "./index.ts";

const ENDINGS =
  "dropped-stream stalled-stream ends-mid-dose error-* abort-frame finish-with-error done-without-finish";

/** Conflicts. Each row is one behaviour, and the scenarios that set it. Only one scenario of a row can be chosen. */
const DECIDES: [what: string, globs: string][] = [
  ["what a question gets", `always-* hang question-too-long refusing ${ENDINGS}`],
  ["what a question gets", "always-* hang question-too-long refusing half-a-json-answer"],
  ["what a question gets", "always-* throttled*"],
  ["what is declined", "refusing nothing-refused"],
  ["how a stream ends", `socket-left-open ${ENDINGS}`],
  ["how v2's streams end", "done-after-v2-finish error-frame"],
  ["what a reconnect gets", `replay-or-204 ${ENDINGS}`],
  ["what the 21st request gets", "occasional-* one-524 one-plain-500"],
  ["what the main key has", "one-tool-key no-tool-key v2-only-key"],
  ["how long a thread is", "short-threads full-thread"],
  ["how long an answer takes", "instant long-pause long-silence"],
  ["how the bytes are divided", "split-frames tiny-chunks joined-frames"],
  ["how the text is cut", "awkward-deltas ends-mid-dose false-line-ends"],
  ["how sources are cited", "no-citations shuffled-sources"],
  ["how sources are cited", "no-citations progress-and-links"],
  ["how sources are numbered", "references-carried-over shuffled-sources"],
  ["whether tools are used", "tools-unused large-handout"],
  ["which fields are sent", "optional-fields-absent nullable-fields-null"],
  ["where v2's references are", "nested-data flat-v2-events"],
  ["v3's steps and text parts", "documented-shape optional-fields-absent step-tried-again"],
  ["v3's steps and text parts", "documented-shape text-in-parts"],
  ["v3's steps and text parts", "documented-shape sdk-frames"],
];

/** These edit the output of the other scenarios, so they are applied last, in this order. */
const LAST = [
  "heartbeats",
  "long-silence",
  "ids-and-retry",
  "other-spellings",
  "spare-blank-lines",
  "crlf",
  "split-frames",
  "tiny-chunks",
  "joined-frames",
  "early-headers",
];

/** The scenarios with these names, in the order in which to apply them. Refuses an unknown name, and two that conflict. */
export function combine(names: readonly string[]): Scenario[] {
  const named = names.map((name) => findNamed("scenario", SCENARIOS, name));
  for (const [what, globs] of DECIDES) {
    const [one, other] = [...new Set(names)].filter((name) => matches(name, globs.split(" ")));
    if (other)
      throw new SetupError(
        `The scenarios ${one} and ${other} conflict: each decides ${what}. Choose one.`,
      ).about("scenario");
  }
  return SCENARIOS.filter((it) => named.includes(it)).sort(
    (a, b) => LAST.indexOf(a.name) - LAST.indexOf(b.name),
  );
}
