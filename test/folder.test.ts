// Whole commands on one --out folder. lib/report/files.test.ts has the model of overlaps and kills.

import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { onboard } from "../commands/onboard.ts";
import { runConformance } from "../commands/run.ts";
import { runsIn } from "../lib/report/folder/runs.ts";
import { faultNamed, REPORT_FILES, withSimulation } from "./helpers/run.ts";
import { filesIn, scratch } from "./helpers/scratch.ts";

const FEW = { only: ["v3.stream.protocol-header"] };
const RELEASED = "test/released/folders";

test.for(REPORT_FILES)("a project's own %s stops a run before anything is sent", (name, context) =>
  withSimulation([], async (target, { calls }) => {
    const { folder: out, write, read } = scratch(context);
    write(name, "<testsuites/>");
    await expect(runConformance({ ...target, ...FEW, out })).rejects.toThrow(`did not write the ${name}`);
    expect([read(name), calls]).toEqual(["<testsuites/>", []]);
  }),
);

test("files that were edited, or whose run is gone, are moved into runs/, and a checklist also stays", (context) =>
  withSimulation([], async (target) => {
    const { folder: out, path, write, read } = scratch(context);
    await onboard({ ...target, apis: ["v2"], out });
    write("checklist.md", `${read("checklist.md")}Signed`);
    rmSync(path("runs"), { recursive: true });
    const before = filesIn(out);
    await runConformance({ ...target, ...FEW, out });
    expect(filesIn(runsIn(out)[1].folder)).toEqual(before);
    expect(readdirSync(out).sort()).toEqual([...Object.keys(before), "runs"].sort());
    expect(read("checklist.md")).toMatch(/Signed$/);
  }));

test("history outlasts a mistyped key, a truncated report and a run on another target", (context) =>
  withSimulation([], async (target) => {
    const { folder: out, path, write, read } = scratch(context);
    const notices = [];
    const night = (options) =>
      runConformance({ ...target, ...FEW, out, onNotice: (it) => notices.push(it), ...options });
    const [first, second] = [await night(), await night()];
    write(`runs/${basename(runsIn(out)[0].folder)}/report.json`, read("report.json").slice(0, 500));
    rmSync(path("report.json"));
    await expect(night({ keys: { main: "mistyped-key" } })).rejects.toThrow("refused");
    expect((await night({ baseUrl: "http://127.0.0.1:2" })).changes).toBeUndefined();
    const last = await night({ previous: path("gone.json") });
    expect([second, last].map(({ changes }) => changes.previousRunId)).toEqual([first.runId, first.runId]);
    expect(notices.join()).toMatch(/There is no .*gone.json.*cut short/);
    const elsewhere = await night({ out: path("other"), previous: out });
    expect(elsewhere.earlierRuns.map(({ runId }) => runId)).toEqual([first.runId, last.runId]);
  }));

const NOT_RUN = [
  ["a rotated key", { keys: { main: "rotated-0123456789" } }, "refused"],
  ["no key", { keys: {} }, "No key"],
  ["an outage", { transport: undefined, fetch: () => Promise.reject(new Error("down")), wait: 5 }, "not up"],
  ["a missing baseline", { baseline: "gone.yaml" }, "gone.yaml"],
];

test.for(NOT_RUN)("a night lost to %s reports that, and loses no run", ([, broken, cause], context) => {
  const { edit, check } = faultNamed("v3-no-done");
  return withSimulation(edit, async (target) => {
    const { folder: out, read } = scratch(context);
    const night = (options) => runConformance({ ...target, only: [check], out, keep: 1, ...options });
    const first = await night();
    const [{ folder: paid }] = runsIn(out);
    const before = filesIn(paid);
    await expect(night(broken)).rejects.toThrow(cause);
    expect(readdirSync(out).sort()).toEqual(["junit.xml", "report.md", "runs"]);
    expect(read("report.md")).toMatch(new RegExp(`could not run.*\n    .*${cause}`, "s"));
    expect(read("junit.xml")).toMatch(new RegExp(`errors="1".*<error message="[^"]*${cause}`, "s"));
    expect(filesIn(paid)).toEqual(before);

    const again = await night({ lastFailed: true, only: undefined });
    expect(again.changes).toMatchObject({ previousRunId: first.runId, stillBroken: [check] });
    expect(readdirSync(out).sort()).toEqual([...REPORT_FILES, "runs"]);
    expect(existsSync(paid)).toBe(false);
  });
});

