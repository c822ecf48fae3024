import { expect, test } from "vitest";
import { COMMAND, cli, SEED } from "../helpers/cli.ts";
import { execute } from "../helpers/execute.ts";
import { resultOf } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

test("pasted in a clone, it keeps --strict and the evidence", async (context) => {
  const { folder, read } = scratch(context);
  const id = "v3.stream.extra-fields";
  await cli([
    "--mock",
    "--fault",
    "v3-prompt-on-step-frame",
    "--only",
    id,
    "--strict",
    "--out",
    folder,
    ...SEED,
  ]);
  const evidence = read("report.json");
  const { status, all } = await execute("sh", ["-c", resultOf(JSON.parse(evidence), id).rerun]);
  expect([status, read("report.json")], all).toEqual([1, evidence]);
  expect(resultOf(JSON.parse(read("rerun/report.json")), id).status).toBe("fail");
});

test("pasted beside a config file, it takes the headers from there, and none of its filters", async (context) => {
  const { folder, read, write } = scratch(context);
  write(
    "vera-conform.yaml",
    "mock: true\nfault: v3-no-done\nheader: 'X-Team: platform'\nonly: v3.stream\nrequire: v3.stream.framing\nseed: 1",
  );
  await cli([], { cwd: folder });
  const { rerun } = resultOf(JSON.parse(read("reports/report.json")), "v3.stream.done-last");
  expect(rerun).toContain(COMMAND);
  expect((await execute("sh", ["-c", rerun], { cwd: folder })).status).toBe(1);
  expect(JSON.parse(read("reports/rerun/report.json")).blockers).toEqual([]);
  expect(read("reports/rerun/exchanges.har")).toContain("x-team");
});
