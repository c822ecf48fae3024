import { configDefaults, defineConfig } from "vitest/config";

const system = "**/*.system.test.ts";
const live = "**/*.live.test.ts";
const exclude = [...configDefaults.exclude, ".ci/**"];
// Tests of the command line run the compiled command, which starts faster than the source does.
const globalSetup = "test/helpers/build.ts";

export default defineConfig({
  test: {
    // Most tests wait on paced streams, so more workers than cores still pays.
    maxWorkers: 3,
    projects: [
      { test: { name: "unit", exclude: [...exclude, system, live], globalSetup, testTimeout: 60_000 } },
      {
        test: {
          name: "system",
          include: [system],
          exclude,
          globalSetup,
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      { test: { name: "live", include: [live], exclude } },
    ],
  },
});
