// The reports of a run that could not start. There is no report.json, so history and --last-failed pass over such a run.

import { printableLines } from "../basics/text.ts";
import type { Outputs } from "./files.ts";
import { renderJunitError } from "./junit.ts";

/** `cause` is the error's message, with its secrets masked. */
export function notRunOutputs(cause: string, startedAt: string): Outputs {
  // An indented block is shown as it is, whatever a server put in it.
  const block = printableLines(cause).replace(/^/gm, "    ");
  return {
    "junit.xml": () => renderJunitError(cause),
    "report.md": () =>
      `# Vera conformance: could not run\n\nThe run of ${startedAt} has no verdict, for this reason:\n\n${block}\n`,
  };
}
