import { createRequire } from "node:module";
import { dirname, join } from "node:path";

const require = createRequire(import.meta.url);
// Resolved by name, so that the path is right from the source and from dist/.
const manifest = require.resolve("vera-conformance/package.json");

export const { name: packageName, version: packageVersion }: { name: string; version: string } =
  require(manifest);

/** The path of a file that ships as it is, uncompiled. */
export function packageFile(...path: string[]): string {
  return join(dirname(manifest), ...path);
}

/** The path of a file shipped in spec/. */
export function specFile(name: string): string {
  return packageFile("spec", name);
}
