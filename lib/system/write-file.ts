import { appendFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { messageOf, SetupError } from "../model/setup-error.ts";

/** Writes beside the file and then renames, so that no reader ever finds half of it. */
export function writeWhole(file: string, text: string | Iterable<string>): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, "");
    for (const part of typeof text === "string" ? [text] : text) appendFileSync(draft, part);
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw new SetupError(`Cannot write ${file}: ${messageOf(error)}.`);
  }
}
