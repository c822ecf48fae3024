import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";

/** Runs one of our modules, named without its extension, in a thread of its own. */
export function startThread(module: URL, workerData: unknown): Worker {
  // A small nursery keeps the second heap small.
  const options = { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } };
  if (!import.meta.url.endsWith(".ts")) return new Worker(new URL(`${module}.js`), options);
  // Run from source, a thread does not inherit the loader of TypeScript.
  const loader = pathToFileURL(
    createRequire(import.meta.url)
      .resolve("tsx/esm/api")
      .replace(/cjs$/, "mjs"),
  );
  const load = (url: URL | string): string => `import(${JSON.stringify(url)})`;
  const script = `${load(loader)}.then(({ register }) => register() && ${load(`${module}.ts`)})`;
  return new Worker(script, { ...options, eval: true, execArgv: [] });
}
