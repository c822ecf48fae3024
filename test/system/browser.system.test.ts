import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { expect, test } from "vitest";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { FAULTS } from "../../suites/faults.ts";
import { resultOf, runAgainst } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
];

test("the HTML report works in a browser, offline", async (context) => {
  const { folder, path } = scratch(context);
  const leak = FAULTS.find(({ name }) => name === "v3-calculator-input-leaks-unit").edit;
  const markup = mapFrames("start", (frame) => [
    frame,
    { type: "</code><script>document.title='x'</script><img src=x>" },
  ]);
  const report = await runAgainst([leak, markup], { out: folder, answerMs: 100 });

  const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
  const browser = await chromium.launch({ executablePath, args: QUIET });
  context.onTestFinished(() => browser.close());
  const page = await browser.newPage({ offline: true, permissions: ["clipboard-read", "clipboard-write"] });
  const [requests, errors] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("console", (message) => errors.push(message.text())).on("pageerror", (error) => errors.push(error));
  await page.goto(pathToFileURL(path("report.html")).href);
  const shown = () => page.locator("[data-status]:visible").count();

  expect(await page.title()).toBe("Vera conformance: non-conformant");
  expect(await page.locator("h1").innerText()).toBe("Non-conformant");
  expect(await page.locator("img").count()).toBe(0);
  expect(await page.locator(".bad:visible").innerText()).toMatch(/tool-output-available.*"unit":"years"/s);

  expect(await shown()).toBe(report.results.length);
  await page.getByRole("button", { name: "fail 1" }).click();
  expect(await shown()).toBe(1);

  await page.locator("article:visible > .command button").click();
  await page.getByText("Copied").waitFor();
  expect(await page.evaluate(() => navigator.clipboard.readText())).toBe(
    resultOf(report, "v3.payloads.trimmed").rerun,
  );

  await page.getByRole("button", { name: /^all/ }).click();
  await page.pdf();
  expect(await page.locator("details:not([open])").count()).toBe(0);
  expect([requests, errors]).toEqual([[page.url()], []]);
});
