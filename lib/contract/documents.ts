// Reads a spec or an overlay from a file: JSON, YAML, or a Markdown page with OpenAPI blocks, as Vera publishes them.

import { createHash } from "node:crypto";
import { dig, isObject, type Json, type JsonObject, parseJson } from "../basics/json.ts";
import { explaining, SetupError } from "../basics/setup-error.ts";
import { readUserText, withLineFeeds } from "../system/files.ts";
import { DEEPEST, parseYaml, TOO_DEEP } from "../system/yaml.ts";

const LIMIT_MIB = 5;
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
  const content: Json = json ?? parseYaml(text).document.toJS();
  if (nestsDeeper(content, DEEPEST)) throw new Error(TOO_DEEP);
  // The round trip copies what YAML aliases share, so that an overlay changes only its own target.
  return JSON.parse(JSON.stringify(content));
}

function nestsDeeper(node: Json | undefined, levels: number): boolean {
  if (typeof node !== "object" || node === null) return false;
  return levels === 0 || Object.values(node).some((child) => nestsDeeper(child, levels - 1));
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
