// Finds the report that a run is compared with, and whose history it carries on.

import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SetupError } from "../../lib/basics/setup-error.ts";
import { isSameTarget } from "../../lib/judge/history.ts";
import type { Report } from "../../lib/model/reports/report.ts";
import { readReport } from "../../lib/recording/stored.ts";
import { runsIn } from "../../lib/report/folder/runs.ts";
import { LAST_PAID } from "../../lib/report/folder/top.ts";
import type { Options } from "./options.ts";

export type FindPrevious = (target: string) => Report | undefined;

/**
 * A file that `--previous` names is read at once, since it may be at the top of `--out`, which is about to be cleared.
 * If it cannot be used, the user gets a notice, and the newest readable report in `--out` is used instead.
 */
export function previousFinder(
  command: Report["command"],
  options: Options,
  checkIds: string[],
): FindPrevious {
  const { previous, out, mock, name, onNotice } = options;
  const read = (file: string): Report | undefined => {
    try {
      const report = readReport(file, "the previous report");
      if (report.results.some(({ id }) => checkIds.includes(id))) return report;
      throw new SetupError(
        `${file} is the report of "${report.command}", and has none of this run's checks.`,
      );
    } catch (error) {
      onNotice?.(`${messageOf(error)} The run goes on without it.`);
      return undefined;
    }
  };
  const exists = previous !== undefined && existsSync(previous);
  if (previous !== undefined && !exists)
    onNotice?.(`There is no ${previous} to compare with. The run goes on without it.`);
  const folder = exists && statSync(previous).isDirectory() ? previous : undefined;
  const named = exists && !folder ? read(previous) : undefined;

  /** The newest report of this command on this target. `otherTarget` allows another's, if there is none. */
  const newestIn = (top: string, target: string, otherTarget: boolean): Report | undefined => {
    const runs = runsIn(top).filter((run) => run.command === command);
    const folders = [...runs.map((run) => run.folder), ...(otherTarget ? [top, join(top, LAST_PAID)] : [])];
    let other: Report | undefined;
    for (const file of folders.map((it) => join(it, "report.json")).filter((it) => existsSync(it))) {
      const report = read(file);
      if (report?.command !== command) continue;
      if (isSameTarget(report, { target, mock, name })) return report;
      if (otherTarget) other ??= report;
    }
    return other;
  };
  const find: FindPrevious = (target) => {
    const given = folder ? newestIn(folder, target, true) : named;
    if (folder && !given) onNotice?.(`${folder} holds no report of "${command}" to compare with.`);
    return given ?? (out === undefined ? undefined : newestIn(out, target, false));
  };
  // Search only once, before this run has a report of its own. The proxy asks again each time that it writes one.
  let found: [Report | undefined] | undefined;
  return (target) => {
    found ??= [find(target)];
    return found[0];
  };
}
