import { existsSync, readFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { testClient } from "../commands/client.ts";
import { eventually } from "./helpers/eventually.ts";
import { REPORT_FILES, resultOf } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const node = (script) => [process.execPath, "-e", script];
const ONE = { only: ["v3.client.whole-answer"] };
/** Describes itself properly, and runs the script for any other task. */
const whenAsked = (script) =>
  node(
    `if (JSON.parse(fs.readFileSync(0)).type === "describe") console.log('{"apis":["v3"],"lanes":["json"]}'); else { ${script} }`,
  );

afterEach(() => vi.unstubAllEnvs());

test.for([
  ["is missing", ["no-such-program-here"], /was not found/],
  ["crashes", node("throw new RangeError('oops')"), /exited with status 1, saying: RangeError: oops/],
  ["hangs", node("setInterval(() => {}, 1000)"), /did not end within the --timeout of 0.2 s/],
  ["floods", ["yes"], /more than the limit of 4 MiB/],
  ["prints nothing", node(""), /printed nothing, not one JSON value/],
  [
    "prints a log",
    node("console.log('starting'); console.log('{}')"),
    /printed "starting.*logs belong on standard error/,
  ],
  [
    "prints other JSON",
    node(`console.log('{"apis":["v1"],"lanes":["json"]}')`),
    /\/apis\/0 is not one of v3, v2/,
  ],
])("a command that %s cannot be tested", async ([name, command, message]) => {
  await expect(testClient(command, name === "hangs" ? { timeout: 0.2 } : {})).rejects.toThrow(message);
});

test("a client that makes up its result fails", async () => {
  const report = await testClient(whenAsked(`console.log('{"results":[{"outcome":"answer"}]}')`), ONE);
  expect(resultOf(report, ONE.only[0]).message).toMatch(/no request reached POST \/api\/chat\/v3/);
  expect(report.verdict).toBe("non-conformant");
});

test("a client that sends a whole URL in place of a path fails, and does not break the suite", async () => {
  const script = `const url = process.env.VERA_BASE_URL;
    http.request(url, { method: "POST", path: url + "/api/chat/v3" }, (response) => {
      response.resume();
      console.log('{"results":[{"outcome":"error"}]}');
    }).end("{}")`;
  const report = await testClient(whenAsked(script), ONE);
  expect(resultOf(report, ONE.only[0]).message).toMatch(/no request reached POST \/api\/chat\/v3/);
});

test.for([
  ["hangs", "setInterval(() => {}, 1000)"],
  ["exits", "process.exit(0)"],
])("a command that %s leaves no process behind", async ([name, ending], context) => {
  // The timeout comes when the command has started its child, however long that takes.
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  context.onTestFinished(() => vi.useRealTimers());
  const { path, read } = scratch(context);
  const child =
    "child_process.spawn(process.execPath, ['-e', 'setInterval(() => {}, 1000)'], { stdio: 'inherit' })";
  const script = `fs.writeFileSync(${JSON.stringify(path("pid"))}, String(${child}.pid)); ${ending}`;
  const tested = testClient(whenAsked(script), { ...ONE, timeout: 600 });
  await eventually(() => expect(read("pid")).not.toBe(""));
  if (name === "hangs") vi.advanceTimersByTime(600_000);
  await tested;
  // An orphan may linger as a zombie where nothing reaps it.
  const stat = `/proc/${read("pid")}/stat`;
  const isZombie = () => existsSync(stat) && /\) Z /.test(readFileSync(stat, "utf8"));
  await eventually(() => isZombie() || expect(() => process.kill(Number(read("pid")))).toThrow());
});

test("the command gets no real key and no proxy, and a key that it prints reaches no report", async (context) => {
  const { path, read } = scratch(context);
  const key = "real-key-0123456789";
  for (const name of ["VERA_API_KEY", "VERA_API_KEY_NO_TOOLS", "MY_COPY"]) vi.stubEnv(name, key);
  for (const name of ["HTTP_PROXY", "https_proxy", "ALL_PROXY"]) vi.stubEnv(name, "http://127.0.0.1:9");
  const script = `fs.writeFileSync(${JSON.stringify(path("env"))}, JSON.stringify(process.env)); throw new Error("${key}")`;
  await testClient(whenAsked(script), { ...ONE, out: path("out") });
  expect(read("env")).not.toMatch(new RegExp(`${key}|127.0.0.1:9"`));
  expect(JSON.parse(read("env"))).toMatchObject({
    VERA_API_KEY: "mock-key-main",
    NO_PROXY: "127.0.0.1,localhost",
  });
  for (const file of REPORT_FILES) expect(read(`out/${file}`)).not.toContain(key);
});

test("a server's report is no previous report for a client", async () => {
  const previous = "test/released/v1/report.json";
  const notices = [];
  await expect(testClient(node(""), { previous, onNotice: (it) => notices.push(it) })).rejects.toThrow(
    "Cannot test",
  );
  expect(notices.join()).toMatch(/none of this run's checks/);
});

test("a deadline ends the test as inconclusive", async () => {
  const report = await testClient(whenAsked("setInterval(() => {}, 1000)"), { deadline: 2 });
  expect(report).toMatchObject({
    verdict: "inconclusive",
    blockers: [expect.stringContaining("--deadline")],
  });
});
