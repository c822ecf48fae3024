import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { serveMock } from "../../lib/mock/server.ts";
import { cli, MAIN_KEY } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { TIMED } from "../helpers/run.ts";
import { filesIn, scratch } from "../helpers/scratch.ts";
import { closedUrl, serve } from "../helpers/servers.ts";

function beside(context, config) {
  const { folder, write, ...rest } = scratch(context);
  write("vera-conform.yaml", config);
  return { ...rest, write, run: (args = [], env = {}) => cli(args, { cwd: folder, env }) };
}

test("the file in the working folder is read and named, and a flag wins", async (context) => {
  const { run, read } = beside(context, "mock: true\nprofile: free\nonly: [v3.auth]\nseed: 5\nout: nightly");
  expect(await run(["--seed", "6"])).toMatchObject({
    status: 0,
    stderr: expect.stringContaining("Read vera-conform.yaml"),
  });
  expect(JSON.parse(read("nightly/report.json"))).toMatchObject({
    config: "vera-conform.yaml",
    seed: 6,
    scope: { profile: "free" },
  });
});

test.for([
  ["rate: fast", /vera-conform.yaml: line 2: rate takes a number/],
  ["only: v3.strem", /matches no check.*Did you mean "v3.stream".*vera-conform.yaml, line 2/],
  ["tools: [drugs]", /Did you mean "drug".*line 2/],
  ["questions: { handout: Why? }", /Did you mean "patientHandout".*line 2/],
  ["fault: v3-no-don", /Did you mean "v3-no-done".*line 2/],
  ["header: 'x-api-key: a'", /cannot set x-api-key.*line 2/],
  ["baseline: gone.yaml", /gone.yaml.*line 2/],
  ["checks: gone.mjs", /Cannot load the checks in gone.mjs.*line 2/],
])("%s is exit 2, with its line", async ([line, message], context) => {
  expect(await beside(context, `mock: true\n${line}`).run()).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(message),
  });
});

test("the example's require holds with one API", async (context) => {
  const { require } = parse(readFileSync("docs/examples/vera-conform.yaml", "utf8"));
  const { run } = beside(context, JSON.stringify({ mock: true, api: "v3", seed: 1, skip: TIMED, require }));
  expect([(await run()).status, (await run(["--profile", "free"])).status]).toEqual([0, 3]);
});

test("it holds for a saved stream of one API too", async (context) => {
  const { run, write } = beside(context, 'require: "*.stream.framing"');
  const frames = [
    { type: "start" },
    { type: "text-start", id: "a" },
    { type: "text-delta", id: "a", delta: "Rest." },
    { type: "finish" },
  ];
  write("saved", `${frames.map((it) => `data: ${JSON.stringify(it)}\n\n`).join("")}data: [DONE]\n\n`);
  expect((await run(["judge", "saved"])).status).toBe(0);
});

test("--wait outlasts a closed port", async (context) => {
  const url = await closedUrl();
  const running = beside(context, `base-url: ${url}\nwait: 600\nonly: v3.auth\nseed: 1`).run([], MAIN_KEY);
  await eventually(() => expect(running.output.stderr).toContain("Waiting up to 600 s"));
  context.onTestFinished((await serveMock({ port: Number(new URL(url).port) })).close);
  expect((await running).status).toBe(0);
});

test.concurrent.for([404, 503])(
  "--wait gives up on a lasting %i, and has sent no key",
  async (status, context) => {
    const keys = [];
    const url = await serve(context, ({ headers }, response) => {
      keys.push(headers["x-api-key"]);
      response.writeHead(status).end();
    });
    const outcome = await beside(context, `base-url: ${url}\nwait: 7.5`).run([], MAIN_KEY);
    expect(outcome).toMatchObject({
      status: 2,
      stderr: expect.stringContaining(`--wait of 7.5 s: it answers ${status}`),
    });
    expect([keys.length > 1, ...new Set(keys)]).toEqual([true, undefined]);
  },
);

test("judge masks a key that a saved stream escapes and divides", async (context) => {
  const { run, write, path } = beside(context, "api: v3");
  const deltas = ["vk\\u002Bsecret01", "23456789\\u003d"].map(
    (delta) => `{"type":"text-delta","id":"a","delta":"${delta}"}`,
  );
  write(
    "saved",
    ['{"type":"vk\\u002Bsecret0123456789\\u003d"}', ...deltas].map((it) => `data: ${it}\n\n`).join(""),
  );
  const { status, all } = await run(["judge", "saved"], { VERA_API_KEY: "vk+secret0123456789=" });
  expect(status).toBe(1);
  for (const text of [all, ...Object.values(filesIn(path("reports")))])
    expect(text).not.toMatch(/secret01|23456789/);
});

test("a checks module that leaves a timer open does not keep the command alive", async (context) => {
  const { run, write } = beside(context, "mock: true\nonly: v3.auth.wrong-key\nseed: 1\nchecks: own.mjs");
  const library = pathToFileURL("dist/commands/index.js");
  write(
    "own.mjs",
    `import { check, replies } from "${library}";
    setInterval(() => {}, 1000);
    export default check({ id: "own.any", statement: "Any reply will do", over: replies, test() {} });`,
  );
  expect(await run()).toMatchObject({ status: 0, stdout: expect.stringMatching(/report.html\n$/) });
});
