import { expect, test } from "vitest";
import { madeUpReport, madeUpResult } from "../../../test/helpers/made-up-report.ts";
import { renderHtml } from "./report.ts";

const numbers = (count) => Array.from({ length: count }, (_, at) => at + 1);
const exchange = (id) => ({
  id,
  label: `case ${id}`,
  request: {
    method: "POST",
    url: "URL",
    headers: {},
    body: JSON.stringify({ question: "q".repeat(1400), id }),
  },
  ending: "complete",
  frames: numbers(30).map((number) => ({ number, atMs: number, type: "a", data: '"'.repeat(160) })),
  curl: "c".repeat(1500),
});

/** Each finding has an exchange of its own. */
function failing(checks, places, finding = {}) {
  const results = numbers(checks).map((check) => {
    const result = madeUpResult(`v3.a.c${check}`, "fail", { paths: numbers(places).map((it) => `/p${it}`) });
    const first = (check - 1) * places + 1;
    return {
      ...result,
      findings: result.findings.map((it, at) => ({ ...it, exchange: first + at, frame: 9, ...finding })),
    };
  });
  return madeUpReport(results, { exchanges: numbers(checks * places).map(exchange) });
}

test("every finding has its request, with the settings that follow a long question", () => {
  const page = renderHtml(failing(1, 12));
  expect(numbers(12).filter((id) => !page.includes(`q…&quot;,&quot;id&quot;:${id}}`))).toEqual([]);
});

test("100 failures at 20 places each fit in 1 MB, with evidence for each and no dead link", () => {
  const page = renderHtml(failing(100, 20));
  const named = (pattern) => [...page.matchAll(pattern)].map(([, name]) => name);
  const ids = new Set(named(/ id="(.+?)"/g));
  expect(Buffer.byteLength(page)).toBeLessThan(1_000_000);
  expect(named(/>(Expected)</g)).toHaveLength(100);
  expect(named(/href="#(.+?)"/g).filter((id) => !ids.has(id))).toEqual([]);
});

test.for([
  [{ expected: "200", got: "409" }, ["200", "409"]],
  [{ got: "a second finish" }, ["What v3.a.c1 promises", "a second finish"]],
  [{ message: "a case: got 422, not 200" }, ["What v3.a.c1 promises", "a case: got 422, not 200"]],
])("expected stands beside got for %j", ([finding, pair]) => {
  expect(
    /Expected<\/dt><dd>(.*?)<.*Got<\/dt><dd>(.*?)</.exec(renderHtml(failing(1, 1, finding))).slice(1),
  ).toEqual(pair);
});

test("a walk shows which steps overlap, and marks a status only if that is the fault", () => {
  const steps = [
    { exchange: 2, label: "ask", status: 200, startMs: 0, endMs: 50 },
    { exchange: 3, label: "ask again", status: 200, startMs: 50, endMs: 100 },
    { exchange: 1, label: "follow up", status: 409, startMs: 60, endMs: 70 },
  ];
  const page = renderHtml(failing(1, 1, { steps, mark: { in: "status" } }));
  expect(page.match(/during step [^<]+/g)).toEqual(["during step 2"]);
  expect(page).toMatch(/follow up<\/a> → <mark>409<.*left:60%;width:10%/s);
  expect(renderHtml(failing(1, 1, { steps }))).not.toContain("<mark>");
});

test("a check's history is a strip that also reads as words", () => {
  const earlierRuns = numbers(3).map((day) => ({ runId: `${day}`, startedAt: `2026-12-0${day}T02:00:00Z` }));
  const result = madeUpResult("v3.a.b", "fail", { history: ["pass", "pass", "fail"] });
  expect(renderHtml(madeUpReport([result], { earlierRuns }))).toMatch(
    /aria-label="The last 4 runs: 2 pass, 2 fail".*title="fail from 2026-12-03"/,
  );
});
