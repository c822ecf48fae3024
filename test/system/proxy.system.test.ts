import { once } from "node:events";
import { request } from "node:http";
import { describe, expect, test } from "vitest";
import { testClient } from "../../commands/client.ts";
import { judgeFile } from "../../commands/judge.ts";
import { runConformance } from "../../commands/run.ts";
import { gzip } from "../../lib/mock/edits/wire.ts";
import { MOCK_KEYS } from "../../lib/mock/route/accounts.ts";
import { SCENARIOS } from "../../lib/mock/scenarios/index.ts";
import { runsIn } from "../../lib/report/folder/runs.ts";
import { FAULTS } from "../../suites/faults.ts";
import { cli } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { madeUpCheck } from "../helpers/made-up.ts";
import { idsWith, messagesWith, resultOf, withMock } from "../helpers/run.ts";
import { filesIn, scratch } from "../helpers/scratch.ts";
import { closedUrl, serve } from "../helpers/servers.ts";
import { post, throughProxy } from "../helpers/traffic.ts";

const editOf = (list, name) => list.find((it) => it.name === name).edit;
const serverFailures = (report) => messagesWith(report, "fail").filter((line) => !line.includes(".client."));

async function startCli(context, args) {
  const files = scratch(context);
  const running = cli(["proxy", ...args], { cwd: files.folder });
  context.onTestFinished(() => running.child.kill());
  const url = await eventually(() => /listening on (http:[^,]+)/.exec(running.output.stdout)[1]);
  return { ...files, running, url };
}

describe("the suite's own requests, seen as a stranger's", () => {
  test.for([
    "instant",
    "gzip",
    "other-order-of-errors",
    "references-carried-over",
    "one-tool-key",
    "socket-left-open",
    "lock-lingers",
  ])("fail no check of the legal server %s", (name) =>
    withMock(
      editOf(SCENARIOS, name),
      async (target) => {
        const { report } = await throughProxy({ baseUrl: target.baseUrl }, async (baseUrl) => {
          expect(messagesWith(await runConformance({ ...target, baseUrl, concurrency: 8 }), "fail")).toEqual(
            [],
          );
        });
        // Most of them are meant to be turned away, so as traffic they have too few answers, and nothing else is amiss.
        expect([serverFailures(report), report.cutShort]).toEqual([[], undefined]);
        for (const blocker of report.blockers) expect(blocker).toMatch(/^Only \d+ of \d+ v\d questions/);
        expect(idsWith(report, "pass").length).toBeGreaterThan(100);
      },
      100,
    ),
  );
});

