import { accessSync, constants, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SetupError } from "../basics/setup-error.ts";
import type { Report } from "../model/reports/report.ts";
import { type Exchange, holdsAnswer } from "../model/runs/exchange.ts";
import type { Recording } from "../model/runs/recording.ts";
import type { RunFacts } from "../recording/archive.ts";
import { renderHar } from "../recording/har.ts";
import { Journal } from "../recording/journal.ts";
import { makeFolder, OWNER_ONLY, writeWhole } from "../system/files.ts";
import { FILE_NAMES, type FileName, HAR } from "./folder/names.ts";
import {
  createRun,
  DISPOSABLE,
  RUNNING,
  RUNS,
  type RunName,
  removeOldRuns,
  removeRun,
} from "./folder/runs.ts";
import { clearTop, publish } from "./folder/top.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderHtml } from "./pages/report.ts";

export type Outputs = Partial<Record<FileName, () => string | Iterable<string>>>;

export function reportOutputs(report: Report): Outputs {
  return {
    "junit.xml": () => renderJunit(report),
    "report.md": () => renderMarkdown(report),
    "report.html": () => renderHtml(report),
    "report.json": () => `${JSON.stringify(report, null, 2)}\n`,
  };
}

/** What the folder needs to know of the command that writes to it. */
interface Writer extends RunName {
  /** Its answers cost money. */
  pays: boolean;
  /** The file that it reads, which is never replaced. */
  input?: string;
  /** `--keep`. */
  keep?: number;
}

/** The folder of `--out`. A command writes to a folder of its own in runs/, and copies its files to the top when it finishes. */
export class OutFolder {
  /** Why each file that could not be written was not. One failure never keeps the next file from being tried. */
  readonly failures = new Map<string, string>();
  readonly #out: string;
  readonly #writer: Writer;
  /** The files that it leaves where they are: its input, and the checklist unless it makes a new one. */
  readonly #kept: string[];
  /** This run's own folder, once something has been written. */
  run: string | undefined;
  #journal: Journal | undefined;

  /** Checks that the folder can be written, and clears its top level of files that could be mistaken for this run's. */
  constructor(out: string, writer: Writer) {
    this.#out = out;
    this.#writer = writer;
    const willWrite = (name: string): boolean =>
      FILE_NAMES.includes(name as FileName) &&
      (writer.command === "onboard" || !name.startsWith("checklist"));
    const checklist = FILE_NAMES.filter((name) => !willWrite(name)).map((name) => join(out, name));
    this.#kept = [writer.input ?? [], checklist].flat();
    try {
      makeFolder(join(out, RUNS));
      for (const folder of [out, join(out, RUNS)]) accessSync(folder, constants.W_OK);
      const foreignFiles = clearTop(out, this.#kept).filter(willWrite);
      if (foreignFiles.length > 0) throw new Error(notOurs(foreignFiles));
    } catch (error) {
      throw new SetupError(`Cannot write reports to ${out}: ${messageOf(error)}. Give another --out.`).about(
        "out",
      );
    }
  }

  /** Starts the recording on disk. */
  begin(run: RunFacts): void {
    this.#attempt(HAR, (file) => {
      this.#journal = new Journal(file, run);
    });
  }

  append(exchange: Exchange): void {
    try {
      this.#keepIfPaidOrReal([exchange]);
      this.#journal?.add(exchange);
    } catch {
      // The exchange is still in memory. `record` tries again, and reports what it cannot write.
    }
  }

  /** Removes the folder of a run that could not start. */
  discard(): void {
    this.#closeJournal();
    this.#attempt("", removeRun);
    this.run = undefined;
  }

  /** Writes the finished recording, in place of what was appended. */
  record(recording: Recording): void {
    this.#closeJournal();
    this.#attempt(HAR, (file) => {
      this.#keepIfPaidOrReal(recording.exchanges);
      writeWhole(file, renderHar(recording), OWNER_ONLY);
    });
  }

  /** Writes to this run's own folder, as often as is wanted. */
  write(outputs: Outputs): void {
    for (const name of FILE_NAMES) {
      const render = outputs[name];
      if (render) this.#attempt(name, (file) => writeWhole(file, render()));
    }
  }

  /** Makes this run's files the ones at the top, and removes old runs. */
  finish(): void {
    const [out, { keep }] = [this.#out, this.#writer];
    this.#attempt("", (run) => {
      const foreignFiles = publish(out, run, this.#kept);
      if (foreignFiles.length > 0)
        throw new SetupError(`In ${out}, ${notOurs(foreignFiles)}. This run's is in ${run}.`);
      // A run that lost a file, or could not start, must not take the place of a whole one.
      const isWhole = this.failures.size === 0 && existsSync(join(run, "report.json"));
      removeOldRuns(out, run, isWhole ? keep : undefined);
    });
    if (this.run) rmSync(join(this.run, RUNNING), { force: true });
  }

  #keepIfPaidOrReal(exchanges: Exchange[]): void {
    const { command, pays } = this.#writer;
    if (this.run && exchanges.some((it) => command === "proxy" || (pays && holdsAnswer(it))))
      rmSync(join(this.run, DISPOSABLE), { force: true });
  }

  /** `name` is a file in this run's folder, or empty for the folder itself. */
  #attempt(name: FileName | "", write: (path: string) => void): void {
    try {
      this.run ??= createRun(this.#out, this.#writer);
      write(join(this.run, name));
      this.failures.delete(name);
    } catch (error) {
      const cause = messageOf(error);
      this.failures.set(
        name,
        error instanceof SetupError ? cause : `Cannot write to ${this.#out}: ${cause}.`,
      );
    }
  }

  #closeJournal(): void {
    this.#journal?.close();
    this.#journal = undefined;
  }
}

function notOurs(names: string[]): string {
  return `the suite did not write the ${names.join(" and ")} there, and will not replace ${names.length > 1 ? "them" : "it"}`;
}
