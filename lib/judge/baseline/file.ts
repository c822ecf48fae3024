import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Document } from "yaml";
import { isObject, type Json } from "../../basics/json.ts";
import { explaining } from "../../basics/setup-error.ts";
import { LANES } from "../../model/api/terms.ts";
import type { Place } from "../../model/reports/report.ts";
import { readUserText } from "../../system/files.ts";
import { parseYaml } from "../../system/yaml.ts";

/** Version 2 only adds `turn` and `case`, so a file of version 1 is read unchanged. */
export const BASELINE_VERSION = "2";
const TURNS = ["first", "follow-up"] as const;
const LIMIT_MIB = 1;
const FIELDS = ["check", "tool", "lane", "turn", "path", "case", "reason", "expires"];

/** A known failure. A part of its place that is left out stands for any. */
export interface Entry extends Place {
  check: string;
  /**
   * The label of the request that showed the failure. The entry can be removed once that request passes. It does not
   * narrow what the entry excuses.
   */
  case?: string;
  reason: string;
  /** The last day, in UTC, on which it excuses anything. */
  expires?: string;
}

export interface Baseline {
  file: string;
  entries: Entry[];
  /** The file as written, comments and all. */
  document: Document;
  lineEnd: "\n" | "\r\n";
}

/** With `toUpdate`, the file may be missing, but its folder must be writable. */
export function readBaseline(file: string, checkIds: string[], toUpdate: boolean): Baseline {
  const text = toUpdate && !existsSync(file) ? "" : readUserText(file, "the baseline", LIMIT_MIB);
  return explaining(`Cannot use the baseline ${file}`, () => {
    if (toUpdate) accessSync(dirname(file), constants.W_OK);
    // With this schema every value is text, so `path: 404` and a date need no quotes.
    const { document } = parseYaml(text, "failsafe");
    const entries = listed(document.toJS()).map((entry, at) => readEntry(entry, at + 1, checkIds));
    return { file, entries, document, lineEnd: text.includes("\r\n") ? "\r\n" : "\n" };
  });
}

const isBlank = (value: Json | undefined): boolean => !value || value === "null" || value === "~";

function listed(root: Json): Json[] {
  if (isBlank(root)) return [];
  if (!isObject(root)) throw new Error('it must hold "version: 2" and a list under "known:"');
  const { version = BASELINE_VERSION, known, ...rest } = root;
  if (![1, Number(BASELINE_VERSION)].includes(Number(version)))
    throw new Error(`its version is ${version}, and this suite reads versions 1 and ${BASELINE_VERSION}`);
  const [stray] = Object.keys(rest);
  if (stray !== undefined) throw new Error(`"${stray}" is not one of its fields (version, known)`);
  if (isBlank(known)) return [];
  if (!Array.isArray(known)) throw new Error('"known" must be a list, with a dash before each entry');
  return known;
}

function readEntry(written: Json, number: number, checkIds: string[]): Entry {
  const wrong = (cause: string): Error => new Error(`entry ${number} ${cause}`);
  if (!isObject(written)) throw wrong('needs the fields "check" and "reason"');
  const fields: Record<string, string> = {};
  for (const [name, value] of Object.entries(written)) {
    if (!FIELDS.includes(name)) throw wrong(`has the field "${name}"; the fields are ${FIELDS.join(", ")}`);
    if (typeof value === "object" && value !== null) throw wrong(`needs plain text as its ${name}`);
    if (!isBlank(value)) fields[name] = String(value).trim();
  }
  const { check, reason, tool, path, expires } = fields;
  if (!check || !reason) throw wrong(`has no ${check ? "reason" : "check"}`);
  if (!checkIds.includes(check))
    throw wrong(`names ${check}, which is not a check ("list checks" shows the ids)`);
  const lane = LANES.find((it) => it === fields.lane?.toLowerCase());
  if (fields.lane && !lane)
    throw wrong(`has the lane "${fields.lane}"; the lanes are ${LANES.join(" and ")}`);
  const turn = TURNS.find((it) => it === fields.turn?.toLowerCase());
  if (fields.turn && !turn)
    throw wrong(`has the turn "${fields.turn}"; the turns are ${TURNS.join(" and ")}`);
  if (expires && new Date(expires).toJSON()?.slice(0, 10) !== expires)
    throw wrong(`expires on "${expires}"; write a real day as YYYY-MM-DD`);
  return { check, reason, tool, lane, turn, path, case: fields.case, expires };
}