describe("the command", () => {
  test("prints each finding once, as it happens, says whose it is, and keeps words and keys to itself", async (context) => {
    const fault = FAULTS.find(({ check }) => check === "v3.stream.protocol-header").name;
    const { running, url, path, read } = await startCli(context, ["--mock", "--fault", fault]);
    for (const question of ["Is Okafor ill?", "Is Okafor well?"])
      for (const body of [{ question }, { question, threadId: "Okafor" }])
        await (await post(url, "v3", body)).text();
    await eventually(() =>
      expect(running.output.stdout).toMatch(/FAIL server.*protocol-header.*FAIL caller.*"thread_id"/s),
    );
    running.child.kill("SIGINT");
    const { status, stdout, all } = await running;
    expect([status, stdout.match(/^FAIL (server|caller)/gm)]).toEqual([1, ["FAIL server", "FAIL caller"]]);
    expect(JSON.parse(read("reports/report.json"))).toMatchObject({
      traffic: { source: "proxy", blanked: true },
      usage: { requests: 4, answers: 2 },
    });
    const files = Object.values(filesIn(path("reports"))).join();
    expect(all + files).not.toMatch(/Okafor|not medical advice/);
    expect(files).not.toContain(MOCK_KEYS.main);
  });

  test("takes no deadline from the nightly config, outlasts a body of 24 MB, and leaves its findings when killed", async (context) => {
    const { folder: cwd, path, write } = scratch(context);
    write("vera-conform.yaml", 'deadline: 0.5\nrequire: "*.stream.framing"');
    const baseUrl = await serve(context, (request, response) =>
      request.resume().on("end", () => response.writeHead(400).end()),
    );
    const running = cli(["proxy", "--base-url", baseUrl], {
      cwd,
      env: { NODE_OPTIONS: "--max-old-space-size=512" },
    });
    context.onTestFinished(() => running.child.kill("SIGKILL"));
    const url = await eventually(() => /VERA_BASE_URL=(\S+)/.exec(running.output.stdout)[1]);
    expect(running.output.stderr).toMatch(
      /ignores .*deadline, require.*will stop only on Ctrl\+C.*It keeps shapes/s,
    );
    // The first is past the limits, and the second is just within them.
    for (const count of [6_000_000, 49_000])
      expect((await post(url, "v3", { question: "Why?", tools: Array(count).fill(123) })).status).toBe(400);
    const written = () => JSON.parse(filesIn(runsIn(path("reports"))[0].folder)["report.json"]);
    await eventually(() => expect(resultOf(written(), "v3.client.valid-bodies").status).toBe("fail"));
    running.child.kill("SIGKILL");
    expect((await running).status).toBe(null);
    expect(written().blockers.join()).toMatch(/In 1 exchange, a body was not judged.*did not finish/);
  });

  test("ends at the deadline, which is inconclusive only if nothing came", async (context) => {
    const [idle, used] = await Promise.all(
      ["10", "20"].map((seconds) => startCli(context, ["--mock", "--answer-ms", "0", "--deadline", seconds])),
    );
    await (await post(used.url, "v3", { question: "Why?" })).text();
    expect(await idle.running).toMatchObject({
      status: 3,
      stdout: expect.stringContaining("No request came"),
    });
    expect((await used.running).status).toBe(0);
  });

  test("gives 502 for a target that is away, and is no proxy for any other", async (context) => {
    let reached = false;
    const other = await serve(context, (_, response) => {
      reached = true;
      response.end();
    });
    const { running, url } = await startCli(context, ["--base-url", await closedUrl()]);
    expect((await post(url, "v3", { question: "Why?" })).status).toBe(502);
    const [response] = await once(request(url, { path: `${other}/api/chat/v3` }).end(), "response");
    expect([response.resume().statusCode, reached]).toEqual([400, false]);
    running.child.kill("SIGTERM");
    expect(await running).toMatchObject({ status: 3, stderr: expect.stringContaining("callers get 502") });
  });

  test("refuses a port that is taken, and itself as the target", async (context) => {
    const run = (...args) => cli(["proxy", ...args], { cwd: scratch(context).folder });
    const [taken, free] = [await serve(context, () => {}), await closedUrl()];
    expect(await run("--mock", "--port", new URL(taken).port)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("Choose another port"),
    });
    expect(await run("--base-url", free, "--port", new URL(free).port)).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("own address"),
    });
  });
});

test("a check that throws costs the traffic nothing", async () => {
  const broken = madeUpCheck(
    "own.broken",
    ({ request }) => {
      throw new Error(JSON.parse(request.body).question);
    },
    { api: "v3" },
  );
  const statuses = [];
  const run = throughProxy({ mock: true, answerMs: 0, checks: [broken] }, async (url) => {
    for (const _ of "ab")
      statuses.push((await post(url, "v3", { question: "Okafor", stream: false })).status);
  });
  await expect(run).rejects.toThrow("own.broken threw: [6 characters that only --keep-text shows].");
  expect(statuses).toEqual([200, 200]);
});

test("compression that holds a stream back is seen through the proxy", () =>
  withMock(
    gzip("buffered"),
    async ({ baseUrl }) => {
      const { report } = await throughProxy({ baseUrl }, async (url) =>
        (await post(url, "v3", { question: "Why?" })).text(),
      );
      expect([idsWith(report, "fail"), idsWith(report, "warn")]).toEqual([[], ["v3.stream.live"]]);
    },
    1200,
  ));

test("the HAR of a client test shows the caller's faults, and not those of its mocks", async (context) => {
  const { path } = scratch(context);
  const only = ["v3.client.reconnect", "v3.client.retry-after", "v3.client.error-shapes"];
  await testClient(["python3", "docs/examples/client.py"], { only, out: path("run") });
  const report = await judgeFile(path("run/exchanges.har"), {});
  expect([report.verdict, idsWith(report, "pass")]).toEqual([
    "conformant",
    ["valid-bodies", "retry-after", "reconnect"].map((it) => `v3.client.${it}`),
  ]);
});
