import { accessSync, constants, existsSync } from "node:fs";
import { dirname } from "node:path";
import type { Document } from "yaml";
import { isObject, type Json } from "../../basics/json.ts";
import { explaining, SetupError } from "../../basics/setup-error.ts";
import { LANES } from "../../model/api/terms.ts";
import { MISTAKE_KINDS } from "../../model/checks/outcome.ts";
import { type Conditions, IMPACTS, type Impact, TURNS } from "../../model/reports/finding.ts";
import { migrateEntry } from "../../recording/migrate.ts";
import { readUserText } from "../../system/files.ts";
import { parseYaml } from "../../system/yaml.ts";

export const BASELINE_VERSION = 3;
const LIMIT_MIB = 1;
const FIELDS = "check mistake path impact tools lanes turn case intermittent reason expires".split(" ");

/** A known failure: one finding, within its conditions. */
export interface Entry extends Conditions {
  check: string;
  /** An entry of an earlier format names none. It excuses any mistake at its `path`, or at any path if it has none. */
  mistake?: string;
  path?: string;
  /** The worst that it excuses. */
  impact: Impact;
  /** The failure comes and goes, so a run without it does not end the entry. */
  intermittent?: boolean;
  reason: string;
  /** The last day, in UTC, on which it excuses anything. */
  expires?: string;
}

/** What a baseline may name. */
export interface Known {
  checks: string[];
  tools: string[];
}

export interface Baseline {
  file: string;
  entries: Entry[];
  /** The file as written, comments and all. */
  document: Document;
  lineEnd: "\n" | "\r\n";
}

/** With `toUpdate`, the file may be missing, but its folder must be writable. */
export function readBaseline(file: string, known: Known, toUpdate: boolean): Baseline {
  const exists = existsSync(file);
  if (!exists && !toUpdate)
    throw new SetupError(
      `Cannot read the baseline ${file}: there is no such file. --update-baseline makes it.`,
    );
  const text = exists ? readUserText(file, "the baseline", LIMIT_MIB) : "";
  return explaining(`Cannot use the baseline ${file}`, () => {
    if (toUpdate) accessSync(dirname(file), constants.W_OK);
    // With this schema every value is text, so `path: 404` and a date need no quotes.
    const { document } = parseYaml(text, "failsafe");
    const entries = listed(document.toJS()).map((entry, at) => readEntry(entry, at + 1, known));
    return { file, entries, document, lineEnd: text.includes("\r\n") ? "\r\n" : "\n" };
  });
}

const isBlank = (value: Json | undefined): boolean => !value || value === "null" || value === "~";

function listed(root: Json): Json[] {
  if (isBlank(root)) return [];
  if (!isObject(root))
    throw new Error(`it must hold "version: ${BASELINE_VERSION}" and a list under "known:"`);
  const { version = BASELINE_VERSION, known, ...rest } = root;
  if (![1, 2, BASELINE_VERSION].includes(Number(version)))
    throw new Error(`its version is ${version}, and this suite reads versions 1 to ${BASELINE_VERSION}`);
  const [stray] = Object.keys(rest);
  if (stray !== undefined) throw new Error(`"${stray}" is not one of its fields (version, known)`);
  if (isBlank(known)) return [];
  if (!Array.isArray(known)) throw new Error('"known" must be a list, with a dash before each entry');
  return known;
}

function readEntry(written: Json, number: number, known: Known): Entry {
  const wrong = (cause: string): Error => new Error(`entry ${number} ${cause}`);
  if (!isObject(written)) throw wrong('needs the fields "check" and "reason"');
  const fields: Record<string, string[]> = {};
  for (const [name, value] of Object.entries(migrateEntry(written, known.tools))) {
    if (!FIELDS.includes(name)) throw wrong(`has the field "${name}"; the fields are ${FIELDS.join(", ")}`);
    const values = name === "tools" || name === "lanes" ? [value].flat() : [value];
    if (values.some((it) => typeof it === "object" && it !== null))
      throw wrong(`needs plain text as its ${name}`);
    if (!values.every(isBlank)) fields[name] = values.map((it) => String(it).trim());
  }
  const text = (name: string): string | undefined => fields[name]?.[0];
  const among = <T extends string>(name: string, words: readonly T[]): T[] | undefined =>
    fields[name]?.map((given) => {
      const word = words.find((it) => it === given.toLowerCase());
      if (!word) throw wrong(`has "${given}" as its ${name}; write ${words.join(" or ")}`);
      return word;
    });
  const [check, reason, expires] = ["check", "reason", "expires"].map(text);
  if (!check || !reason) throw wrong(`has no ${check ? "reason" : "check"}`);
  if (!known.checks.includes(check))
    throw wrong(`names ${check}, which is not a check ("list checks" shows the ids)`);
  const [impact] = among("impact", IMPACTS) ?? [];
  if (!impact) throw wrong("has no impact");
  if (expires && new Date(expires).toJSON()?.slice(0, 10) !== expires)
    throw wrong(`expires on "${expires}"; write a real day as YYYY-MM-DD`);
  const intermittent = among("intermittent", ["true", "false"])?.[0] === "true";
  if (intermittent && !expires) throw wrong('is intermittent, so it needs "expires", a day as YYYY-MM-DD');
  const conditions = {
    tools: fields.tools,
    lanes: among("lanes", LANES),
    turn: among("turn", TURNS)?.[0],
    case: text("case"),
  };
  return {
    check,
    mistake: among("mistake", MISTAKE_KINDS)?.[0],
    path: text("path"),
    impact,
    ...conditions,
    intermittent,
    reason,
    expires,
  };
}
