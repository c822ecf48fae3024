import { matches } from "../../model/glob.ts";
import type { Path } from "../../model/json.ts";
import type { Finding, Result } from "../../model/report.ts";

export type IsLeaked = (path: Path) => boolean;

/** The steps of the JSON Pointer in a finding's place, which may follow a word: "400 /error/code". */
export function stepsOf(at: string | undefined): string[] | undefined {
  const steps = at?.match(/(?:^| )\/(.*)/s)?.[1]?.split("/");
  return steps?.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** The fault is that the field is there at all, so its value may be something that nobody was meant to see. */
export function isLeak({ impact }: Result, { message }: Finding): boolean {
  return impact === "critical" || message.includes("is not documented");
}

/** The paths of the fields that leaked. When the fault is that a tool's call is shown at all, its payload did. */
function leaksIn(results: Result[]): string[][] {
  return results.flatMap((result) =>
    result.findings
      .filter((it) => isLeak(result, it))
      .flatMap(({ at, place }) => {
        const steps = stepsOf(place.path) ?? stepsOf(at);
        return steps ? [steps] : matches(result.id, ["*.tools"]) ? [["input"], ["output"]] : [];
      }),
  );
}

/** Whether a field is one that leaked anywhere in the run, at any position in a list and under any parent. */
export function leakedFields(results: Result[]): IsLeaked {
  const leaks = leaksIn(results);
  const endsWith = (path: Path, steps: string[]): boolean =>
    steps.length <= path.length &&
    steps.every((step, at) => step === "*" || step === String(path.at(at - steps.length)));
  // A payload that is streamed in pieces leaks inside a string, where no pointer reaches.
  const inPieces = leaks.length > 0;
  return (path) => leaks.some((steps) => endsWith(path, steps)) || (inPieces && path[0] === "inputTextDelta");
}

/** Whether raw text from the server names a field that leaked, or is a piece of a payload that may hold one. */
export function mayShowLeak(results: Result[]): (text: string) => boolean {
  const names = new Set(leaksIn(results).flatMap((steps) => steps.findLast((step) => step !== "*") ?? []));
  const quoted = [...names, "inputTextDelta"].map((name) => JSON.stringify(name).slice(0, -1));
  // A name may also be spelt with escapes.
  const signs = names.size > 0 ? [...quoted, "\\u", "\\/"] : [];
  return (text) => signs.some((sign) => text.includes(sign));
}
