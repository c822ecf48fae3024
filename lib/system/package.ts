import { createRequire } from "node:module";
import { dirname, join, sep } from "node:path";

const require = createRequire(import.meta.url);
// Resolved by name, so that the path is right from the source and from dist/.
const manifest = require.resolve("vera-conformance/package.json");

export const { name: packageName, version: packageVersion }: { name: string; version: string } =
  require(manifest);

/** The path of a file in this package. */
export function packageFile(...path: string[]): string {
  return join(dirname(manifest), ...path);
}

/** The path of a file shipped in spec/. */
export function specFile(name: string): string {
  return packageFile("spec", name);
}

/** The words that start this copy of the suite from the working folder. */
export function launcher(root = dirname(manifest), folder = process.cwd()): string[] {
  const [project = "", installed] = root.split(`${sep}node_modules${sep}`);
  // Without --no, npx would fetch whatever has this name on the registry if the line were pasted elsewhere.
  if (installed && `${folder}${sep}`.startsWith(project + sep)) return ["npx", "--no", "--", "vera-conform"];
  if (!installed && folder === root) return ["npm", "run", "conform", "--"];
  return import.meta.url.endsWith(".ts")
    ? [join(root, "node_modules", ".bin", "tsx"), join(root, "bin", "vera-conform.ts")]
    : ["node", join(root, "dist", "bin", "vera-conform.js")];
}
