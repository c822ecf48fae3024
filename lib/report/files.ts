import { existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SetupError } from "../setup-error.ts";
import { writeWhole } from "../write-file.ts";
import { renderHtml } from "./html.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import type { Report } from "./model.ts";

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

/**
 * Proves that the folder can be written, and clears an earlier run's reports from it, so that a run which dies
 * leaves none that could pass for its own. `input` is a file that the run reads, and is never touched.
 * Returns the function that writes the new ones.
 */
export function openOut(folder: string | undefined, input?: string): (outputs: Outputs) => void {
  if (folder === undefined) return () => {};
  const isInput = (file: string): boolean =>
    input !== undefined && existsSync(file) && realpathSync(file) === realpathSync(input);
  const names = FILES.filter((name) => !isInput(join(folder, name)));
  try {
    mkdirSync(folder, { recursive: true });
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
