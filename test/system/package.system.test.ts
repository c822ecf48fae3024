import { spawn } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ALL_KEYS, SEED } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { execute } from "../helpers/execute.ts";
import { copySource, install, pack } from "../helpers/install.ts";
import { modelCalls } from "../helpers/meter.ts";
import { idsWith, REPORT_FILES, resultOf, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const { devDependencies } = JSON.parse(readFileSync("package.json", "utf8"));

async function expectToRun(cwd) {
  const { status, all } = await execute("npx", ["--no", "--", "vera-conform", "--mock", ...SEED], { cwd });
  expect(status, all).toBe(0);
  expect(readdirSync(join(cwd, "reports")).sort()).toEqual([...REPORT_FILES, "runs"]);
  expect(Object.keys(devDependencies).filter((name) => existsSync(join(cwd, "node_modules", name)))).toEqual(
    [],
  );
}

test("installed from a git URL, the command runs", (context) => {
  const { folder } = scratch(context);
  return expectToRun(install(folder, "--allow-git=all", `git+file://${copySource(folder)}`));
});

describe("installed from npm pack", () => {
  let [folder, cwd] = ["", ""];
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  beforeAll(() => {
    folder = mkdtempSync(join(tmpdir(), "vera-"));
    cwd = install(folder, pack(folder));
  });
  afterAll(() => rmSync(folder, { recursive: true }));

  test("the command runs, with no development tool", () => expectToRun(cwd));

  test("the Python example passes every client check", async () => {
    const client = ["python3", "node_modules/vera-conformance/docs/examples/client.py"];
    const { status, stdout } = await execute("npx", ["--no", "vera-conform", "client", "--", ...client], {
      cwd,
    });
    expect(stdout).toMatch(/^CONFORMANT {2}\d+ passed$/m);
    expect(status).toBe(0);
  });

  test("the library runs a suite against its mock, and exports nothing else", async () => {
    write(
      "use.js",
      `import * as library from "vera-conformance";
      const mock = await library.startMock({ fault: "v3-no-done", answerMs: 0 });
      const report = await library.runConformance({ baseUrl: mock.url, keys: mock.keys, seed: 1, only: ["v3.stream.done-last"] });
      await mock.close();
      console.log(Object.keys(library).join(), report.verdict);`,
    );
    expect((await execute("node", ["use.js"], { cwd })).all).toBe(
      "answers,breachAt,check,errors,jsonAnswers,realAnswers,references,replies,runConformance,startMock,streams,successes,unseen non-conformant\n",
    );
  });

  test("the example's own checks run from its config file, and their rerun line works as pasted", async () => {
    const examples = join(cwd, "node_modules/vera-conformance/docs/examples");
    const config = ["--config", join(examples, "vera-conform.yaml")];
    const run = await execute(
      "npx",
      ["--no", "--", "vera-conform", ...config, "--mock", "--out", "own", ...SEED],
      {
        cwd,
      },
    );
    const report = (folder) => JSON.parse(readFileSync(join(cwd, folder, "report.json"), "utf8"));
    expect([run.status, idsWith(report("own"), "fail")], run.all).toEqual([1, ["own.hsts"]]);
    expect(resultOf(report("own"), "own.latency").status).toBe("pass");
    const { rerun } = resultOf(report("own"), "own.hsts");
    expect([rerun, (await execute("sh", ["-c", rerun], { cwd })).status]).toEqual([
      expect.stringMatching(/^npx /),
      1,
    ]);
    expect(idsWith(report("own/rerun"), "fail")).toEqual(["own.hsts"]);
  });

  test("its types hold in a strict project", async () => {
    install(folder, `@types/node@${devDependencies["@types/node"]}`);
    write(
      "use.ts",
      `import { check, realAnswers, type Report, runConformance } from "vera-conformance";
      check({ id: "own.short", statement: "", over: realAnswers, test: ({ text }) => text.at(9000) });
      // @ts-expect-error
      check({ id: "mine", statement: "", over: realAnswers, test: () => undefined });
      const report: Report = await runConformance({ mock: true, profile: "free" });
      // @ts-expect-error
      report.verdict === "fine";`,
    );
    const options = "--noEmit --strict --module nodenext --types node use.ts".split(" ");
    expect(await execute(resolve("node_modules/.bin/tsc"), options, { cwd })).toMatchObject({
      status: 0,
      all: "",
    });
  });

  test("the example tests of a partner's service pass, in vitest and in pytest", async () => {
    install(folder, `vitest@${devDependencies.vitest}`);
    const examples = join(cwd, "examples");
    cpSync(join(cwd, "node_modules/vera-conformance/docs/examples"), examples, { recursive: true });
    const vitest = await execute(
      "npx",
      ["--no", "vitest", "run", "--testTimeout=0", "--hookTimeout=0", "examples/mock.test.js"],
      { cwd },
    );
    const pytest = await execute("pytest", ["examples/test_mock.py"], { cwd });
    rmSync(examples, { recursive: true });
    expect([vitest.status, vitest.stdout], vitest.all).toEqual([0, expect.stringMatching(/Tests.*3 passed/)]);
    expect([pytest.status, pytest.stdout], pytest.all).toEqual([0, expect.stringMatching(/3 passed/)]);
  });

  test("the example handler passes through fetch, and fails once it drops [DONE]", async () => {
    install(folder, ...["vitest", "hono", "zod"].map((name) => `${name}@${devDependencies[name]}`));
    const example = readFileSync(
      join(cwd, "node_modules/vera-conformance/docs/examples/handler.test.js"),
      "utf8",
    );
    const outcomeOf = async (text, ...filter) => {
      write("handler.test.js", text);
      const { status, all } = await execute("npx", ["--no", "vitest", "run", "handler.test.js", ...filter], {
        cwd,
        env: { NO_COLOR: "1" },
      });
      rmSync(join(cwd, "handler.test.js"));
      return [status, all];
    };
    expect(await outcomeOf(example)).toEqual([0, expect.stringMatching(/Tests.*\d\d passed/)]);
    expect(await outcomeOf(example.replace('await stream.writeSSE({ data: "[DONE]" });', ""))).toEqual([
      1,
      expect.stringContaining("SSE frames and [DONE] > v3.stream.done-last"),
    ]);
    // Neither a run that was cut short, nor one that saw nothing of the chosen tests, is green under a filter.
    const short = example.replace("apis:", "maxRequests: 20, apis:");
    expect(await outcomeOf(short, "-t", "v3.body.not-object")).toEqual([
      1,
      expect.stringContaining("ran out"),
    ]);
    expect(await outcomeOf(example, "-t", "v3.stream.live")).toEqual([
      1,
      expect.stringContaining("None of the"),
    ]);
  });

  test("a SIGTERM to npx stops the run", async () => {
    await withMock(
      [],
      async ({ baseUrl }, mock) => {
        const args = ["--no", "--", "vera-conform", "--base-url", baseUrl, "--out", "stopped"];
        const npx = spawn("npx", args, { cwd, env: { ...process.env, ...ALL_KEYS }, stdio: "ignore" });
        await eventually(() => expect(modelCalls(mock)).toBeGreaterThan(0));
        npx.kill("SIGTERM");
        await eventually(() => expect(existsSync(join(cwd, "stopped/report.json"))).toBe(true));
        const { blockers, usage } = JSON.parse(readFileSync(join(cwd, "stopped/report.json"), "utf8"));
        expect([blockers[0], usage.answers <= 8]).toEqual(["The run was interrupted.", true]);
      },
      200_000,
    );
  });

  test("describeConformance makes each check a test in a user's vitest", async () => {
    install(folder, `vitest@${devDependencies.vitest}`);
    write(
      "vera.test.js",
      `import { describeConformance } from "vera-conformance/vitest";
      describeConformance({ mock: true, fault: "v3-no-done", seed: 1, only: ["v3.stream.done-last", "v3.auth", "v3.limits.thread"] });`,
    );
    const { status, stdout } = await execute("npx", ["--no", "vitest", "run", "--reporter=json"], { cwd });
    const [{ assertionResults }] = JSON.parse(stdout).testResults;
    expect(status).toBe(1);
    expect(Object.fromEntries(assertionResults.map((it) => [it.title.split(":")[0], it.status]))).toEqual({
      "v3.auth.wrong-key": "passed",
      "v3.auth.missing-key": "passed",
      "v3.auth.access": "passed",
      "v3.stream.done-last": "failed",
      "v3.limits.thread": "skipped",
      "the run reached its end": "passed",
    });
  });
});
