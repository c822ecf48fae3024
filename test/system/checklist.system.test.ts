// checklist.html in Chromium, as a partner uses it and as the vendor reads it.
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { onboard } from "../../commands/onboard.ts";
import { review } from "../../commands/review.ts";
import { FAULTS } from "../../suites/faults.ts";
import { asPrinted, SCREENS, usabilityFaults, useBrowser } from "../helpers/browser.ts";
import { clientTestJson } from "../helpers/client-report.ts";
import { withSimulation } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const inBrowser = useBrowser();
/** The page's time runs on from this day, on which the simulated runs' evidence still counts. */
const open = (context, file, { day = "2027-01-10", ...options } = {}) =>
  inBrowser(context, file, { ...options, time: `${day}T12:00:00Z` });
const RELEASED = "test/released/v1/signed-checklist.html";
const DUTY = "The key never reaches a browser";
const NOW = "2027-01-15T00:00:00Z";
const NAME = "</script><b>Zoë</b>";

/** Each run has the next seed, and so another id. */
let seed = 0;
function onboarded({ folder, write }, { edits = [], ...options } = {}) {
  const given = { apis: ["v2"], partner: "Acme", clientReport: [write("client.json", clientTestJson())] };
  const run = (target) => onboard({ ...target, ...given, out: folder, ...options });
  return withSimulation(edits, run, undefined, ++seed);
}

async function sign(page) {
  await page.getByRole("checkbox", { name: DUTY }).focus();
  await page.keyboard.press("Space");
  expect(await page.locator("output").innerText()).toBe("Needs a name and a date");
  await page.keyboard.press("Tab");
  await page.keyboard.type(NAME);
  await page.getByLabel("Date").fill("2026-01-04");
}

async function saveAs(page, file) {
  const save = page.getByRole("button", { name: "Save a signed copy" });
  const [download] = await Promise.all([page.waitForEvent("download"), save.click()]);
  await download.saveAs(file);
  return file;
}

async function load(page, file) {
  await page.locator("#outcome").evaluate((it) => it.replaceChildren());
  await page.locator("input[type=file]").setInputFiles(file);
  return page.locator("#outcome:not(:empty)").innerText();
}

const verdictOn = (page) => page.locator("h1:visible").innerText();

test("what blocks comes first, confirming does not lift it, and axe finds nothing", async (context) => {
  const files = scratch(context);
  await onboarded(files, { edits: FAULTS.find(({ name }) => name === "v2-buffered").edit });
  for (const screen of Object.values(SCREENS)) {
    const page = await open(context, files.path("checklist.html"), screen);
    expect(await page.locator("main section").first().innerText()).toMatch(
      /^What blocks\s+Waits on your network team\s+Turn off buffering.*v2 streams arrive live/s,
    );
    await sign(page);
    expect(await verdictOn(page)).toMatch(/Blocked$/);
    expect(await usabilityFaults(page)).toEqual([]);
  }
});

test("a signed copy shows its confirmations in another browser, on paper, and to review", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const page = await open(context, files.path("checklist.html"));
  expect(await verdictOn(page)).toMatch(/Waiting for a person to confirm$/);
  await sign(page);
  await page.reload();
  const signed = await saveAs(page, files.path("signed.html"));

  for (const javaScriptEnabled of [true, false]) {
    const copy = await open(context, signed, { javaScriptEnabled });
    await asPrinted(copy);
    expect([await verdictOn(copy), await copy.title()]).toEqual([
      expect.stringMatching(/Rehearsal: Ready for v2$/),
      "Rehearsal: Ready for v2 · Acme · Vera onboarding checklist",
    ]);
    expect(await copy.getByRole("checkbox").isChecked()).toBe(true);
    expect(await copy.locator("main").innerText()).toMatch(
      /1 of 1 confirmed.*by <\/script><b>Zoë<\/b> on 2026-01-04.*python3 client.py, on 2027-01-01/s,
    );
  }
  expect(review([signed], NOW).partners).toMatchObject([
    { status: "ready", confirmed: [{ item: "confirm.key-on-servers", name: NAME, date: "2026-01-04" }] },
  ]);

  const colleague = await open(context, signed, { day: "2027-01-11" });
  await colleague.getByRole("checkbox").uncheck();
  const withdrawn = await saveAs(colleague, files.path("again.html"));
  expect(review([signed, withdrawn], NOW).partners).toMatchObject([{ status: "open", confirmed: [] }]);
});

