// Reads vera-conform.yaml against spec/config.schema.json. No message quotes a value, which may be a secret.

import { dirname, isAbsolute, join } from "node:path";
import { visit } from "yaml";
import { dig, isObject, items, type Json, type JsonObject, pathOf } from "../../lib/basics/json.ts";
import { explaining } from "../../lib/basics/setup-error.ts";
import { suggestion } from "../../lib/contract/explain/meant.ts";
import { formatSchema } from "../../lib/contract/formats.ts";
import { violations } from "../../lib/contract/validate.ts";
import { KEY_VARIABLES } from "../../lib/model/api/terms.ts";
import { readUserText } from "../../lib/system/files.ts";
import { lineOf, parseYaml, type Yaml } from "../../lib/system/yaml.ts";
import { type NamedOption, OPTIONS, rangeInWords, splitList } from "../job/option-table.ts";

const LIMIT_MIB = 1;
const SETTINGS = OPTIONS.filter(({ only }) => only !== "flag");

/** One key of the file, with its value as the flag of that name would give it. */
export interface Setting {
  option: NamedOption;
  value: Json;
  line: number;
}

export function readConfig(file: string): Setting[] {
  const text = readUserText(file, "the config file", LIMIT_MIB);
  return explaining(`Cannot use ${file}`, () => settingsOf(parseYaml(text), dirname(file)));
}

function settingsOf(yaml: Yaml, folder: string): Setting[] {
  refuseBareGlobs(yaml);
  const json: Json = yaml.document.toJS() ?? {};
  if (!isObject(json)) throw new Error('it does not hold keys and values, such as "profile: free"');
  const [first] = violations(formatSchema("config"), json)
    .map(({ path }) => ({ line: lineOf(yaml, pathOf(path)), what: explain(pathOf(path), json) }))
    .sort((a, b) => a.line - b.line);
  if (first) throw new Error(`line ${first.line}: ${first.what}`);
  return Object.entries(json).flatMap(([key, value = null]) =>
    SETTINGS.filter((option) => option.key === key).map((option) => ({
      option,
      value: asFlagGives(value, option, folder),
      line: lineOf(yaml, [key]),
    })),
  );
}

/** To YAML, a word that begins with `*` is an alias. */
function refuseBareGlobs({ document, lineAt }: Yaml): void {
  visit(document, {
    Alias(_, alias) {
      if (!alias.resolve(document))
        throw new Error(`line ${lineAt(alias.range?.[0] ?? 0)}: put a glob that begins with * in quotes`);
    },
  });
}

function explain(path: string[], json: JsonObject): string {
  const [key = ""] = path;
  if (key === "version") return "its format is not version 1. Upgrade the suite.";
  const option = SETTINGS.find((it) => it.key === key);
  if (!option && /(?<!cert.)keys?(_|$)/i.test(key))
    return `keys never come from a file. Set ${KEY_VARIABLES.main} in the environment.`;
  if (!option) {
    // A line that lacks the space after its colon is read as one key, with its value in it.
    const name = /^[\w-]{0,40}/.exec(key)?.[0] ?? "";
    const known = ["version", ...SETTINGS.map((it) => it.key)];
    const hint = name === key ? suggestion(name, known) : " Put a space after its colon.";
    return `"${name}" is not a setting.${hint || " The settings are the long flags of --help, without their dashes."}`;
  }
  const value = dig(json, ...path);
  if (value === null || value === "") return `${key} has an empty value. Fill it in, or remove it.`;
  if (key === "questions")
    return "questions takes a list of questions, none of them blank, under each tool's id or under none.";
  return `${key} takes ${describe(option)}${option.list ? ", or a list of them" : ""}.${probably(value, option)}`;
}

function describe({ name, value, takes }: NamedOption): string {
  if (typeof takes === "object") return rangeInWords(takes);
  if (!value) return "true or false";
  return name === "header" ? '"Name: value"' : "text";
}

function probably(value: Json | undefined, { takes, list, value: named }: NamedOption): string {
  const text = String(value).trim();
  if (typeof value === "object") return Array.isArray(value) && !list ? " It takes no list." : "";
  if (!named) {
    if (/^(y|yes|on|1|true)$/i.test(text)) return " Did you mean true?";
    return /^(n|no|off|0|false)$/i.test(text) ? " Did you mean false?" : "";
  }
  if (typeof takes !== "object") return " Put it in quotes.";
  if ("oneOf" in takes)
    return text.includes(",") && list ? " Put a list in [brackets]." : suggestion(text, takes.oneOf);
  const [, digits, unit = ""] =
    (typeof value === "string" && /^(\d{1,7}(?:\.\d+)?) ?(s|m|min|h)?$/.exec(text)) || [];
  return digits
    ? ` Did you mean ${Number(digits) * ({ m: 60, min: 60, h: 3600 }[unit] ?? 1)}, with no quotes or unit?`
    : "";
}

/**
 * Converts a value to what its flag would give. One value becomes a list of one, a map of headers becomes a line for
 * each, and a path is resolved against the file's folder.
 */
function asFlagGives(value: Json, { takes, list }: NamedOption, folder: string): Json {
  const located = (it: Json): Json =>
    takes === "path" && typeof it === "string" && !isAbsolute(it) ? join(folder, it) : it;
  if (list) {
    const lines = (it: Json): Json[] =>
      isObject(it) ? Object.entries(it).map((pair) => pair.join(": ")) : [it];
    const words = (it: Json): Json[] => (list === "commas" ? splitList(String(it)) : [it]);
    return items([value].flat()).flatMap(lines).flatMap(words).map(located);
  }
  if (!isObject(value)) return located(value);
  return Object.fromEntries(Object.entries(value).map(([name, it = []]) => [name, [it].flat()]));
}
