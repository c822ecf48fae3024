// Masks secrets that appear only after decoding: behind JSON, URL or HTML escapes, or split across deltas.

/** Changes some characters to `*`, and keeps the length. */
type Mask = (text: string) => string;

const fromCode = (digits: string, base: number): string => String.fromCharCode(Number.parseInt(digits, base));
const JSON_LETTERS: Record<string, string> = { b: "\b", f: "\f", n: "\n", r: "\r", t: "\t" };
const ENTITIES: Record<string, string> = { amp: "&", lt: "<", gt: ">", quot: '"', apos: "'" };

/** JSON's, a URL's and HTML's. Each escape stands for one character. */
const ESCAPES: { pattern: RegExp; decode(escaped: string): string }[] = [
  {
    pattern: /\\(?:u[\da-f]{4}|["\\/bfnrt])/gi,
    decode: (it) =>
      it.length > 2 ? fromCode(it.slice(2), 16) : (JSON_LETTERS[it.charAt(1)] ?? it.charAt(1)),
  },
  { pattern: /%[\da-f]{2}/gi, decode: (it) => fromCode(it.slice(1), 16) },
  { pattern: /&#x[\da-f]{1,6};/gi, decode: (it) => fromCode(it.slice(3), 16) },
  {
    pattern: /&(?:#\d{1,7}|amp|lt|gt|quot|apos);/g,
    decode: (it) => ENTITIES[it.slice(1, -1)] ?? fromCode(it.slice(2), 10),
  },
];

/** Enough for a URL in a tool's input, which is JSON inside a frame's JSON. */
const LAYERS = 3;

/** The text of a delta, as it is written. The bound keeps the search from running out of stack. */
const DELTA = /("(?:delta|inputTextDelta)"\s*:\s*")([^"\\]*(?:\\.[^"\\]*){0,50000})"/g;

/** Applies a mask to every reading of the text. What it hides in any of them is hidden in the text itself. */
export function maskDecoded(text: string, mask: Mask): string {
  const unescaped: Mask = (it) => throughEscapes(it, mask, LAYERS);
  return throughDeltas(unescaped(text), unescaped);
}

function throughEscapes(given: string, mask: Mask, layers: number): string {
  let text = mask(given);
  for (const { pattern, decode } of layers > 0 && /[\\%&]/.test(text) ? ESCAPES : []) {
    const decoded = text.replace(pattern, decode);
    const masked = decoded === text ? decoded : throughEscapes(decoded, mask, layers - 1);
    if (masked !== decoded) text = writtenBack(text, pattern, decoded, masked);
  }
  return text;
}

/**
 * Writes the masking of the decoded text back into the original, with `*` for each escape or character that was masked.
 */
function writtenBack(text: string, escapes: RegExp, decoded: string, masked: string): string {
  const parts: string[] = [];
  let [read, at] = [0, 0];
  for (const { index, 0: escaped } of text.matchAll(escapes)) {
    const escapeAt = at + index - read;
    parts.push(
      masked.slice(at, escapeAt),
      masked[escapeAt] === decoded[escapeAt] ? escaped : "*".repeat(escaped.length),
    );
    [read, at] = [index + escaped.length, escapeAt + 1];
  }
  return parts.join("") + masked.slice(at);
}

function throughDeltas(text: string, mask: Mask): string {
  // Nearly every text has none, and `matchAll` copies its pattern at each call.
  if (text.search(DELTA) < 0) return text;
  const joined = Array.from(text.matchAll(DELTA), ([, , piece]) => piece).join("");
  const masked = joined && mask(joined);
  if (masked === joined) return text;
  let at = 0;
  return text.replace(DELTA, (_, opening: string, { length }: string) => {
    at += length;
    return `${opening}${masked.slice(at - length, at)}"`;
  });
}
