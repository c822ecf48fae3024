// Whatever happens to a run, the answers that it paid for can still be judged.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parseHar } from "../../lib/recording/har.ts";
import { splitHar } from "../../lib/recording/split-har.ts";
import { newestRecording, runsIn } from "../../lib/report/folder/runs.ts";
import { isCharged } from "../../lib/wire/charge.ts";
import { COMMAND, cli, MAIN_KEY, SEED, SKIP_TIMED } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { execute } from "../helpers/execute.ts";
import { REPORT_FILES, resultOf, withMock } from "../helpers/run.ts";
import { filesIn, scratch } from "../helpers/scratch.ts";

const FEW = ["--only", "v3.stream.protocol-header", ...SEED];
const paidIn = (har) => parseHar(splitHar(Buffer.from(har))).exchanges.filter(isCharged).length;

test("after SIGKILL, judge reads the answers that had ended", (context) =>
  withMock(
    [],
    async ({ baseUrl }) => {
      const { folder: cwd, path, read } = scratch(context);
      const run = cli(["--base-url", baseUrl, "--concurrency", "2", ...SEED, ...SKIP_TIMED], {
        env: MAIN_KEY,
        cwd,
      });
      context.onTestFinished(() => run.child.kill("SIGKILL"));
      await eventually(
        () => expect(paidIn(readFileSync(newestRecording(path("reports"))))).toBeGreaterThan(9),
        200,
      );
      run.child.kill("SIGKILL");
      await run;
      const { status, all } = await cli(["judge", "reports"], { cwd });
      expect([status, all]).toEqual([3, expect.stringContaining("did not finish")]);
      const report = JSON.parse(read("reports/report.json"));
      expect(report.usage.answers).toBeGreaterThan(9);
      expect(resultOf(report, "v3.stream.done-last").status).toBe("pass");
    },
    600,
  ));

test("when large files cannot be written, the verdict is printed and the small ones are", async (context) => {
  const { folder: cwd, path } = scratch(context);
  // In blocks of 512 bytes. To a program, a write past it fails as one to a full disk does.
  const limited = ["-c", 'ulimit -f 40; exec "$@"', "sh", process.execPath, COMMAND];
  const { status, stdout, stderr } = await execute(
    "sh",
    [...limited, "--mock", "--profile", "free", "--api", "v3", ...SEED],
    { cwd },
  );
  expect([status, stdout]).toEqual([2, expect.stringMatching(/conformant/i)]);
  expect(stderr).toMatch(/Cannot write reports.runs.\S+exchanges.har/);
  expect(readdirSync(path("reports"))).toContain("report.md");
  expect(Object.keys(filesIn(path("reports"))).filter((name) => name.endsWith(".tmp"))).toEqual([]);
  expect((await cli(["judge", "reports/exchanges.har", "--out", "again"], { cwd })).status).toBe(3);
});

test("two paid runs at once are both kept, through a later --mock", (context) =>
  withMock([], async ({ baseUrl }) => {
    const { folder: cwd, path } = scratch(context);
    const run = () => cli(["--base-url", baseUrl, ...FEW], { env: MAIN_KEY, cwd });
    expect((await Promise.all([run(), run()])).map(({ status }) => status)).toEqual([0, 0]);
    const paid = runsIn(path("reports")).map(({ folder }) => filesIn(folder));
    const top = Object.entries(filesIn(path("reports"))).filter(([name]) => REPORT_FILES.includes(name));
    expect(paid).toContainEqual(Object.fromEntries(top));
    await cli(["--mock", ...FEW], { cwd });
    expect(
      runsIn(path("reports"))
        .slice(1)
        .map(({ folder }) => filesIn(folder)),
    ).toEqual(paid);
    expect(paid.map((files) => paidIn(files["exchanges.har"]) > 0)).toEqual([true, true]);
  }));

test("a run with no key leaves no old report either", async (context) => {
  const { folder: cwd, path } = scratch(context);
  await cli(["--mock", "--only", "v3.auth", ...SEED], { cwd });
  expect((await cli(["--base-url", "http://127.0.0.1:9"], { cwd })).stderr).toContain("No key");
  expect(existsSync(path("reports/report.json"))).toBe(false);
});
