/** What a terminal or a CI log would act on or hide: controls, bidi marks, and the openings of log commands. */
const ACTIVE = /[\p{C}\u2028\u2029]|#(?=#(?:vso)?\[)|(?<=^\s*):(?=:)/gu;

/** Text from a server or a user as one line, with every such character escaped. */
export function printable(text: string): string {
  return text.replace(ACTIVE, (found) => `\\u{${found.codePointAt(0)?.toString(16)}}`);
}

/** The same, but line ends and tabs are kept. */
export function printableLines(text: string): string {
  return text.replace(/[^\t\n]+/g, printable);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function shortened(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}… (${text.length} characters)` : text;
}

/** The first `most` items, and then what `rest` says of the others. One more is listed, since that takes no more room. */
export function abridged(items: string[], most: number, rest: (count: number) => string): string[] {
  return items.length > most + 1 ? [...items.slice(0, most), rest(items.length - most)] : items;
}

/** The same on one line: "a, b, and 3 more". */
export function listed(items: string[], most: number, separator = ", "): string {
  return abridged(items, most, (more) => `and ${more} more`).join(separator);
}

export function duration(ms: number): string {
  return ms < 1000 ? `${Math.round(ms)} ms` : `${(ms / 1000).toFixed(1)} s`;
}

/** "02:14:07 UTC", from an ISO time. */
export function clockTime(time: string): string {
  return `${time.slice(11, 19)} UTC`;
}

/** "2027-01-04", from an ISO time. */
export function day(time: string): string {
  return time.slice(0, 10);
}

/** "2027-01-04, 02:14:07 UTC", from an ISO time. */
export function moment(time: string): string {
  return `${day(time)}, ${clockTime(time)}`;
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** `RegExp.escape`, which Node 20 lacks. */
export function escapeRegExp(text: string): string {
  return text.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&");
}
