// checklist.html in Chromium, as a partner uses it.
import { expect, test } from "vitest";
import { onboard } from "../../commands/onboard.ts";
import { FAULTS } from "../../suites/faults.ts";
import { asPrinted, SCREENS, usabilityFaults, useBrowser } from "../helpers/browser.ts";
import { withMock } from "../helpers/run.ts";
import { scratch } from "../helpers/scratch.ts";

const open = useBrowser();
const DUTY = "The key never reaches a browser";
const onboarded = (out, edits = []) =>
  withMock(edits, (target) => onboard({ ...target, apis: ["v2"], out }), 300);

async function sign(page) {
  await page.getByRole("checkbox", { name: DUTY }).focus();
  await page.keyboard.press("Space");
  expect(await page.locator("output").innerText()).toBe("Needs a name and a date");
  await page.keyboard.press("Tab");
  await page.keyboard.type("<b>Zoë</b>");
  await page.getByLabel("Date").fill("2027-01-04");
}

test("what blocks comes first, with who must act, and axe finds nothing", async (context) => {
  const { folder, path } = scratch(context);
  await onboarded(folder, FAULTS.find(({ name }) => name === "v2-buffered").edit);
  for (const screen of Object.values(SCREENS)) {
    const page = await open(context, path("checklist.html"), screen);
    expect(await page.locator("main section").first().innerText()).toMatch(
      /^What blocks\s+Waits on your network team\s+Turn off buffering.*v2 streams arrive live/s,
    );
    await sign(page);
    expect(await usabilityFaults(page)).toEqual([]);
  }
});

test("a tick stays after a reload and on paper, and never shows on another run", async (context) => {
  const { folder, path } = scratch(context);
  await onboarded(folder);
  const page = await open(context, path("checklist.html"));
  await sign(page);
  await page.reload();
  await asPrinted(page);
  expect(await page.getByRole("checkbox").isChecked()).toBe(true);
  expect(await page.locator("#confirm").innerText()).toMatch(
    /1 of 1 confirmed.*by <b>Zoë<\/b> on 2027-01-04/s,
  );

  await onboarded(folder);
  await page.reload();
  expect([await page.getByRole("checkbox").isChecked(), await page.getByLabel("Name").inputValue()]).toEqual([
    false,
    "",
  ]);
});

test("a browser that will not keep ticks says so, and they still work", async (context) => {
  const { folder, path } = scratch(context);
  await onboarded(folder);
  const before = () => Object.defineProperty(window, "localStorage", { value: null });
  const page = await open(context, path("checklist.html"), { before });
  await sign(page);
  expect(await page.locator("#confirm").innerText()).toMatch(/1 of 1 confirmed.*will not keep the ticks/s);
});
