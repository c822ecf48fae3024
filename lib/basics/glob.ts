import { escapeRegExp } from "./text.ts";

/** `*` matches any text, and a group's name matches every id in the group: `v3.stream` means `v3.stream.*`. */
export function matches(id: string, globs: readonly string[]): boolean {
  return globs.some((glob) => patternOf(glob).test(id));
}

const patterns = new Map<string, RegExp>();

function patternOf(glob: string): RegExp {
  const pattern =
    patterns.get(glob) ?? new RegExp(`^${glob.split(/\*+/).map(escapeRegExp).join(".*")}(\\..*)?$`);
  patterns.set(glob, pattern);
  return pattern;
}
