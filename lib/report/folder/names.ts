// The files of a run, and how to tell them from another program's files of the same names.

import { closeSync, openSync, readSync } from "node:fs";

export const HAR = "exchanges.har";

/**
 * How each file begins, in every release. They are written in this order, so if report.json is there, the rest were
 * tried.
 */
const BEGINNINGS = {
  [HAR]: /^{"log":{"version":"1\.2","creator":{"name":"vera-conformance"/,
  "junit.xml": /^<\?xml [^>]*>\s*<testsuites [^>]*>\s*<testsuite name="vera-conformance"/,
  "report.md": /^# Vera conformance: /,
  "report.html":
    /^<!doctype html>.{0,500}<title>([^<]* · Vera conformance|Vera conformance: [\w-]+)<\/title>/s,
  "checklist.md": /^# Vera onboarding checklist/,
  "checklist.html": /^<!doctype html>.{0,500}<title>[^<]*Vera onboarding checklist<\/title>/s,
  "checklist.json": /^{\s*"version": \d+,\s*"suiteVersion"/,
  "report.json": /^{\s*"schemaVersion": \d+,\s*"command": "\w+",.{0,1000}"suiteVersion"/s,
};

export type FileName = keyof typeof BEGINNINGS;
export const FILE_NAMES = Object.keys(BEGINNINGS) as FileName[];

/** A file in pieces of 256 KiB, since a recording can be larger than the memory that there is to spare. */
export function* piecesOf(file: string): Generator<Buffer, undefined> {
  const handle = openSync(file, "r");
  try {
    for (;;) {
      const piece = Buffer.allocUnsafe(2 ** 18);
      const length = readSync(handle, piece);
      if (length === 0) return;
      yield piece.subarray(0, length);
    }
  } finally {
    closeSync(handle);
  }
}

export function beginningOf(file: string): string {
  const [first] = piecesOf(file);
  return first?.toString() ?? "";
}

export function isSuitesFile(file: string, name: FileName): boolean {
  return BEGINNINGS[name].test(beginningOf(file));
}
