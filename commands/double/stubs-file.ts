import { dig, type Json } from "../../lib/basics/json.ts";
import { messageOf, SetupError } from "../../lib/basics/setup-error.ts";
import { counted } from "../../lib/basics/text.ts";
import type { Contract } from "../../lib/contract/contract.ts";
import { readUserText } from "../../lib/system/files.ts";
import { lineOf, parseYaml, type Yaml } from "../../lib/system/yaml.ts";
import { type VettedStub, vetStub } from "./stub.ts";

export const STUBS_LIMIT_MIB = 8;
/** A file may begin with the item `version: 1`. One without it is version 1. */
const VERSION = 1;

/** Reads a YAML or JSON list of stubs. Refuses it with every mistake, each with its line. */
export function readStubs(file: string, contract: Contract, scenarios: string[]): VettedStub[] {
  const refuse = (cause: string): SetupError => new SetupError(`Cannot use the stubs in ${file}: ${cause}`);
  const text = readUserText(file, "the stubs", STUBS_LIMIT_MIB);
  let [yaml, list]: [Yaml?, Json?] = [];
  try {
    yaml = parseYaml(text);
    // The round trip refuses an alias that holds itself.
    list = JSON.parse(JSON.stringify(yaml.document.toJS() ?? null));
  } catch (error) {
    throw refuse(`${messageOf(error).split("\n")[0]}.`);
  }
  if (list === null) throw refuse("it is empty. For no stubs, write [].");
  if (!Array.isArray(list))
    throw refuse(
      `line ${yaml.lineAt(yaml.document.contents?.range[0] ?? 0)} does not begin a list. Begin each stub with "- ", or put them in [brackets].`,
    );
  const version = dig(list, 0, "version");
  if (version !== undefined && String(version) !== String(VERSION))
    throw refuse(
      `line ${lineOf(yaml, [0])}: this suite reads "version: ${VERSION}". For a later one, upgrade it.`,
    );

  const isVersion = (item: Json, at: number): boolean =>
    at === 0 && version !== undefined && Object.keys(item ?? {}).length === 1;
  const vetted = list.map((item, at) => (isVersion(item, at) ? [] : vetStub(item, contract, scenarios)));
  const lines = vetted
    .flatMap((mistakes, at) =>
      Array.isArray(mistakes)
        ? mistakes.map(({ path, message }) => ({ line: lineOf(yaml, [at, ...path]), message }))
        : [],
    )
    .sort((a, b) => a.line - b.line)
    .map(({ line, message }) => `line ${line}: ${message}`);
  if (lines.length > 0) throw refuse(`${counted(lines.length, "mistake")}.`).listing(lines);
  return vetted.filter((it): it is VettedStub => !Array.isArray(it));
}
