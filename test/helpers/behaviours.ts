import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { toRunOptions } from "../../bin/flags.ts";
import { createProgram } from "../../bin/program.ts";
import { runConformance } from "../../commands/run.ts";
import { Slots } from "../../lib/run/slots.ts";
import { startThread } from "../../lib/system/thread.ts";
import { runAgainst, withMock } from "./run.ts";

// Runs against a named fault or scenario. Tests that share an event loop hold each other up for seconds, in which a
// whole answer can pass. So a run whose result depends on the clock gets a thread to itself, with its mock.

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

export const JOBS = {
  run: ({ edit, options }, given) => runAgainst(edit, { ...options, ...given }),
  rerun: ({ edit }, line) =>
    withMock(edit, ({ seed: _, ...target }) =>
      runConformance({ ...optionsIn(line), ...target, out: undefined }),
    ),
};

/** Such runs mostly wait. More at once would starve each other of the processor as they start. */
const slots = new Slots(4);
/** Threads are kept, since warming one up takes more work than a run does. */
const idle = [];

const inThread = (job, name, given) =>
  slots.use(async () => {
    const thread = idle.pop() ?? startThread("test/helpers/behaviour-thread");
    thread.ref();
    thread.postMessage({ job, name, given });
    const [report] = await once(thread, "message");
    thread.unref();
    idle.push(thread);
    return report;
  });

const doing = (job) => (behaviour, given) =>
  behaviour.edit.timed ? inThread(job, behaviour.name, given) : JOBS[job](behaviour, given);

/** A run with these options, and with those that the fault or scenario needs. */
export const runWith = doing("run");

/** A run with the options of this rerun line, and no others. */
export const rerunWith = doing("rerun");
