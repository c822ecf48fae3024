import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, resolve } from "node:path";
import { explaining, messageOf, SetupError } from "../basics/setup-error.ts";

const MIB = 2 ** 20;
/** The mode of a file that only its owner may read. */
export const OWNER_ONLY = 0o600;

/** Reads a file that the user named, refusing one past the limit before loading it. */
export function readUserFile(file: string, what: string, limitMib: number): Buffer {
  return explaining(`Cannot read ${what} ${file}`, () => {
    const stats = statSync(file, { throwIfNoEntry: false });
    if (!stats) throw new Error("there is no such file");
    if (stats.isDirectory()) throw new Error("it is a folder. Name the file in it");
    if (stats.size > limitMib * MIB) throw new Error(`it is larger than the limit of ${limitMib} MiB`);
    return readFileSync(file);
  });
}

/** The same, as UTF-8 text without any byte order mark. */
export function readUserText(file: string, what: string, limitMib: number): string {
  return decoded(readUserFile(file, what, limitMib), `${what} ${file}`);
}

/** The same, from standard input. */
export async function readInputText(what: string, limitMib: number): Promise<string> {
  const parts: Buffer[] = [];
  let size = 0;
  for await (const part of process.stdin) {
    parts.push(part);
    size += part.length;
    if (size > limitMib * MIB)
      throw new SetupError(`Cannot read ${what}: it is larger than the limit of ${limitMib} MiB.`);
  }
  return decoded(Buffer.concat(parts), what);
}

function decoded(bytes: Buffer, what: string): string {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes);
  } catch {
    throw new SetupError(`Cannot read ${what}: it is not UTF-8 text. Save it as UTF-8.`);
  }
}

/** Turns CR and CRLF into LF. In YAML a lone CR ends a line, but the parser would continue a comment past it. */
export function withLineFeeds(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** Writes beside the file and then renames, so that no reader ever finds half of it. */
export function writeWhole(file: string, text: string | Iterable<string>, mode?: number): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    const handle = openSync(draft, "w", mode);
    try {
      for (const part of typeof text === "string" ? [text] : text) writeFileSync(handle, part);
    } finally {
      closeSync(handle);
    }
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new SetupError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}

/** Makes a folder and its parents, and returns whether it is new. Node's own recursive mkdir hangs on a path under /proc. */
export function makeFolder(folder: string): boolean {
  const parent = dirname(resolve(folder));
  if (parent !== resolve(folder) && !existsSync(parent)) makeFolder(parent);
  try {
    mkdirSync(folder);
    return true;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
}

/** For a file that is not there, or that another process has just removed, this gives undefined. */
export function unlessGone<T>(use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    if (["ENOENT", "ENOTDIR"].includes((error as NodeJS.ErrnoException).code ?? "")) return undefined;
    throw error;
  }
}
