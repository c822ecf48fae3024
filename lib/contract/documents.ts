// Reads a spec or an overlay from a file: JSON, YAML, or a Markdown page with OpenAPI blocks, as Vera publishes them.

import { createHash } from "node:crypto";
import { dig, isObject, type Json, type JsonObject, parseJson } from "../basics/json.ts";
import { explaining, SetupError } from "../basics/setup-error.ts";
import { readUserText, withLineFeeds } from "../system/files.ts";
import { withinTimeLimit } from "../system/time-limit.ts";
import { DEEPEST, parseYaml, TOO_DEEP } from "../system/yaml.ts";

const LIMIT_MIB = 5;
const MOST_VALUES = 2_000_000;
const FENCED = /^(`{3,})[^\n`]*\n(.*?)(?:^\1[ \t]*$|(?!.))/gms;
const VERSION_LINE = /^(\{?\s*)?"?openapi"?:/m;
/** Matches YAML whose first path is not indented: it begins its line, or shares one with `paths:`. */
const UNINDENTED = /(^|\s)paths:\s\/\S*:\s/;
const LOST_INDENTATION =
  "its OpenAPI block has lost its indentation, as text that is copied from a web page does. Download the page as Markdown";

export interface Document {
  file: string;
  content: JsonObject;
  text: string;
}

export function readDocument(file: string, what: string): Document {
  const text = readUserText(file, what, LIMIT_MIB);
  const parts = explaining(`${file} cannot be ${what}, as JSON or YAML`, () =>
    blocksOf(withLineFeeds(text)).map(parse),
  );
  if (!parts.every(isObject)) throw new SetupError(`${file} cannot be ${what}: it does not hold an object.`);
  return { file, content: parts.reduce((all, part) => merged(all, part)), text };
}

/** A page's OpenAPI blocks, or else the whole text. */
function blocksOf(text: string): string[] {
  const fenced = [...text.matchAll(FENCED)].map(([, , block = ""]) => block);
  const blocks = fenced.filter((block) => VERSION_LINE.test(block));
  return blocks.length > 0 ? blocks : [text];
}

function parse(text: string): Json {
  const json = parseJson(text);
  if (json === undefined && UNINDENTED.test(text)) throw new Error(LOST_INDENTATION);
  // What aliases share stays shared, so there may be any number of them.
  const yaml = json === undefined ? parseYaml(text).document : undefined;
  const content: Json = yaml
    ? withinTimeLimit("merging its aliases", () => yaml.toJS({ maxAliasCount: -1 }))
    : json;
  nodesIn(content);
  return content;
}

/** Every object and list, each once however many aliases it has. Throws if they nest too deep. */
function nodesIn(content: Json): Set<object> {
  const nodes = new Set<object>();
  const inner = (values: unknown[]): object[] => [
    ...new Set(values.filter((it) => typeof it === "object" && it !== null)),
  ];
  let level = inner([content]);
  for (let depth = 0; level.length > 0; depth++) {
    if (depth === DEEPEST) throw new Error(TOO_DEEP);
    for (const node of level) nodes.add(node);
    level = inner(level.flatMap(Object.values));
  }
  return nodes;
}

/** Every word in the names and values, in lower case. */
export function wordsIn(contents: Json[]): Set<string> {
  const nodes = contents.flatMap((it) => [...nodesIn(it)]);
  const texts = new Set(nodes.flatMap((node) => (Array.isArray(node) ? node : Object.entries(node).flat())));
  const scalars = [...texts].filter((it) => typeof it !== "object" || it === null);
  return new Set(
    scalars.flatMap(
      (it) =>
        String(it)
          .toLowerCase()
          .match(/[\w/-]+/g) ?? [],
    ),
  );
}

/** A copy with each YAML alias written out, so that an overlay changes only its own target. */
export function withoutAliases(content: JsonObject): JsonObject {
  let count = 0;
  const text = JSON.stringify(content, (_, value) => {
    if (++count > MOST_VALUES)
      throw new Error(`it has more than ${MOST_VALUES} values with its YAML aliases written out. Use $refs`);
    return value;
  });
  return JSON.parse(text);
}

/** Two OpenAPI documents as one. Where both have an operation or a component, the later one's is taken whole. */
export function merged(earlier: JsonObject, later: JsonObject): JsonObject {
  const join = (a: Json | undefined, b: Json | undefined, levels: number): Json | undefined => {
    if (levels === 0 || !isObject(a) || !isObject(b)) return b ?? a;
    const names = Object.keys({ ...a, ...b });
    return Object.fromEntries(names.map((name) => [name, join(dig(a, name), dig(b, name), levels - 1)]));
  };
  return join(earlier, later, 3) as JsonObject;
}

export function sha256Of(documents: Document[]): string {
  return createHash("sha256")
    .update(documents.map(({ text }) => text).join(""))
    .digest("hex");
}
