import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { toRunOptions } from "../../bin/flags.ts";
import { createProgram } from "../../bin/program.ts";
import { runConformance } from "../../commands/run.ts";
import { withSimulation } from "./run.ts";

/** The options that a shell and the command line make of a rerun line. */
function optionsIn(line) {
  const words = execFileSync("sh", ["-c", `printf '%s\\0' ${line.replace("npm run conform --", "")}`]);
  const program = createProgram();
  assert.deepEqual(program.parseOptions(words.toString().split("\0").slice(0, -1)), {
    operands: [],
    unknown: [],
  });
  return toRunOptions(program.opts());
}

/** A run against a fault with the options of this rerun line, and no others. */
export const rerunWith = ({ edit }, line) =>
  withSimulation(edit, ({ seed: _, ...target }) =>
    runConformance({ ...optionsIn(line), ...target, out: undefined }),
  );
