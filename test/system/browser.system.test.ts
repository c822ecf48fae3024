// report.html in Chromium, as its readers use it.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { testClient } from "../../commands/client.ts";
import { runConformance } from "../../commands/run.ts";
import { mapFrames } from "../../lib/mock/edits/frames.ts";
import { renderHtml } from "../../lib/report/pages/report.ts";
import { FAULTS } from "../../suites/faults.ts";
import { asPrinted, SCREENS, usabilityFaults, useBrowser } from "../helpers/browser.ts";
import { cli } from "../helpers/cli.ts";
import { eventually } from "../helpers/eventually.ts";
import { clientOf } from "../helpers/mock-client.ts";
import { resultOf, runWith, withSimulation } from "../helpers/run.ts";

const open = useBrowser();
const folder = mkdtempSync(join(tmpdir(), "vera-pages-"));
const pageOf = (run) => join(folder, run, "report.html");
const [LEAK, PASS] = ["v3.payloads.trimmed", "v3.auth.wrong-key"];
const check = (page, id) => page.locator(`[id="${id}"]`);
const shown = (page) => page.locator(".check:visible").count();
/** It does not reconnect, and crashes on a byte order mark. */
const NAIVE_CLIENT = `
  async function ask({ questions: [question] }) {
    const headers = { "x-api-key": process.env.VERA_API_KEY, "content-type": "application/json" };
    const body = JSON.stringify({ question });
    const response = await fetch(process.env.VERA_BASE_URL + "/api/chat/v3", { method: "POST", headers, body });
    const bytes = await response.arrayBuffer().catch(() => undefined);
    if (!bytes) return { outcome: "incomplete" };
    const lines = Buffer.from(bytes).toString().split(/\\r?\\n/).filter((it) => /data:.*\\{/.test(it));
    return { outcome: "answer", text: lines.map((it) => JSON.parse(it.slice(5)).delta ?? "").join("") };
  }
  const task = JSON.parse(fs.readFileSync(0));
  if (task.type === "describe") console.log('{"apis":["v3"],"lanes":["streamed"]}');
  else ask(task).then((result) => console.log(JSON.stringify({ results: [result] })));`;
let red = null;

