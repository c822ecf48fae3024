// Builds dist/. Our modules are bundled, since loading hundreds of them one by one is a tenth of a quick run.
import { rmSync } from "node:fs";
import { build } from "esbuild";

// The tests need no type declarations, which take ten times as long to make, so they leave those as they are.
rmSync(process.argv.includes("--keep-types") ? "dist/chunks" : "dist", { recursive: true, force: true });
await build({
  entryPoints: [
    "bin/vera-conform.ts",
    "commands/index.ts",
    "commands/vitest.ts",
    "lib/traffic/relay/thread.ts",
  ],
  bundle: true,
  // Shared chunks keep one copy of each module, and let a command load only what it needs.
  splitting: true,
  packages: "external",
  platform: "node",
  format: "esm",
  outbase: ".",
  outdir: "dist",
  chunkNames: "chunks/[name]-[hash]",
});
