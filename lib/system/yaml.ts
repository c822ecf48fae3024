import { Composer, type CST, type Document, isMap, isNode, isScalar, Lexer, LineCounter, Parser } from "yaml";
import type { Path } from "../basics/json.ts";
import { withLineFeeds } from "./files.ts";

/** The parser takes hundreds of bytes for each token, and recurses into each level. */
const MOST_TOKENS = 1_000_000;
export const DEEPEST = 100;
export const TOO_DEEP = `it nests more than ${DEEPEST} levels deep. Flatten it`;

export interface Yaml {
  document: Document.Parsed;
  lineAt(offset: number): number;
}

/** Parses one YAML document within limits. Throws with the cause, and its line where there is one. */
export function parseYaml(text: string, schema: "core" | "failsafe" = "core"): Yaml {
  const lines = new LineCounter();
  const lineAt = (offset: number): number => lines.linePos(offset).line;
  lines.addNewLine(0);
  const tokens = boundedTokens(withLineFeeds(text), new Parser(lines.addNewLine));
  const [document, ...more] = new Composer({ schema, merge: true, logLevel: "error" }).compose(tokens, true);
  const second = more.find(({ contents }) => contents?.toJSON() !== null);
  if (!document || second) throw new Error(`line ${lineAt(second?.range[0] ?? 0)} begins a second document`);
  const [error] = document.errors;
  if (error) throw new Error(`line ${lineAt(error.pos[0])} is not YAML: ${error.message}`);
  return { document, lineAt };
}

/** The line of the key or the item at a path, or of the nearest one that holds it. */
export function lineOf(yaml: Yaml, path: Path): number {
  if (path.length === 0) return 1;
  const parent = yaml.document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : yaml.document.getIn(path, true);
  return isNode(node) && node.range ? yaml.lineAt(node.range[0]) : lineOf(yaml, path.slice(0, -1));
}

function* boundedTokens(text: string, parser: Parser): Iterable<CST.Token> {
  let count = 0;
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > DEEPEST) throw new Error(TOO_DEEP);
    if (++count > MOST_TOKENS)
      throw new Error(`it has more than ${MOST_TOKENS} YAML tokens. Save it as JSON`);
  }
  yield* parser.end();
}
