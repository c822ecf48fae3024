import { configDefaults, defineConfig } from "vitest/config";

const system = "**/*.system.test.ts";
const live = "**/*.live.test.ts";

export default defineConfig({
  test: {
    // Most tests wait on paced streams, so more workers than cores still pays.
    maxWorkers: 3,
    projects: [
      { test: { name: "unit", exclude: [...configDefaults.exclude, system, live], testTimeout: 60_000 } },
      { test: { name: "system", include: [system], testTimeout: 300_000, hookTimeout: 300_000 } },
      { test: { name: "live", include: [live] } },
    ],
  },
});