beforeAll(async () => {
  const faults = ["v3-calculator-input-leaks-unit", "v3-no-busy-lock", "v2-html-after-200"];
  const markup = mapFrames("start", (frame) => [
    frame,
    { type: "</pre><script>document.title='x'</script><img src=x>" },
  ]);
  const edits = [...faults.map((name) => FAULTS.find((it) => it.name === name).edit), markup];
  red = await withSimulation(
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
  await runConformance({ mock: true, profile: "free", seed: 1, out: join(folder, "green") });
  await testClient([process.execPath, "-p", `'{"apis":["v2"],"lanes":["json"]}'`], {
    out: join(folder, "client"),
  });
  await testClient([process.execPath, "-e", NAIVE_CLIENT], {
    only: ["v3.client.reconnect", "v3.client.sse-spellings"],
    out: join(folder, "naive"),
  });
  const memory = ["v3-history-not-read", "v3-prompt-shared-by-requests"].map((name) =>
    FAULTS.find((it) => it.name === name),
  );
  for (const [at, fault] of memory.entries())
    await runWith(fault, { only: [fault.check], out: join(folder, ["lost", "crossed"][at]) });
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
  const client = clientOf(await eventually(() => /listening on (\S+),/.exec(run.output.stdout)[1]));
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
  ["red", "a desk", "The server is non-conformant", "worst failure"],
  ["red", "a phone in the dark", "The server is non-conformant", "worst failure"],
  ["green", "a desk", "The mock is conformant", "To test"],
  ["client", "a phone in the dark", "The client is non-conformant", "worst failure"],
  ["proxy", "a phone in the dark", "The traffic is non-conformant", "worst failure, which is the server's"],
  ["crossed", "a phone in the dark", "The server is non-conformant", "worst failure"],
  ["hundred", "a desk", "The server is non-conformant", "worst failure"],
])(
  "the %s report, on %s, opens on what matters, and axe finds nothing",
  async ([run, screen, title, next], context) => {
    const page = await open(context, pageOf(run), SCREENS[screen]);
    const opening = await page.locator("header, .topics, .first").allInnerTexts();
    expect(opening).toEqual([title, "passed|failed", next].map((it) => expect.stringMatching(it)));
    const { y, height } = await page.locator(".first").boundingBox();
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
  expect(await marks(LEAK)).toEqual(expect.arrayContaining(['"unit": "years"']));
  expect(await marks("v2.stream.framing")).toEqual([expect.stringMatching(/^<html>/)]);
  expect([await page.title(), await page.locator("img").count()]).toEqual([
    "The server is non-conformant · Vera conformance",
    0,
  ]);
});

test.for([
  ["lost", "v3.memory.kept", /^\(no REF-\w+ here\)$/, /from turn \d of this thread/],
  ["crossed", "v3.memory.private", /^REF-\w+$/, /from another request \(exchange \d+/],
])(
  "a %s conversation shows the answer's text, and where each case reference came from",
  async ([run, id, marked, origin], context) => {
    const page = await open(context, pageOf(run));
    const finding = check(page, id).locator(".finding").first();
    for (const mark of await finding.locator("mark").allTextContents()) expect(mark).toMatch(marked);
    expect(await finding.locator(".excerpt div:has(mark)").first().innerText()).toMatch(origin);
    expect(await finding.locator(".excerpt").innerText()).toContain("from this question");
    await finding.getByRole("link", { name: /^Exchange/ }).click();
    await finding.getByText("The answer's whole text").click();
    expect(await finding.locator(".joined pre").innerText()).toMatch(/REF-\w{10}/);
    expect(await page.locator("body").textContent()).not.toMatch(/code word/i);
  },
);

test("a client's finding marks no valid request, and has the scenario and the traceback", async (context) => {
  const page = await open(context, pageOf("naive"));
  expect(await check(page, "v3.client.reconnect").textContent()).toContain("no reconnection");
  expect(await page.locator("mark").count()).toBe(0);
  expect(await check(page, "v3.client.sse-spellings").textContent()).toMatch(
    /byte order mark.*standard error.*SyntaxError.*at ask/s,
  );
});

test("search finds what no run can test, and a whole id, but not the digits inside one", async (context) => {
  const page = await open(context, pageOf("red"));
  const found = async (words, what) => {
    await page.getByRole("searchbox").fill(words);
    return page.locator(`${what}:visible`).count();
  };
  expect(await found("what no run can test", ".untestable li")).toBeGreaterThan(0);
  const id = red.exchanges.find((it) => it.threadId).threadId;
  expect(await found(id, ".exchange")).toBeGreaterThan(0);
  expect(await found(id.slice(-7), ".row")).toBe(0);
  expect(await page.locator(".untestable:visible").count()).toBe(0);
});

test("search finds every request id of the run", async (context) => {
  const page = await open(context, pageOf("red"));
  const { entries } = JSON.parse(readFileSync(join(folder, "red", "exchanges.har"), "utf8")).log;
  const ids = entries.flatMap(({ response }) =>
    response.headers.flatMap(({ name, value }) => (name === "x-vera-request-id" ? value : [])),
  );
  expect(ids.length).toBeGreaterThan(20);
  for (const id of ids) {
    await page.getByRole("searchbox").fill(id);
    expect(await page.locator(".exchange:visible").count(), id).toBeGreaterThan(0);
  }
});

test("search narrows the coverage table to its matches, and never hides it", async (context) => {
  const page = await open(context, pageOf("red"));
  await page.getByRole("searchbox").fill("thread_not_found");
  const lines = await page.locator("#coverage tr:has(td):visible").allInnerTexts();
  expect(lines.length).toBeGreaterThan(0);
  for (const line of lines) expect(line).toContain("thread_not_found");
  await page.getByRole("searchbox").fill("no such words");
  expect(await page.locator("#coverage tr:has(td):visible").count()).toBeGreaterThan(lines.length);
});

test.for(["", "field"])(
  "Back returns to the reader's place in the coverage table, searched for %j",
  async (words, context) => {
    const page = await open(context, pageOf("red"), SCREENS["a desk"]);
    await page.getByRole("searchbox").fill(words);
    await page.getByRole("link", { name: "Coverage" }).click();
    await page
      .locator("#coverage details")
      .evaluateAll((all) => all.map((it) => it.setAttribute("open", "")));
    const link = page.locator("#coverage a:visible").last();
    await link.scrollIntoViewIfNeeded();
    const { y } = await link.boundingBox();
    await link.click();
    await page.locator(".exchange[open]:target").waitFor();
    await page.goBack();
    await page.locator("#coverage a:focus").waitFor();
    expect(Math.abs((await link.boundingBox()).y - y)).toBeLessThan(2);
    expect(await page.getByRole("searchbox").inputValue()).toBe(words);
  },
);

test("a thread's failure in the mock has its rerun line, and no curl line that would get the 404 that was due", async (context) => {
  const out = join(folder, "stranger");
  const { name, check: id } = FAULTS.find((it) => it.check === "v3.threads.isolated");
  const report = await runConformance({ mock: true, fault: name, only: [id], seed: 1, out });
  const [{ exchange }] = resultOf(report, id).findings;
  const page = await open(context, pageOf("stranger"));
  await check(page, id).locator(`[href="#exchange-${exchange}"]`).first().click();
  expect(await check(page, id).locator(".command pre").allInnerTexts()).toEqual([
    expect.stringContaining(`--fault ${name}`),
  ]);
  expect(await check(page, id).innerText()).not.toContain("curl");
});

test("a finding that has returned shows as newly broken, and the strip has a legend", async (context) => {
  const trend = { label: "returned", since: red.startedAt, seen: 2, tried: 5 };
  const results = red.results.map((it) => ({
    ...it,
    findings: it.findings.map((one) => ({ ...one, trend })),
  }));
  mkdirSync(join(folder, "returned"));
  const earlierRuns = [{ runId: "a", startedAt: red.startedAt }];
  const changes = { ...red.changes, otherTarget: undefined };
  writeFileSync(pageOf("returned"), renderHtml({ ...red, results, earlierRuns, changes }));
  const page = await open(context, pageOf("returned"));
  expect(await page.locator(".changes").innerText()).toMatch(
    new RegExp(`Newly broken.*${LEAK}.*returned: in 2 of the 5 runs`, "s"),
  );
  expect(await page.locator(".legend").innerText()).toMatch(/passed.*warned.*failed.*not tested/s);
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
  // The button says "Copied" for only four seconds.
  await page.evaluate(() => Object.assign(window, { setTimeout() {} }) && null);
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
