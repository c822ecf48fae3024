// Says where a text stops being JSON, and why. No message quotes the text.
import { type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";

export interface SyntaxMistake {
  offset: number;
  message: string;
  meant?: string;
}

/** What people write in place of JSON, by the text at which parsing stops. */
const COMMON_MISTAKES: [found: RegExp, message: string, meant: string][] = [
  [/^\/[/*]/, "JSON has no comments", "Remove it"],
  [/^```/, "this is a Markdown fence", "Remove it"],
  [/^'/, "JSON has no single quotes", "Use double quotes, as a JSON serialiser does"],
  [/^[“”„‘’«»]/, "this is a typographic quote", "Use plain double quotes"],
  [/^(True|False|None)\b/, "this is Python's spelling", "JSON has true, false and null"],
  [/^(undefined|NaN|-?Infinity)\b/, "JSON has no such value", "Leave the field out"],
  [/^[\w$]+\s*:/, "this field's name has no quotes", "Put it in double quotes"],
  [/^[\w%.-]+=/, "this is form encoding", "Send the fields as one JSON object"],
  [/^\\"/, "this quote is escaped outside a string", "Remove the shell's backslashes"],
  [/^[^\S\t\n\r ]|^\p{Cf}/u, "this is an invisible character that JSON does not allow", "Remove it"],
];

const DUE: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  PropertyNameExpected: "expected a field's name",
  ValueExpected: "expected a value",
  ColonExpected: "expected a colon",
  CommaExpected: "expected a comma, or a quote inside a string is not escaped",
  CloseBraceExpected: "expected a closing }",
  CloseBracketExpected: "expected a closing ]",
  EndOfFileExpected: "there is more after the end of the body",
  UnexpectedEndOfString: "this string has no closing quote on its line (a line break is written \\n)",
  InvalidCharacter: "this string holds a tab or another control character that is not escaped",
  InvalidEscapeCharacter: "this string has a backslash that is not doubled",
  InvalidUnicode: "this string has a \\u without four hex digits",
};

/**
 * Finds every comment and trailing comma, and the first syntax error of any other kind, since later ones follow from
 * it. If there is no such error, the text can still be read, and `root` is its tree.
 */
export function readSyntax(text: string): { root?: Node; mistakes: SyntaxMistake[] } {
  const parse = (lenient: boolean): { root?: Node; errors: ParseError[] } => {
    const errors: ParseError[] = [];
    const root = parseTree(text, errors, { disallowComments: !lenient, allowTrailingComma: lenient });
    return { root, errors };
  };
  const strict = parse(false);
  if (strict.errors.length === 0) return { root: strict.root, mistakes: [] };
  const { root, errors } = parse(true);
  const [fatal] = errors;
  // The parser reports a trailing comma twice.
  const offsets = new Set(
    strict.errors.map(({ offset }) => offset).filter((at) => !fatal || at < fatal.offset),
  );
  const mistakes = [...offsets].map(
    (offset) =>
      commonMistakeAt(text, offset) ?? {
        offset: text.lastIndexOf(",", offset),
        message: "JSON has no comma after the last item",
        meant: "Remove it",
      },
  );
  return fatal ? { mistakes: [...mistakes, describe(text, fatal)] } : { root, mistakes };
}

function commonMistakeAt(text: string, offset: number): SyntaxMistake | undefined {
  const [, message, meant] =
    COMMON_MISTAKES.find(([found]) => found.test(text.slice(offset, offset + 100))) ?? [];
  return message ? { offset, message, meant } : undefined;
}

function describe(text: string, { error, offset }: ParseError): SyntaxMistake {
  if (text.trim() === "") return { offset: 0, message: "it is empty" };
  const due = DUE[printParseErrorCode(error)] ?? "this is not a JSON value";
  return (
    commonMistakeAt(text, offset) ?? {
      offset,
      message: offset < text.length ? due : `it ends too early: ${due}`,
    }
  );
}
