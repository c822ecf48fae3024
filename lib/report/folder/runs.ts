// The folders in runs/: their names, their order, and which of them may be removed.

import { existsSync, readdirSync, readFileSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { makeFolder, unlessGone } from "../../system/files.ts";
import { FILE_NAMES, type FileName, HAR } from "./names.ts";

export const RUNS = "runs";
/**
 * Marks a run with no paid answer and no real traffic, which may be deleted when it is old. A run without this file is
 * kept.
 */
export const DISPOSABLE = ".disposable";
/** Names the process that is still writing to a run's folder. */
export const RUNNING = ".running";
const DISPOSABLE_RUNS_KEPT = 10;

const NAME = /^(\d{8}T\d{6}Z)-([a-z]+)-[\da-z]{6}(-\d+)?$/;

export interface RunName {
  command: string;
  runId: string;
  startedAt: string;
}

export interface StoredRun {
  folder: string;
  command: string;
}

/** Such as runs/20270105T021407Z-run-8f2c1a. A number is added for as long as `isFree` refuses the name. */
export function folderFor(
  out: string,
  { command, runId, startedAt }: RunName,
  isFree: (folder: string) => boolean,
): string {
  const name = `${startedAt.replace(/[-:]|\.\d+/g, "")}-${command}-${runId.slice(0, 6)}`;
  for (let number = 1; ; number++) {
    const folder = join(out, RUNS, number === 1 ? name : `${name}-${number}`);
    if (isFree(folder)) return folder;
  }
}

/** Makes a new folder for a run, marked as running and disposable. */
export function createRun(out: string, name: RunName): string {
  const folder = folderFor(out, name, makeFolder);
  writeFileSync(join(folder, RUNNING), `${hostname()}\n${process.pid}\n`);
  writeFileSync(join(folder, DISPOSABLE), "");
  return folder;
}

/** Newest first, by the second in which they started, and then by their last change. */
export function runsIn(out: string): StoredRun[] {
  const names = unlessGone(() => readdirSync(join(out, RUNS))) ?? [];
  const runs = names.flatMap((name) => {
    const folder = join(out, RUNS, name);
    const [, started = "", command = ""] = NAME.exec(name) ?? [];
    const stats = started ? unlessGone(() => statSync(folder)) : undefined;
    return stats?.isDirectory() ? [{ folder, command, started, changed: stats.mtimeMs }] : [];
  });
  return runs.sort((a, b) => b.started.localeCompare(a.started) || b.changed - a.changed);
}

/** The newest recording in a folder that was some run's `--out`. What `judge` stores is a copy, so it comes last. */
export function newestRecording(out: string): string | undefined {
  const runs = runsIn(out);
  const folders = [...runs.filter(({ command }) => command !== "judge"), { folder: out }, ...runs];
  return folders.map(({ folder }) => join(folder, HAR)).find((file) => existsSync(file));
}

/**
 * Removes all but the newest `keep` runs of the kind that `own` is, paid or disposable, and all but the newest ten
 * disposable ones. A run under way is never removed.
 */
export function removeOldRuns(out: string, own: string, keep = Number.POSITIVE_INFINITY): void {
  const has = (folder: string, name: string): boolean => existsSync(join(folder, name));
  const runs = runsIn(out)
    .map(({ folder }) => folder)
    .filter((folder) => [...FILE_NAMES, DISPOSABLE].some((name) => has(folder, name)));
  const paid = runs.filter((folder) => !has(folder, DISPOSABLE));
  // A run with no report removes none that has one, so a long outage cannot end the history.
  const mayGo = (folder: string): boolean => has(own, "report.json") || !has(folder, "report.json");
  const free = runs.filter((folder) => !paid.includes(folder) && mayGo(folder));
  for (const folder of paid.includes(own) ? paid.slice(keep) : []) if (!isRunning(folder)) removeRun(folder);
  // The mark is read again once the run is known to have ended, since a paid answer may have come meanwhile.
  for (const folder of free.slice(Math.min(keep, DISPOSABLE_RUNS_KEPT)))
    if (!isRunning(folder) && has(folder, DISPOSABLE)) removeRun(folder);
}

/** Removes only the suite's own files, and the folder if that empties it. */
export function removeRun(folder: string): void {
  const isOwn = (name: string): boolean => FILE_NAMES.includes(name.replace(/\.\d+\.tmp$/, "") as FileName);
  const files = unlessGone(() => readdirSync(folder))?.filter(isOwn) ?? [];
  for (const name of [...files, RUNNING, DISPOSABLE]) rmSync(join(folder, name), { force: true });
  removeIfEmpty(folder);
}

export function removeIfEmpty(folder: string): void {
  unlessGone(() => readdirSync(folder).length === 0 && rmdirSync(folder));
}

/** A process on another machine, or in another container, cannot be asked, and so counts as running. */
function isRunning(folder: string): boolean {
  const [host, pid] = unlessGone(() => readFileSync(join(folder, RUNNING), "utf8"))?.split("\n") ?? [];
  if (host !== hostname()) return host !== undefined;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
}
