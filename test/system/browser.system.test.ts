// report.html in Chromium, as its readers use it.

import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { testClient } from "../../commands/client.ts";
import { runConformance } from "../../commands/run.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { renderHtml } from "../../lib/report/pages/report.ts";
import { FAULTS } from "../../suites/faults.ts";
import { asPrinted, SCREENS, usabilityFaults, useBrowser } from "../helpers/browser.ts";
import { cli } from "../helpers/cli.ts";
import { clientOf } from "../helpers/mock-client.ts";
import { resultOf, withMock } from "../helpers/run.ts";

const open = useBrowser();
const folder = mkdtempSync(join(tmpdir(), "vera-pages-"));
const pageOf = (run) => join(folder, run, "report.html");
const [LEAK, PASS] = ["v3.payloads.trimmed", "v3.auth.wrong-key"];
const check = (page, id) => page.locator(`[id="${id}"]`);
const shown = (page) => page.locator(".check:visible").count();
let red = null;

beforeAll(async () => {
  const faults = ["v3-calculator-input-leaks-unit", "v3-no-busy-lock", "v2-html-after-200"];
  const markup = mapFrames("start", (frame) => [
    frame,
    { type: "</pre><script>document.title='x'</script><img src=x>" },
  ]);
  const edits = [...faults.map((name) => FAULTS.find((it) => it.name === name).edit), markup];
  red = await withMock(
    edits,
    async (target) => {
      await runConformance({ ...target, profile: "free", out: join(folder, "before") });
      return runConformance({
        ...target,
        out: join(folder, "red"),
        keepText: true,
        previous: join(folder, "before", "report.json"),
      });
    },
    200,
  );
  await runConformance({ mock: true, profile: "free", out: join(folder, "green") });
  await testClient([process.execPath, "-p", `'{"apis":["v2"],"lanes":["json"]}'`], {
    out: join(folder, "client"),
  });
  await throughProxy();
  writeHundredFailures();
});

/** One call that leaks, and one with a misspelt field. */
async function throughProxy() {
  const run = cli([
    "proxy",
    "--mock",
    "--fault",
    "v3-calculator-leaks-formula",
    "--out",
    join(folder, "proxy"),
  ]);
  const client = clientOf(await vi.waitFor(() => /listening on (\S+),/.exec(run.output.stdout)[1], 30_000));
  for (const body of [{ question: "Calculate a CHA2DS2-VASc score", tools: ["medcalc"] }, { threadId: "a" }])
    await (await client.v3(body)).text();
  run.child.kill();
  await run;
}

function writeHundredFailures() {
  const failures = red.results.filter(({ status }) => status === "fail");
  const results = red.results.map((it, at) =>
    at < 100 ? { ...failures[at % failures.length], id: it.id } : it,
  );
  mkdirSync(join(folder, "hundred"));
  writeFileSync(pageOf("hundred"), renderHtml({ ...red, results }));
}

afterAll(() => rmSync(folder, { recursive: true }));

test.for([
  ["red", "a desk", "The server is non-conformant", "A server"],
  ["red", "a phone in the dark", "The server is non-conformant", "A server"],
  ["green", "a desk", "The mock is conformant", "The built-in mock"],
  ["client", "a phone in the dark", "The client is non-conformant", "A client"],
  ["proxy", "a phone in the dark", "The traffic is non-conformant", "1 by the caller.*blanked"],
  ["hundred", "a desk", "The server is non-conformant", "checks failed"],
])(
  "the %s report, on %s, opens on what matters, and axe finds nothing",
  async ([run, screen, title, tested], context) => {
    const page = await open(context, pageOf(run), SCREENS[screen]);
    const header = page.locator("header");
    const { y, height } = await header.boundingBox();
    expect(await header.innerText()).toMatch(new RegExp(`${title}.*${tested}.*What to do first`, "is"));
    expect(y + height).toBeLessThan(SCREENS[screen].viewport.height);

    await page
      .locator("#to-fix .check:nth-child(-n + 4), .untestable")
      .evaluateAll((all) => all.map((it) => it.setAttribute("open", "")));
    await page.locator("[data-peek]").evaluateAll(([first]) => first?.click());
    expect(await usabilityFaults(page)).toEqual([]);
  },
);

