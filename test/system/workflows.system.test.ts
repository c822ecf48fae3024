// Runs the scripts of the example nightly job, with a fake gh and a webhook on loopback.

import { chmodSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { text } from "node:stream/consumers";
import MarkdownIt from "markdown-it";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { COMMAND, MAIN_KEY } from "../helpers/cli.ts";
import { execute } from "../helpers/execute.ts";
import { scratch } from "../helpers/scratch.ts";
import { closedUrl, serve } from "../helpers/servers.ts";

const example = (name) => parse(readFileSync(`docs/examples/${name}`, "utf8"));
const { steps } = example("nightly.yml").jobs.nightly;
const RUN_URL = "https://github.example/team/app/actions/runs/7";

/** Keeps the open issue's body in the file `open`, and logs each change. */
const FAKE_GH = `#!/bin/bash
set -e
case "$1 $2" in
  "issue list") if [ -f open ]; then echo '[{"number":12}]'; else echo '[]'; fi | jq -r "\${@: -1}"; exit ;;
  "label create") touch label; exit ;;
  "issue create") [ -f label ]; [ ! -f open ]; cp "\${@: -1}" open ;;
  "issue edit") [ "$3" = 12 ]; cp "\${@: -1}" open ;;
  "issue close") [ "$3" = 12 ]; rm open ;;
  *) exit 1 ;;
esac
echo "$2" >> changes
`;

async function job(context) {
  const files = scratch(context);
  mkdirSync(files.path("bin"));
  const install = (name, script) => chmodSync(files.write(`bin/${name}`, script), 0o755);
  install("gh", FAKE_GH);
  install("npx", `#!/bin/bash\nexec "${process.execPath}" "${COMMAND}" $FLAGS\n`);
  const posts = [];
  const webhook = await serve(context, async (request, response) => {
    posts.push(JSON.parse(await text(request)));
    response.end("ok");
  });
  const env = {
    PATH: `${files.path("bin")}:${process.env.PATH}`,
    GITHUB_ACTIONS: "true",
    GITHUB_SERVER_URL: "https://github.example",
    GITHUB_REPOSITORY: "team/app",
    GITHUB_RUN_ID: "7",
    WEBHOOK: webhook,
  };
  // GitHub starts bash with these flags.
  const step = ({ run, shell }, more) =>
    execute("bash", ["-e", ...(shell === "bash" ? ["-o", "pipefail"] : []), "-c", run], {
      cwd: files.folder,
      env: { ...env, ...more },
    });
  const tell = async (OUTCOME, more) => {
    for (const it of steps.slice(steps.findIndex(({ name }) => name === "Write the summary")))
      expect(await step(it, { OUTCOME, ...more })).toMatchObject({ status: 0 });
  };
  const night = async (FLAGS) => {
    const suite = steps.find(({ id }) => id === "suite");
    const { status } = await step(suite, { FLAGS, ...MAIN_KEY });
    await tell(status === 0 ? "success" : "failure");
    return status;
  };
  return { ...files, posts, tell, night };
}

test("one issue is opened, updated and closed, and each night is posted", async (context) => {
  const { night, read, path, posts } = await job(context);
  const mock = "--mock --seed 1 --only v3.stream.done-last";
  expect(await night(mock)).toBe(0);
  expect(existsSync(path("changes"))).toBe(false);
  expect(await night(`${mock} --fault v3-no-done`)).toBe(1);
  expect(read("open")).toContain("v3.stream.done-last");
  expect(read("open")).not.toContain("::error");
  expect(await night(`--base-url ${await closedUrl()}`)).toBe(2);
  expect(read("open")).toMatch(/could not run.*127\.0\.0\.1/s);
  expect(await night(mock)).toBe(0);
  expect(read("changes")).toBe("create\nedit\nclose\n");
  expect(posts.map((it) => it.text.split("\n")[0])).toEqual(
    ["success", "failure", "failure", "success"].map((it) => `Vera conformance: ${it}. ${RUN_URL}`),
  );
  expect(posts[2].text).toContain("could not run");
});

test("a job that ended before the suite opens the issue, and needs no webhook", async (context) => {
  const { tell, read, posts } = await job(context);
  await tell("skipped", { WEBHOOK: "" });
  expect([read("open"), posts]).toEqual([expect.stringContaining("See its log"), []]);
});

test("a server's text stays text", async (context) => {
  const { tell, write, read, path, posts } = await job(context);
  const said = "$(touch ran) `touch ran` \"'\n```\n\n@team #1 [a](b)\r<!channel> <b>&amp;";
  write("terminal.txt", `${said}\n${"é".repeat(70_000)}`);
  await tell("failure");
  expect(existsSync(path("ran"))).toBe(false);
  const blocks = new MarkdownIt().parse(read("open"), {}).filter(({ content }) => content);
  expect(blocks).toMatchObject([
    { content: `Latest run: ${RUN_URL}` },
    { type: "code_block", content: expect.stringContaining(said.replace("\r", "\n")) },
  ]);
  expect(read("open").length).toBeLessThan(65_536);
  expect(posts).toMatchObject([{ mrkdwn: false, text: expect.stringContaining("&lt;!channel&gt;") }]);
  expect(posts[0].text).not.toMatch(/[<>]|@\w/);
});

test.for(["nightly", "smoke"])("%s.yml outlasts the deadline, and has no expression in a script", (name) => {
  const { steps, "timeout-minutes": minutes } = example(`${name}.yml`).jobs[name];
  expect(minutes * 60).toBeGreaterThan(example("vera-conform.yaml").deadline + 300);
  expect(steps.filter(({ run }) => run?.includes("${{"))).toEqual([]);
});
