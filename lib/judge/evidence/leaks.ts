import { type Path, pathOf } from "../../basics/json.ts";
import type { Result } from "../../model/reports/report.ts";

export type IsLeaked = (path: Path) => boolean;

/** The fields that leaked anywhere in a run. */
export interface Leaks {
  /** Whether a field is one of them, at any position in a list and under any parent. */
  isLeaked: IsLeaked;
  /** Whether raw text from the server names one, or is a piece of a payload that may hold one. */
  mayShow(text: string): boolean;
}

export function leaksIn(results: Result[]): Leaks {
  const pointers = results.flatMap(({ findings }) => findings.flatMap(({ leaks = [] }) => leaks));
  const leaks = [...new Set(pointers)].map(pathOf);
  if (leaks.length === 0) return { isLeaked: () => false, mayShow: () => false };
  const endsWith = (path: Path, steps: string[]): boolean =>
    steps.length <= path.length &&
    steps.every((step, at) => step === "*" || step === String(path.at(at - steps.length)));
  // A payload that is streamed in pieces leaks inside a string, where no pointer reaches.
  const pieces = "inputTextDelta";
  const names = new Set([pieces, ...leaks.map((steps) => steps.findLast((step) => step !== "*") ?? "")]);
  // Broken JSON may quote a name otherwise, or not at all. A name may also be spelt with escapes.
  const signs = [...names].flatMap((name) => [JSON.stringify(name).slice(0, -1), `'${name}`, `${name}:`]);
  signs.push("\\u", "\\/");
  return {
    isLeaked: (path) => path[0] === pieces || leaks.some((steps) => endsWith(path, steps)),
    mayShow: (text) => signs.some((sign) => text.includes(sign)),
  };
}
