import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";

/** Runs one of our modules, named without its extension, in a thread of its own. */
export function startThread(module: URL, workerData: unknown): Worker {
  // A small nursery keeps the second heap small.
  const options = { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } };
  if (!import.meta.url.endsWith(".ts")) return new Worker(new URL(`${module}.js`), options);
  // Run from source, a thread does not inherit the loader of TypeScript.
  const [loader, source] = [createRequire(import.meta.url).resolve("tsx/esm/api"), `${module}.ts`].map((it) =>
    JSON.stringify(it),
  );
  return new Worker(`require(${loader}).register(); import(${source})`, {
    ...options,
    eval: true,
    execArgv: [],
  });
}
