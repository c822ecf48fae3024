// Reads vera-conform.yaml against spec/config.schema.json. No message quotes a value, which may be a secret.

import { dirname, isAbsolute, join } from "node:path";
import { visit } from "yaml";
import { suggestion } from "../../lib/contract/explain/meant.ts";
import { formatSchema } from "../../lib/contract/formats.ts";
import type { Schema } from "../../lib/contract/schema.ts";
import { type Problem, violations } from "../../lib/contract/validate.ts";
import { dig, isObject, items, type Json, type JsonObject, pathOf } from "../../lib/model/json.ts";
import { messageOf, SetupError } from "../../lib/model/setup-error.ts";
import { KEY_VARIABLES } from "../../lib/model/terms.ts";
import { readUserText } from "../../lib/system/files.ts";
import { lineOf, parseYaml, type Yaml } from "../../lib/system/yaml.ts";
import { type NamedOption, OPTIONS, splitList } from "../job/option-table.ts";

const LIMIT_MIB = 1;

/** One key of the file, with its value as the flag of that name would give it. */
export interface Setting {
  option: NamedOption;
  value: Json;
  line: number;
}

export function readConfig(file: string): Setting[] {
  const refuse = (cause: string): SetupError => new SetupError(`Cannot use ${file}: ${cause}`);
  const text = readUserText(file, "the config file", LIMIT_MIB);
  let [yaml, json]: [Yaml?, Json?] = [];
  try {
    yaml = parseYaml(text);
    refuseBareGlobs(yaml);
    json = yaml.document.toJS() ?? {};
  } catch (error) {
    throw refuse(`${messageOf(error)}.`);
  }
  if (!isObject(json)) throw refuse('it does not hold keys and values, such as "profile: free".');

  const schema = formatSchema("config");
  const problems = violations(schema, json).map((problem) => {
    const path = pathOf(problem.path);
    return { line: lineOf(yaml, path), what: explain(problem, path, schema, json) };
  });
  const [first] = problems.sort((a, b) => a.line - b.line);
  if (first) throw refuse(`line ${first.line}: ${first.what}`);

  return Object.entries(json).flatMap(([key, value = null]) =>
    OPTIONS.filter((option) => option.key === key).map((option) => ({
      option,
      value: asFlagGives(value, option, dirname(file)),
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

function explain({ keyword }: Problem, path: string[], schema: Schema, json: JsonObject): string {
  const [key = ""] = path;
  const due = schema.properties?.[key];
  if (!due && /(?<!cert.)keys?(_|$)/i.test(key))
    return `keys never come from a file. Set ${KEY_VARIABLES.main} in the environment.`;
  if (!due) {
    // A line that lacks the space after its colon is read as one key, with its value in it.
    const name = /^[\w-]{0,40}/.exec(key)?.[0] ?? "";
    const hint =
      name === key ? suggestion(name, Object.keys(schema.properties ?? {})) : " Put a space after its colon.";
    return `"${name}" is not a setting.${hint || " The settings are the long flags of --help, without their dashes."}`;
  }
  const value = dig(json, ...path);
  if (keyword === "const") return `its format is not version ${due.const}. Upgrade the suite.`;
  if (value === null || value === "") return `${key} has an empty value. Fill it in, or remove it.`;
  return `${key} takes ${describe(due)}.${probably(value, due)}`;
}

function typesOf({ type = [] }: Schema): string[] {
  return [type].flat();
}

function describe(schema: Schema): string {
  const types = typesOf(schema);
  const { minimum, maximum, items: item, enum: words } = schema;
  if (item) return `${describe(item)}, or a list of them`;
  if (words) return `one of ${words.join(", ")}`;
  if (types.includes("boolean")) return "true or false";
  if (types.includes("string")) return types.includes("object") ? '"Name: value"' : "text";
  if (types.includes("object"))
    return "a list of questions, none of them blank, under each tool's id or under none";
  const range = minimum === undefined ? "" : ` from ${minimum} to ${maximum}`;
  return `a ${types.includes("integer") ? "whole " : ""}number${range}`;
}

function probably(value: Json | undefined, due: Schema): string {
  const [text, types, words] = [String(value).trim(), typesOf(due), (due.items ?? due).enum?.map(String)];
  if (typeof value === "object") return Array.isArray(value) && !due.items ? " It takes no list." : "";
  if (words) return text.includes(",") && due.items ? " Put a list in [brackets]." : suggestion(text, words);
  if (types.includes("boolean")) {
    const meant =
      /^(y|yes|on|1|true)$/i.test(text) || (/^(n|no|off|0|false)$/i.test(text) ? false : undefined);
    return meant === undefined ? "" : ` Did you mean ${meant}?`;
  }
  if (types.includes("string")) return " Put it in quotes.";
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
