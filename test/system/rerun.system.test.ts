import { execFileSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { toRunOptions } from "../../bin/flags.ts";
import { createProgram } from "../../bin/program.ts";
import { runConformance } from "../../commands/run.ts";
import { FAULTS } from "../../suites/faults.ts";
import { COMMAND, cli } from "../helpers/cli.ts";
import { execute } from "../helpers/execute.ts";
import { resultOf, runAgainst, withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

/** The options that a shell and the command line make of a rerun line. */
function optionsIn(line) {
  const words = execFileSync("sh", ["-c", `printf '%s\\0' ${line.replace("npm run conform --", "")}`]);
  const program = createProgram();
  expect(program.parseOptions(words.toString().split("\0").slice(0, -1))).toEqual({
    operands: [],
    unknown: [],
  });
  return toRunOptions(program.opts());
}

describe.concurrent("the rerun line of each breach finds it again", () => {
  test.for(FAULTS)("$name", async ({ check, edit, options }, { expect }) => {
    const profile = /limits/.test(check) ? "full" : "standard";
    const first = await runAgainst(edit, { ...options, profile, seed: 7, apis: [check.slice(0, 2)] });
    const due = first.results.filter(({ id, status, rerun }) => rerun && (id === check || status === "fail"));
    for (const { id, status, rerun } of due) {
      const again = await withMock(edit, ({ seed: _, ...target }) =>
        runConformance({ ...optionsIn(rerun), ...target, out: undefined }),
      );
      expect(resultOf(again, id).status, rerun).toBe(status);
    }
  });
});

test("pasted in a clone, it keeps --strict and the evidence", async (context) => {
  const { folder, read } = scratch(context);
  const id = "v3.stream.extra-fields";
  await cli(["--mock", "--fault", "v3-prompt-on-step-frame", "--only", id, "--strict", "--out", folder]);
  const evidence = read("report.json");
  const { status, all } = await execute("sh", ["-c", resultOf(JSON.parse(evidence), id).rerun]);
  expect([status, read("report.json")], all).toEqual([1, evidence]);
  expect(resultOf(JSON.parse(read("rerun/report.json")), id).status).toBe("fail");
});

test("pasted beside a config file, it takes the headers from there, and none of its filters", async (context) => {
  const { folder, read, write } = scratch(context);
  write(
    "vera-conform.yaml",
    "mock: true\nfault: v3-no-done\nheader: 'X-Team: platform'\nonly: v3.stream\nrequire: v3.stream.framing",
  );
  await cli([], { cwd: folder });
  const { rerun } = resultOf(JSON.parse(read("reports/report.json")), "v3.stream.done-last");
  expect(rerun).toContain(COMMAND);
  expect((await execute("sh", ["-c", rerun], { cwd: folder })).status).toBe(1);
  expect(JSON.parse(read("reports/rerun/report.json")).blockers).toEqual([]);
  expect(read("reports/rerun/exchanges.har")).toContain("x-team");
});
