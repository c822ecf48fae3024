// The files at the top of `--out`, which are copies of the latest finished run's, and of the latest checklist.

import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, existsSync, lstatSync, realpathSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makeFolder, OWNER_ONLY, unlessGone } from "../../system/files.ts";
import { beginningOf, FILE_NAMES, type FileName, HAR, isSuitesFile, piecesOf } from "./names.ts";
import { DISPOSABLE, folderFor, type RunName, removeIfEmpty, runsIn } from "./runs.ts";

/** Version 0.1.0 kept a paid run's reports here, beside its exchanges.har, when a later run had paid for nothing. */
export const LAST_PAID = "last-paid";
/** That later run's recording. */
const UNPAID_HAR = "exchanges.unpaid.har";
/**
 * Two commands that finish together may mix their files. A command that notices this copies its own again, up to this
 * many times.
 */
const PUBLISHING_TRIES = 5;

/** A place where the suite may have left a file, and the files that can say which run it belongs to. */
type Place = [path: string, name: FileName, namedBy: string[]];

/**
 * Each file is moved before the file that says which run it is from, so that the next command can finish the job if
 * this one is killed.
 */
const PLACES: Place[] = [
  ...FILE_NAMES.map((name): Place => [join(LAST_PAID, name), name, [join(LAST_PAID, "report.json"), HAR]]),
  ...FILE_NAMES.filter((name) => name !== HAR).map(
    (name): Place => [name, name, name.startsWith("checklist") ? [HAR, "report.json"] : ["report.json", HAR]],
  ),
  [UNPAID_HAR, HAR, [UNPAID_HAR]],
  [HAR, HAR, [HAR]],
];

/**
 * Takes the suite's files away from the top, and returns the names of those that are not the suite's. A file is removed
 * only if a run's folder has the same bytes. One that an earlier release wrote, or a person edited, is moved into runs/.
 * The files in `kept` stay.
 */
export function clearTop(out: string, kept: string[]): string[] {
  const foreignFiles = PLACES.filter(([path, name, namedBy]) =>
    unlessGone(() => {
      const file = join(out, path);
      if (!lstatSync(file).isFile()) return true;
      const stays = isAmong(file, kept);
      if (!runsIn(out).some(({ folder }) => hasSameBytes(file, join(folder, name)))) {
        if (!isSuitesFile(file, name)) return !stays;
        const run = namedBy.map((it) => runNamedIn(join(out, it))).find(Boolean) ?? unnamedRun(file);
        const folder = folderFor(out, run, (it) => !existsSync(join(it, name)));
        makeFolder(folder);
        rmSync(join(folder, DISPOSABLE), { force: true });
        (stays ? copyFileSync : renameSync)(file, join(folder, name));
        if (name === HAR) chmodSync(join(folder, name), OWNER_ONLY);
      } else if (!stays) rmSync(file, { force: true });
      return false;
    }),
  );
  removeIfEmpty(join(out, LAST_PAID));
  return foreignFiles.map(([path]) => path);
}

/** Copies a finished run's files to the top. Returns the names that it left out, because another program's file has them. */
export function publish(out: string, run: string, kept: string[]): string[] {
  const isKept = (name: string): boolean => isAmong(join(out, name), kept);
  const own = FILE_NAMES.filter((name) => existsSync(join(run, name)) && !isKept(name));
  const draftOf = (name: string): string => join(run, `${name}.${process.pid}.tmp`);
  for (let tries = 1; ; tries++) {
    try {
      for (const name of own) copyFileSync(join(run, name), draftOf(name));
      const foreignFiles = clearTop(out, kept);
      for (const name of own) if (!foreignFiles.includes(name)) renameSync(draftOf(name), join(out, name));
      const isMixed = FILE_NAMES.filter((name) => !foreignFiles.includes(name) && !isKept(name)).some(
        (name) => existsSync(join(out, name)) && !hasSameBytes(join(out, name), join(run, name)),
      );
      if (!isMixed || tries === PUBLISHING_TRIES) return own.filter((name) => foreignFiles.includes(name));
    } finally {
      for (const name of own) rmSync(draftOf(name), { force: true });
    }
  }
}

function isAmong(file: string, others: string[]): boolean {
  return others.some((other) => unlessGone(() => realpathSync(file) === realpathSync(other)));
}

function hasSameBytes(file: string, other: string): boolean {
  const hashOf = (path: string): string => {
    const hash = createHash("sha256");
    for (const piece of piecesOf(path)) hash.update(piece);
    return hash.digest("hex");
  };
  return (
    unlessGone(() => lstatSync(file).size === lstatSync(other).size && hashOf(file) === hashOf(other)) ===
    true
  );
}

/** A report and a recording both begin with these fields, so even one that is cut short has them. */
function runNamedIn(file: string): RunName | undefined {
  const text = unlessGone(() => lstatSync(file).isFile() && beginningOf(file)) || "";
  const [command = "run", runId, startedAt] = [
    /"command": ?"([a-z]+)"/,
    /"runId": ?"([\da-z]{6})/,
    /"startedAt": ?"(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d+Z)"/,
  ].map((field) => field.exec(text)?.[1]);
  return runId && startedAt ? { command, runId, startedAt } : undefined;
}

function unnamedRun(file: string): RunName {
  return { command: "run", runId: "000000", startedAt: lstatSync(file).mtime.toISOString() };
}
