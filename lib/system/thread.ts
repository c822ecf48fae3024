import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import { Worker } from "node:worker_threads";
import { packageFile } from "./package.ts";

/** Runs a module in a thread of its own. Give its path without the extension, and list it in the build's entry points. */
export function startThread(module: string, workerData: unknown): Worker {
  // A small young generation keeps the thread's heap small.
  const options = { workerData, resourceLimits: { maxYoungGenerationSizeMb: 8 } };
  if (!import.meta.url.endsWith(".ts")) return new Worker(packageFile("dist", `${module}.js`), options);
  // Run from source, a thread does not inherit the loader of TypeScript.
  const loader = pathToFileURL(
    createRequire(import.meta.url)
      .resolve("tsx/esm/api")
      .replace(/cjs$/, "mjs"),
  );
  const load = (url: URL): string => `import(${JSON.stringify(url)})`;
  const script = `${load(loader)}.then(({ register }) => register() && ${load(pathToFileURL(packageFile(`${module}.ts`)))})`;
  return new Worker(script, { ...options, eval: true, execArgv: [] });
}
