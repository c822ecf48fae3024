import { availableParallelism } from "node:os";
import { configDefaults, defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

const system = "**/*.system.test.ts";
const live = "**/*.live.test.ts";
const exclude = [...configDefaults.exclude, ".ci/**", "docs/**"];
// Tests of the command line run the compiled command, which starts faster than the source does.
const globalSetup = "test/helpers/build.ts";
// AI SDK 7 needs Node 22, so the dev dependency is 6. This names the folder of another version to test against.
const { AI_SDK } = process.env;
const alias = AI_SDK ? [{ find: /^ai(\/test)?$/, replacement: `${AI_SDK}/dist$1/index.js` }] : [];
// Files share a worker's modules, since loading and warming them up takes longer than most files do.
const shared = { alias, globalSetup, isolate: false, unstubEnvs: true, maxConcurrency: 8 };

/** Vitest starts with the largest files, but our slowest are short. */
class SlowestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const slow = ({ moduleId }: TestSpecification): number =>
      Number(
        /(faults|legal|smoke|simulation|thresholds|cli|sizes|package|odd-values)\.[^/]*$/.test(moduleId),
      );
    return (await super.sort(files)).toSorted((a, b) => slow(b) - slow(a));
  }
}

export default defineConfig({
  test: {
    sequence: { sequencer: SlowestFirst },
    projects: [
      // The timeouts only end a test that hangs, so they leave room for a machine busy with other work.
      {
        test: {
          ...shared,
          name: "unit",
          // Each worker loads and warms up the whole source, so more of them than cores only costs.
          maxWorkers: Math.min(3, availableParallelism()),
          // Simulated runs never wait, so more of them at once only holds more memory.
          maxConcurrency: 2,
          // With every core busy, V8's background threads gain nothing. These save a tenth of the processor time.
          execArgv: [
            "--single-threaded-gc",
            "--no-turbo-inlining",
            "--min-semi-space-size=64",
            "--max-semi-space-size=64",
          ],
          exclude: [...exclude, system, live],
          testTimeout: 300_000,
          hookTimeout: 300_000,
        },
      },
      {
        test: {
          ...shared,
          name: "system",
          // Most of these wait on real time, so more workers than cores still pays.
          maxWorkers: 3,
          sequence: { groupOrder: 1 },
          include: [system],
          exclude,
          testTimeout: 600_000,
          hookTimeout: 600_000,
        },
      },
      { test: { name: "live", sequence: { groupOrder: 2 }, include: [live], exclude } },
    ],
  },
});
