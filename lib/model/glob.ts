import { UnknownName } from "./setup-error.ts";
import { escapeRegExp } from "./text.ts";

/** `*` matches any text, and a group's name matches every id in the group: `v3.stream` means `v3.stream.*`. */
export function matches(id: string, globs: readonly string[]): boolean {
  return globs.some((glob) => {
    if (!glob.includes("*")) return id === glob || id.startsWith(`${glob}.`);
    return patternOf(glob).test(id);
  });
}

const patterns = new Map<string, RegExp>();

function patternOf(glob: string): RegExp {
  if (!patterns.has(glob)) {
    const source = glob.split(/\*+/).map(escapeRegExp).join(".*");
    patterns.set(glob, new RegExp(`^${source}(\\..*)?$`));
  }
  return patterns.get(glob) as RegExp;
}

/** Refuses a glob that matches no check. A typo would otherwise give a green run that tested nothing. */
export function requireMatches(flag: string, globs: readonly string[], ids: readonly string[]): void {
  const idle = globs.find((glob) => !ids.some((id) => matches(id, [glob])));
  if (idle === undefined) return;
  const groups = ids.map((id) => id.replace(/\.[^.]*$/, ""));
  const known = [...ids, ...groups].flatMap((name) => [name, `${name}.*`, name.replace(/^\w+/, "*")]);
  throw new UnknownName(
    `${flag} ${idle} matches no check. "list checks" shows their ids.`,
    idle,
    known,
  ).about(flag.slice(2));
}