test("a long outage keeps ten of its reports, and the history of a free run", (context) =>
  withSimulation([], async (target) => {
    const { folder: out } = scratch(context);
    const night = (options) =>
      runConformance({ ...target, profile: "free", only: ["v3.auth.wrong-key"], out, ...options });
    const first = await night();
    for (let lost = 0; lost < 12; lost++) await expect(night({ keys: {} })).rejects.toThrow("No key");
    expect(runsIn(out)).toHaveLength(11);
    expect((await night()).changes.previousRunId).toBe(first.runId);
  }));

test("the cause of a lost night holds no key or header value", async (context) => {
  const { folder: out } = scratch(context);
  const [main, value] = ["key-0123456789", "cookie-0123456789"];
  const options = { baseUrl: "http://127.0.0.1:2", keys: { main }, headers: { "x-login": value }, out };
  await expect(runConformance({ ...options, baseline: `${main}/${value}` })).rejects.toThrow();
  const written = Object.values(filesIn(out)).join();
  expect(written).toMatch(/\*{14}\/\*{17}/);
  expect(written).not.toContain("0123456789");
});

test("judge takes a folder's newest run, as often as it is asked, and only its owner can read the recording", (context) =>
  withSimulation([], async (target) => {
    const { folder: out, path } = scratch(context);
    await runConformance({ ...target, ...FEW, out });
    const { runId } = await runConformance({ ...target, only: ["v3.auth"], out });
    await judgeFile(out, { out, only: ["v3.auth.wrong-key"] });
    for (const named of [out, path("exchanges.har"), path("exchanges.har")])
      expect(await judgeFile(named, { out })).toMatchObject({ runId, scope: { only: ["v3.auth"] } });
    const recordings = Object.keys(filesIn(out)).filter((name) => name.endsWith(".har"));
    if (process.platform !== "win32")
      expect(new Set(recordings.map((name) => statSync(path(name)).mode & 0o777))).toEqual(new Set([0o600]));
  }));

// Each archive is the folder that the release of that commit left. Add one for each release; change none.
test.for(readdirSync(RELEASED))("the folder %s opens whole", (archive, context) =>
  withSimulation([], async (target) => {
    const { folder: out } = scratch(context);
    execFileSync("tar", ["-xzf", "-"], { cwd: out, input: readFileSync(`${RELEASED}/${archive}`) });
    const before = filesIn(out);
    const paid = JSON.parse(before["last-paid/report.json"] ?? before["report.json"]);
    expect(await judgeFile(out, {})).toMatchObject({ runId: paid.runId, usage: paid.usage });
    const again = { ...target, baseUrl: paid.target, apis: ["v3"] };
    if (paid.command === "run")
      expect((await runConformance({ ...again, ...FEW, previous: out })).changes.previousRunId).toBe(
        paid.runId,
      );

    const now =
      paid.command === "run"
        ? await runConformance({ ...again, ...FEW, out })
        : (await onboard({ ...again, out })).report;
    expect(now.changes.previousRunId).toBe(paid.runId);
    expect(now.earlierRuns.map(({ runId }) => runId)).toEqual(
      [...(paid.earlierRuns ?? []), paid].map(({ runId }) => runId),
    );
    const moved = runsIn(out)
      .map(({ folder }) => filesIn(folder))
      .filter((it) => !it["report.json"].includes(`"runId": "${now.runId}`));
    // Since 0.2.0, the files at the top are copies of a run's.
    expect(moved.flatMap(Object.values).sort()).toEqual([...new Set(Object.values(before))].sort());
    for (const files of moved)
      expect(files["exchanges.har"]).toContain(JSON.parse(files["report.json"]).runId);
    expect(readdirSync(out)).not.toContain("last-paid");
  }),
);
