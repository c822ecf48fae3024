import { execFileSync } from "node:child_process";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect } from "vitest";

const QUIET = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
];

/** Starts Chromium for a file's tests. Returns what opens a page, and fails the test if that loads or logs anything. */
export function useBrowser() {
  let browser = null;
  beforeAll(async () => {
    const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
    browser = await chromium.launch({ executablePath, args: QUIET });
  });
  afterAll(() => browser?.close());

  return async ({ onTestFinished }, file, { before, time, ...options } = {}) => {
    const page = await browser.newPage({ offline: true, ...options });
    // The test has its own limit, which leaves room for a busy machine.
    page.setDefaultTimeout(0);
    const url = pathToFileURL(file).href;
    const noise = [];
    page.on(
      "request",
      (request) => request.url() === url || request.url().startsWith("data:") || noise.push(request.url()),
    );
    page.on("console", (message) => noise.push(message.text())).on("pageerror", (error) => noise.push(error));
    onTestFinished(async () => {
      await page.close();
      expect(noise).toEqual([]);
    });
    if (time) await page.clock.setSystemTime(time);
    if (before) await page.addInitScript(before);
    await page.goto(url);
    return page;
  };
}

/** What axe-core finds, however slight, and whether the page is wider than its window. */
export async function usabilityFaults(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() =>
    window.axe.run({ resultTypes: ["violations"], preload: false }),
  );
  const overflow = await page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    ...(overflow > 0 ? [`${overflow} px too wide`] : []),
  ];
}

export const SCREENS = {
  "a desk": { viewport: { width: 1280, height: 720 } },
  "a phone in the dark": { viewport: { width: 390, height: 844 }, colorScheme: "dark" },
};

/** Lays the page out as a printer would get it. */
export async function asPrinted(page) {
  await page.emulateMedia({ media: "print" });
  await page.evaluate(() => window.dispatchEvent(new Event("beforeprint")));
}