test("a later run starts unconfirmed, and loads a signed copy of the same partner", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const page = await open(context, files.path("checklist.html"));
  await sign(page);
  const signed = await saveAs(page, files.path("signed.html"));

  await onboarded(files, { partner: "Birch" });
  await page.reload();
  expect(await load(page, signed)).toMatch(/^Not loaded. That copy is for Acme/);
  expect(await load(page, files.path("report.md"))).toMatch(/^Not loaded. report.md is not a signed copy/);
  expect(await page.getByRole("checkbox").isChecked()).toBe(false);

  await onboarded(files, { apis: ["v3", "v2"] });
  await page.reload();
  expect(await load(page, signed)).toMatch(/^Loaded 1 of the 5 /);
  await page.reload();
  expect(await page.locator("#confirm").innerText()).toMatch(/1 of 5 confirmed.*Zoë/s);
});

test("the top names each person until they confirm, and colleagues may sign side by side", async (context) => {
  const files = scratch(context);
  await onboarded(files, { apis: ["v3"] });
  const copies = [];
  for (const at of [0, 1]) {
    const page = await open(context, files.path("checklist.html"));
    const top = () => page.locator("header:visible").innerText();
    const role = ["contract owner", "security reviewer"][at];
    const waiting = (await top()).split(role).length;
    await page.getByRole("checkbox").nth(at).check();
    await page.getByLabel("Name").nth(at).fill(`The ${role}`);
    expect((await top()).split(role).length).toBe(waiting - 1);
    copies.push(await saveAs(page, files.path(`${at}.html`)));
  }
  expect(review(copies, NOW).partners.map(({ confirmed }) => confirmed.length)).toEqual([2]);
});

test("an older copy does not undo a newer change, and a newer copy's withdrawal is taken over", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const page = await open(context, files.path("checklist.html"));
  await sign(page);
  const older = await saveAs(page, files.path("older.html"));
  await page.getByRole("checkbox").uncheck();
  const newer = await saveAs(page, files.path("newer.html"));
  await page.reload();
  expect(await load(page, older)).toMatch(/^Loaded 0 .* newer changes, which were kept, to "The key never/);
  const other = await open(context, older);
  expect(await load(other, newer)).toMatch(/That copy withdraws "The key never/);
  for (const it of [page, other]) expect(await it.getByRole("checkbox").isChecked()).toBe(false);
});

test("a real checklist loads a copy of 0.2.0, and none of a rehearsal or of an unnamed stranger", async (context) => {
  const files = scratch(context);
  const partner = "Clinique Émile";
  await onboarded(files, { partner });
  const rehearsed = await open(context, files.path("checklist.html"));
  await sign(rehearsed);
  const rehearsal = await saveAs(rehearsed, files.path("rehearsal.html"));
  const real = files.write(
    "real.html",
    files.read("checklist.html").replace('"rehearsal":true', '"rehearsal":false'),
  );
  const unnamed = readFileSync(RELEASED, "utf8").replace(`"partner":"${partner}"`, '"partner":null');

  const page = await open(context, real);
  expect(await load(page, rehearsal)).toMatch(/^Not loaded. That copy is of a rehearsal/);
  expect(await load(page, files.write("unnamed.html", unnamed))).toMatch(
    /^Not loaded. That copy is for an unnamed/,
  );
  expect(await load(page, RELEASED)).toMatch(/^Loaded 1 of the 1 /);
});

test("a signed copy whose evidence has lapsed is no longer ready", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const page = await open(context, files.path("checklist.html"));
  await sign(page);
  const late = await open(context, await saveAs(page, files.path("signed.html")), { day: "2027-03-01" });
  expect(await late.locator("header:visible").innerText()).toMatch(/Not ready yet.*more than 30 days old/s);
});

test("a date that is no date confirms nothing, and is not saved", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const page = await open(context, files.path("checklist.html"), { locale: "en-US" });
  await sign(page);
  for (const [typed, words] of [
    ["02312026", "That is not a valid date"],
    ["01010002", "That is not a valid date"],
    ["01019999", "That date is in the future"],
  ]) {
    await page.getByLabel("Name").focus();
    await page.keyboard.press("Tab");
    await page.keyboard.type(typed);
    await page.getByRole("button", { name: "Save a signed copy" }).click();
    expect(await page.locator("#confirm").innerText()).toMatch(
      new RegExp(`0 of 1 confirmed.*${words}.*Not saved`, "s"),
    );
  }
});

test("a browser that will not keep ticks says so, and they still work", async (context) => {
  const files = scratch(context);
  await onboarded(files);
  const before = () => Object.defineProperty(window, "localStorage", { value: null });
  const page = await open(context, files.path("checklist.html"), { before });
  await sign(page);
  expect(await page.locator("#confirm").innerText()).toMatch(/1 of 1 confirmed.*will not keep the ticks/s);
});
