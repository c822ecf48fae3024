import { createContext, Script } from "node:vm";
import { SetupError } from "../basics/setup-error.ts";

/** Seconds of processor time. Work on an ordinary spec takes milliseconds. */
const LIMIT_SECONDS = 4;

const call = new Script("work()");
let context: { work?: () => unknown } | undefined;

/**
 * Runs synchronous work whose length a user's file decides. No timer could interrupt it, but V8 can, even inside a
 * regular expression. `what` is the subject of the error's sentence. On a busy machine the work may be started again.
 */
export function withinTimeLimit<T>(
  what: string | (() => string),
  work: () => T,
  waitSeconds = LIMIT_SECONDS * 1.25,
): T {
  const before = process.cpuUsage();
  context ??= createContext();
  context.work = work;
  try {
    return call.runInContext(context, { timeout: waitSeconds * 1000, displayErrors: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    const { user, system } = process.cpuUsage(before);
    if (user + system < LIMIT_SECONDS * 1e6) return withinTimeLimit(what, work, waitSeconds * 3);
    throw new SetupError(
      `${typeof what === "string" ? what : what()} takes more than ${LIMIT_SECONDS} s. Simplify it.`,
    );
  }
}