test("the evidence marks the fault, and a server's markup stays text", async (context) => {
  const page = await open(context, pageOf("red"));
  const marks = (id) => check(page, id).locator(".finding").first().locator("mark").allTextContents();
  expect(await marks(LEAK)).toEqual(expect.arrayContaining(['"unit": ']));
  expect(await marks("v2.stream.framing")).toEqual([
    expect.stringMatching(/^<html>/),
    "a line that is no frame",
  ]);
  expect([await page.title(), await page.locator("img").count()]).toEqual([
    "The server is non-conformant · Vera conformance",
    0,
  ]);
});

test("a leaked value that was kept stays folded, even on paper, until it is asked for", async (context) => {
  const page = await open(context, pageOf("red"));
  await asPrinted(page);
  await page.emulateMedia({ media: "screen" });
  expect(await page.locator("body").innerText()).not.toContain('"years"');
  await check(page, LEAK).getByText("Show the value").first().click();
  expect(await page.locator("body").innerText()).toContain('"years"');
});

test("an auditor can follow a promise to an exchange, by keyboard", async (context) => {
  const page = await open(context, pageOf("red"));
  const { source, example } = resultOf(red, PASS);
  await page.keyboard.type(`/${source} ${PASS}`);
  expect(await page.getByRole("status").innerText()).toBe(`Showing 1 of ${red.results.length} checks.`);
  await check(page, PASS).locator("summary").focus();
  for (const key of ["Enter", "Tab", "Enter"]) await page.keyboard.press(key);
  expect(await check(page, PASS).innerText()).toMatch(new RegExp(`Exchange ${example}:.*HTTP 401`, "s"));
  expect(await page.locator("#run").textContent()).toContain(red.spec.sha256);
});

test("a filter breaks neither a link to a check nor printing", async (context) => {
  const page = await open(context, pageOf("red"));
  const { length: passed } = red.results.filter(({ status }) => status === "pass");
  const showPassed = () => page.getByRole("button", { name: `Passed ${passed}` }).click();
  // The second time, the address is already that of the check.
  for (const _ of [1, 2]) {
    await showPassed();
    expect(await shown(page)).toBe(passed);
    await page
      .locator(".changes")
      .getByRole("link", { name: resultOf(red, LEAK).statement })
      .dispatchEvent("click");
    await check(page, LEAK).locator(".excerpt").first().waitFor();
  }

  await showPassed();
  const closed = await page.locator("details:not([open])").count();
  await page.pdf();
  expect(await page.locator("details:not([open])").count()).toBe(closed);
  await asPrinted(page);
  expect(await page.locator(".check > .body:visible").count()).toBe(red.results.length);
});

test.for([
  ["with", undefined],
  [
    "without",
    () => Object.assign(window, { board: navigator.clipboard }) && delete Navigator.prototype.clipboard,
  ],
])("Copy works, and says so, %s the clipboard API", async ([, before], context) => {
  const page = await open(context, pageOf("red"), {
    before,
    permissions: ["clipboard-read", "clipboard-write"],
  });
  await page.goto(`${page.url()}#${LEAK}`);
  await page.evaluate(() => (window.board ?? navigator.clipboard).writeText(""));
  await check(page, LEAK).getByRole("button", { name: "Copy" }).first().click();
  await page.getByRole("button", { name: "Copied" }).waitFor();
  expect(await page.evaluate(() => (window.board ?? navigator.clipboard).readText())).toBe(
    resultOf(red, LEAK).rerun,
  );
});

test("without scripts it is whole, and offers nothing that would not work", async (context) => {
  const page = await open(context, pageOf("red"), { javaScriptEnabled: false });
  expect(await page.locator("button:visible, input:visible").count()).toBe(0);
  await check(page, PASS).locator("summary").click();
  await check(page, PASS)
    .getByRole("link", { name: /^Exchange/ })
    .click();
  await page.locator(":target > summary").click();
  expect(await page.locator(":target").innerText()).toContain("HTTP 401");
});
