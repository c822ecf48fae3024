import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Exchange, holdsAnswer } from "../model/exchange.ts";
import type { Recording } from "../model/recording.ts";
import type { Report } from "../model/report.ts";
import { messageOf, SetupError } from "../model/setup-error.ts";
import { paidRunIn, type RunFacts, renderHar } from "../recording/har.ts";
import { Journal } from "../recording/journal.ts";
import { writeWhole } from "../system/files.ts";
import { renderJunit } from "./junit.ts";
import { renderMarkdown } from "./markdown.ts";
import { renderHtml } from "./pages/report.ts";

const HAR = "exchanges.har";
/** The recording of a run that has paid for nothing, while exchanges.har holds one that did. */
const UNPAID_HAR = "exchanges.unpaid.har";
/** The folder where the last paid run's reports wait for a newer paid run. */
export const LAST_PAID = "last-paid";

const CHECKLISTS = ["checklist.md", "checklist.html"] as const;
/** In the order of writing. report.json goes last: once it is there, the others have been tried. */
const REPORTS = ["junit.xml", "report.md", "report.html", ...CHECKLISTS, "report.json"] as const;

export type Outputs = Partial<Record<(typeof REPORTS)[number], () => string | Iterable<string>>>;

export function reportOutputs(report: Report): Outputs {
  return {
    "junit.xml": () => renderJunit(report),
    "report.md": () => renderMarkdown(report),
    "report.html": () => renderHtml(report),
    "report.json": () => `${JSON.stringify(report, null, 2)}\n`,
  };
}

/** What the folder needs to know of the command that writes to it. */
interface Writer {
  /** Its answers cost money. */
  pays: boolean;
  writesChecklist: boolean;
  /** The file that it reads, which is never replaced. */
  input?: string;
}

/** The folder of `--out`. Its reports are always this run's, and a paid run gives way only to a newer paid one. */
export class OutFolder {
  /** Why each file that could not be written was not. One failure never keeps the next file from being tried. */
  readonly failures: string[] = [];
  readonly #folder: string;
  readonly #writer: Writer;
  #holdsPaidRun: boolean;
  #journal: Journal | undefined;

  /** Proves that the folder can be written, and clears it of reports that could pass for this run's. */
  constructor(folder: string, writer: Writer) {
    this.#folder = folder;
    this.#writer = writer;
    try {
      makeFolder(resolve(folder));
      writeFileSync(this.#path(`.${process.pid}.tmp`), "");
      const paidRun = paidRunIn(this.#path(HAR));
      this.#holdsPaidRun = paidRun !== undefined;
      const stale = REPORTS.filter(
        (name) => !this.#holdsPaidRun || writer.writesChecklist || !name.startsWith("checklist"),
      );
      if (paidRun !== undefined && paidRun === this.#reportedRun()) this.#setAside(stale);
      this.#remove(`.${process.pid}.tmp`, ...stale, UNPAID_HAR, this.#har);
    } catch (error) {
      throw new SetupError(`Cannot write reports to ${folder}: ${messageOf(error)}. Give another --out.`);
    }
  }

  /** Says where an earlier paid run is, if this one has not replaced it. */
  get kept(): string | undefined {
    if (!this.#holdsPaidRun || this.#isInput(HAR)) return undefined;
    const reports = existsSync(this.#path(LAST_PAID)) ? `, and its reports in ${this.#path(LAST_PAID)}` : "";
    return `The last paid run is kept in ${this.#path(HAR)}${reports}.`;
  }

  /** Starts the recording on disk. */
  begin(run: RunFacts): void {
    this.#attempt(this.#har, (file) => {
      this.#journal = new Journal(file, run);
    });
  }

  append(exchange: Exchange): void {
    try {
      if (!this.#journal) return;
      this.#journal.add(exchange);
      if (!this.#holdsPaidRun || !this.#paidFor(exchange)) return;
      renameSync(this.#path(UNPAID_HAR), this.#path(HAR));
      this.#dropEarlierRun();
    } catch {
      // The exchange is still in memory. `record` tries again, and reports what it cannot write.
    }
  }

  /** Removes the recording of a run that could not start. */
  discard(): void {
    this.#closeJournal();
    this.#attempt(this.#har, () => this.#remove(this.#har));
  }

  /** Writes the finished recording, in place of what was appended. */
  record(recording: Recording): void {
    this.#closeJournal();
    if (this.#isInput(HAR)) return;
    const replaces = this.#holdsPaidRun && recording.exchanges.some((it) => this.#paidFor(it));
    this.#attempt(replaces ? HAR : this.#har, (file) => {
      writeWhole(file, renderHar(recording));
      if (replaces) this.#dropEarlierRun();
    });
  }

  write(outputs: Outputs): void {
    for (const name of REPORTS) {
      const render = outputs[name];
      if (render) this.#attempt(name, (file) => writeWhole(file, render()));
    }
  }

  get #har(): string {
    return this.#holdsPaidRun ? UNPAID_HAR : HAR;
  }

  #paidFor(exchange: Exchange): boolean {
    return this.#writer.pays && holdsAnswer(exchange);
  }

  #dropEarlierRun(): void {
    this.#holdsPaidRun = false;
    this.#remove(UNPAID_HAR, ...CHECKLISTS, ...REPORTS.map((name) => join(LAST_PAID, name)));
    const aside = this.#path(LAST_PAID);
    if (existsSync(aside) && readdirSync(aside).length === 0) rmdirSync(aside);
  }

  #reportedRun(): string | undefined {
    const file = this.#path("report.json");
    return existsSync(file) ? /"runId":\s*"(.*?)"/.exec(readFileSync(file, "utf8"))?.[1] : undefined;
  }

  /** What is there already was written by the paid run itself, and not by a later `judge`. */
  #setAside(names: string[]): void {
    makeFolder(resolve(this.#path(LAST_PAID)));
    for (const name of names) {
      const [from, to] = [this.#path(name), this.#path(join(LAST_PAID, name))];
      if (existsSync(from) && !existsSync(to) && !this.#isInput(name)) renameSync(from, to);
    }
  }

  #attempt(name: string, write: (file: string) => void): void {
    const file = this.#path(name);
    try {
      if (!this.#isInput(name)) write(file);
    } catch (error) {
      const message = messageOf(error);
      this.failures.push(error instanceof SetupError ? message : `Cannot write ${file}: ${message}.`);
    }
  }

  #closeJournal(): void {
    this.#journal?.close();
    this.#journal = undefined;
  }

  #remove(...names: string[]): void {
    for (const name of names) if (!this.#isInput(name)) rmSync(this.#path(name), { force: true });
  }

  #isInput(name: string): boolean {
    const [file, input = ""] = [this.#path(name), this.#writer.input];
    return existsSync(file) && existsSync(input) && realpathSync(file) === realpathSync(input);
  }

  #path(name: string): string {
    return join(this.#folder, name);
  }
}

/** Node's own recursive mkdir hangs on a path under /proc. */
function makeFolder(folder: string): void {
  if (existsSync(folder)) return;
  if (dirname(folder) !== folder) makeFolder(dirname(folder));
  mkdirSync(folder);
}
