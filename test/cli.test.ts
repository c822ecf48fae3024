import { existsSync, readdirSync, readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { createProgram } from "../bin/program.ts";
import { SetupError } from "../lib/basics/setup-error.ts";
import { formatSchema } from "../lib/contract/formats.ts";
import { problems } from "../lib/contract/validate.ts";
import { ALL_KEYS, COMMAND, cli, MAIN_KEY, SEED } from "./helpers/cli.ts";
import { eventually } from "./helpers/eventually.ts";
import { execute } from "./helpers/execute.ts";
import { REPORT_FILES, resultOf, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { closedUrl } from "./helpers/servers.ts";

// The command prints any of these as one line, and exits 2, as the next tests show.
test.for([
  [["--base-url", ""], /base URL is empty/],
  [["--base-url", "ftp://127.0.0.1"], /not an HTTP URL/],
  [["--base-url", "127.0.0.1:9"], /No key\. Set VERA_API_KEY/],
  [["--mock", "--base-url", "127.0.0.1:9"], /not both/],
  [["--mock", "--profile", "cheap"], /--profile takes one of free, smoke, standard, full/],
  [["--mock", "--api", "v1"], /--api takes one of v3, v2/],
  [["--mock", "--concurrency", "0"], /--concurrency takes a whole number from 1/],
  [["--mock", "--only", "v3.nothing"], /matches no check/],
  [["--mock", "--tools", "drugs"], /"drugs", which is not a tool/],
  [["proxy", "--base-url", "http://127.0.0.1:1", "--stubs", "a.yaml"], /--stubs changes the mock/],
  [["--mock", "--fault", "nothing"], /no fault named "nothing"/],
  [["--mock", "--out", "a-file/reports"], /Cannot write reports to a-file/],
  [["--mock", "--out", "/proc/no/reports"], /Cannot write reports to/],
  [["judge", "."], /it is a folder/],
  [["--strict", "judge", "a-file"], /Put the options after "judge"/],
  [["mock", "--port", "70000"], /--port takes a whole number from 0 to 65535/],
])("%j is refused with its cause", async ([args, message], context) => {
  const [{ folder, write }, home] = [scratch(context), process.cwd()];
  write("a-file", "text");
  for (const name of Object.keys(process.env)) if (name.startsWith("VERA_")) vi.stubEnv(name, undefined);
  // A command listens for signals until its process ends.
  const [listen, print] = [vi.spyOn(process, "on").mockReturnThis(), vi.spyOn(console, "log")];
  process.chdir(folder);
  const error = await createProgram()
    .parseAsync(args, { from: "user" })
    .catch((it) => it);
  process.chdir(home);
  const printed = [...print.mock.calls];
  for (const spy of [listen, print]) spy.mockRestore();
  expect(error).toBeInstanceOf(SetupError);
  expect([error.message, error.mistakes, printed]).toEqual([expect.stringMatching(message), [], []]);
});

describe.concurrent("bad input gets one line and status 2", () => {
  test.for([
    [[], /No target/],
    [["--mock", "--porfile", "free"], /unknown option '--porfile'.*--profile/],
    [["--mock", "--api-key=hunter2-hunter2"], /unknown option '--api-key'\./],
    [["--mock", "--timeout", "5m"], /--timeout.*plain number/],
    [["--mock", "--only", ""], /cannot be empty/],
    [["--mock", "--header", "Bearer hunter2-hunter2"], /Write 'Name: value'/],
    [["jugde"], /neither a command \(mock, list, judge/],
  ])("%j", async ([args, message], context) => {
    const { status, stdout, stderr } = await cli(args, { cwd: scratch(context).folder });
    expect({ status, stdout }).toEqual({ status: 2, stdout: "" });
    expect(stderr).toMatch(message);
    expect(stderr).toMatch(/^vera-conform: [^\n]+\n$/);
    expect(stderr).not.toContain("hunter2");
  });

  test("flags that npm swallowed", async (context) => {
    const { folder: cwd, write } = scratch(context);
    write("package.json", JSON.stringify({ scripts: { conform: `node "${COMMAND}"` } }));
    const { status, stderr } = await execute("npm", ["run", "--silent", "conform", "--mock", "--dry-run"], {
      cwd,
    });
    expect(status).toBe(2);
    expect(stderr).toMatch(/npm kept --mock, --dry-run for itself\. Put "--"/);
  });

  test("an unreachable host, which also clears an earlier run's report", async (context) => {
    const { folder, write, path } = scratch(context);
    write("report.json", readFileSync("test/released/v1/report.json"));
    const { status, stderr } = await cli(["--base-url", await closedUrl(), "--out", folder], {
      env: MAIN_KEY,
    });
    expect(status).toBe(2);
    expect(stderr).toMatch(/vera-conform: Cannot reach .*ECONNREFUSED/);
    expect(existsSync(path("report.json"))).toBe(false);
  });

  test("a refused key", (context) =>
    withMock([], async ({ baseUrl }, mock) => {
      const env = { VERA_API_KEY: "not-the-key-at-all" };
      const { status, all } = await cli(["--base-url", baseUrl], { env, cwd: scratch(context).folder });
      expect(status).toBe(2);
      expect(all).toMatch(/refused VERA_API_KEY \(401\)/);
      expect(all).not.toContain(env.VERA_API_KEY);
      expect(mock.calls).toHaveLength(1);
    }));
});

describe.concurrent("a run", () => {
  test("against `mock` in another process exits 0, with every report written", async (context) => {
    const { folder, read } = scratch(context);
    const server = cli(["mock", "--port", "0", "--answer-ms", "20"]);
    context.onTestFinished(() => server.child.kill());
    const url = await eventually(() => /VERA_BASE_URL=(\S+)/.exec(server.output.stdout)[1]);
    const typed = ` ${url.replace("http://", "")}/api/chat/v3/ `;
    const env = { ...ALL_KEYS, VERA_API_KEY: ` ${MAIN_KEY.VERA_API_KEY}\r\n` };
    const { status, stdout, all } = await cli(["--base-url", typed, "--out", folder, ...SEED], { env });

    expect(status, all).toBe(0);
    expect(stdout).toMatch(
      /profile standard, v3 and v2, seed 1, \d+ paid answers.*^CONFORMANT {2}\d+ passed/ms,
    );
    expect(all).not.toContain("\u001b");
    expect(readdirSync(folder).sort()).toEqual([...REPORT_FILES, "runs"]);
    expect(problems(formatSchema("report"), JSON.parse(read("report.json")))).toEqual([]);
    expect(
      problems(formatSchema("exchanges"), JSON.parse(read("exchanges.har"))).filter(({ path }) =>
        /_vera/.test(path),
      ),
    ).toEqual([]);
    for (const file of REPORT_FILES) expect(read(file)).not.toContain("mock-key-");
    server.child.kill();
    expect((await server).status).toBe(0);
  });

  test("with a fault exits 1, and its printed command finds the fault again", async (context) => {
    const { folder } = scratch(context);
    const env = { GITHUB_ACTIONS: "true", CI: "true" };
    const args = ["--mock", "--fault", "v3-calculator-input-leaks-unit", "--only", "v3.payloads", ...SEED];
    const { status, stdout } = await cli(args, { env, cwd: folder });
    const finding =
      "medcalc, streamed, frame 4: the server sent the undocumented field /output/inputs/1/unit";
    expect(status).toBe(1);
    expect(stdout).toContain("FAIL  v3.payloads.trimmed");
    expect(stdout).toContain(`::error title=v3.payloads.trimmed::critical: ${finding}`);
    const rerun = /Rerun +\S+ \S+vera-conform.js (.*)/.exec(stdout)[1].split(" ");
    // The reader of a CI log does not have the job's folder.
    expect(await cli(rerun, { cwd: scratch(context).folder })).toMatchObject({
      status: 1,
      stdout: expect.stringContaining(finding),
    });
  });

  test("with --dry-run prints the cost, and sends and writes nothing", (context) =>
    withMock([], async ({ baseUrl }, mock) => {
      const { folder } = scratch(context);
      const { status, stdout } = await cli(["--dry-run", ...SEED], {
        env: { ...ALL_KEYS, VERA_BASE_URL: baseUrl },
        cwd: folder,
      });
      expect(status).toBe(0);
      expect(stdout).toMatch(
        /: \d+ requests and \d+ paid answers.*\n.*about \d+ input tokens.*\n.*at most 350 requests and 30 paid answers/,
      );
      expect([mock.calls, readdirSync(folder)]).toEqual([[], []]);
    }));

  test.for(["SIGINT", "SIGTERM"])("stopped by %s still writes every report", (signal, context) =>
    withMock(
      [],
      async ({ baseUrl }, mock) => {
        const { folder, read } = scratch(context);
        const run = cli(["--base-url", baseUrl, "--out", folder, ...SEED], { env: MAIN_KEY });
        await eventually(() => expect(mock.calls.length).toBeGreaterThan(100));
        run.child.kill(signal);
        expect((await run).status).toBe(3);
        const report = JSON.parse(read("report.json"));
        expect(report.blockers).toEqual(["The run was interrupted."]);
        expect(resultOf(report, "v3.auth.wrong-key").status).toBe("pass");
        expect(readdirSync(folder).sort()).toEqual([...REPORT_FILES, "runs"]);
        expect(read("junit.xml")).toContain('errors="1"');
      },
      600_000,
    ),
  );
});

test("list prints the catalogue, as lines and as JSON", async () => {
  const [lines, json] = await Promise.all([cli(["list", "faults"]), cli(["list", "--json"])]);
  expect(lines.stdout).toMatch(/^v3-no-done +v3.stream.done-last$/m);
  expect(JSON.parse(json.stdout)[0]).toMatchObject({ id: "v3.body.accepted", topic: "strict-bodies" });
});
