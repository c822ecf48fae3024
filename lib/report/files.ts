import { existsSync, mkdirSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import type { Report } from "../model/report.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";
import { writeWhole } from "../system/files.ts";
import { renderHtml } from "./html.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";

const FILES = [
  "exchanges.har",
  "junit.xml",
  "report.md",
  "report.html",
  "checklist.md",
  "checklist.html",
  "report.json",
] as const;

export type Outputs = Partial<Record<(typeof FILES)[number], () => string | Iterable<string>>>;

export function reportOutputs(report: Report): Outputs {
  return {
    "junit.xml": () => renderJunit(report),
    "report.md": () => renderMarkdown(report),
    "report.html": () => renderHtml(report),
    "report.json": () => `${JSON.stringify(report, null, 2)}\n`,
  };
}

/** What only paying again would bring back. */
const PAID_FOR = ["exchanges.har", "checklist.md", "checklist.html"];

/** Node's own recursive mkdir hangs on a path under /proc. */
function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  if (dirname(folder) !== folder) makeFolder(dirname(folder));
  mkdirSync(folder);
}

function holdsPaidRun(folder: string): boolean {
  const har = join(folder, "exchanges.har");
  return existsSync(har) && /"command":\s*"(run|onboard)"/.test(readFileSync(har).toString("utf8", 0, 1000));
}

/**
 * Proves that the folder can be written, and clears an earlier run's reports from it, so that a run which dies
 * leaves none that could pass for its own. A `free` command leaves alone what was paid for, and its `input`.
 * Returns the function that writes the new reports.
 */
export function openOut(folder: string | undefined, free?: { input?: string }): (outputs: Outputs) => void {
  if (folder === undefined) return () => {};
  const isInput = (file: string): boolean =>
    free?.input !== undefined && existsSync(file) && realpathSync(file) === realpathSync(free.input);
  let names: (typeof FILES)[number][];
  try {
    makeFolder(resolve(folder));
    const kept = free && holdsPaidRun(folder) ? PAID_FOR : [];
    names = FILES.filter((name) => !kept.includes(name) && !isInput(join(folder, name)));
    const trial = join(folder, `.${process.pid}.tmp`);
    writeFileSync(trial, "");
    for (const file of [trial, ...names.map((name) => join(folder, name))]) rmSync(file, { force: true });
  } catch (error) {
    throw new SetupError(`Cannot write reports to ${folder}: ${messageOf(error)}. Give another --out.`);
  }
  return (outputs) => {
    // report.json goes last: once it is there, so are the others.
    for (const name of names) {
      const render = outputs[name];
      if (render) writeWhole(join(folder, name), render());
    }
  };
}
