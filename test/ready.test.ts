// "Ready" is for a stated use, over any key, flags and client reports, and every output gives one status.

import fc from "fast-check";
import { expect, test } from "vitest";
import { onboard } from "../commands/onboard.ts";
import { review } from "../commands/review.ts";
import { builtInContract } from "../lib/contract/load.ts";
import { EXIT_STATUS } from "../lib/judge/verdict.ts";
import { when } from "../lib/mock/edits/when.ts";
import { ACCOUNTS } from "../lib/mock/route/accounts.ts";
import { duties, whyExempt } from "../suites/clients/catalogue.ts";
import { madeUpReport, madeUpResult } from "./helpers/made-up-report.ts";
import { withSimulation } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";

const DUTIES = duties(builtInContract());
const mostly = (usual, ...others) => fc.constantFrom(...Array(5 * others.length).fill(usual), ...others);
const lanes = fc.subarray(["streamed", "json"], { minLength: 1 });

const anyReport = fc.record({
  command: fc.constantFrom("client", "client", "proxy"),
  lanes: fc.oneof(fc.record({ v3: lanes }), fc.record({ v2: lanes }), fc.record({ v3: lanes, v2: lanes })),
  tools: fc.constantFrom([], ["drug"], ["medcalc"]),
  flaw: mostly("none", "fail", "warn", "example", "old"),
});
const anyCase = fc.record({
  key: fc.constantFrom("main", "main", "main", "noTools", "noAccess"),
  apis: mostly(undefined, ["v3"], ["v2"]),
  tools: mostly(undefined, ["drug"], ["drug", "medcalc"]),
  reports: fc.array(anyReport, { minLength: 1, maxLength: 2 }),
});

/** A tested client with no `tools` says that it sends none. */
function reportOf({ command, lanes, tools, flaw }) {
  const apis = Object.keys(lanes);
  const isTest = command === "client";
  const results = DUTIES.filter(({ api, calls }) => isTest || (calls && lanes[api])).map((duty) => {
    const why = whyExempt(duty, { apis, lanes, tools: tools.length > 0 });
    const isFlawed = duty.name === "valid-bodies" && ["fail", "warn"].includes(flaw);
    return why ? madeUpResult(duty.id, "skip", { why }) : madeUpResult(duty.id, isFlawed ? flaw : "pass");
  });
  return madeUpReport(results, {
    command,
    day: flaw === "old" ? -60 : 1,
    example: isTest && flaw === "example",
    use: { lanes, tools: isTest || !lanes.v3 ? [] : tools },
    questions: isTest ? undefined : Object.fromEntries(apis.map((api) => [api, { answered: 1 }])),
  });
}

async function onboarded({ key, apis, tools, reports }, context) {
  const files = scratch(context);
  const clientReport = reports.map((it, at) => files.write(`${at}.json`, JSON.stringify(reportOf(it))));
  return withSimulation(
    when({ role: "main" }, { account: () => ACCOUNTS[key] }),
    async (target, { calls }) => ({
      ...(await onboard({ ...target, apis, tools, clientReport, out: files.folder })),
      ...files,
      answered: calls.filter(({ route, reply }) => route === "chat" && reply.status === 200),
    }),
  );
}

function expectOneStatus({ report, checklist, read, path }) {
  const idsOf = (wanted) => checklist.items.flatMap(({ id, status }) => (status === wanted ? id : [])).sort();
  const cases = (kind) =>
    [...read("junit.xml").matchAll(new RegExp(`"checklist" name="([^"]+)">\\s*<${kind}`, "g"))]
      .map(([, id]) => id)
      .sort();
  const heading = (file) => /<h1>.*?<\/span> (?:<span>)?([^<,]+)/.exec(read(file))[1];
  const isBlocked = checklist.status === "blocked";
  expect(JSON.parse(read("checklist.json")).status).toBe(checklist.status);
  expect([heading("report.html"), /Blocked/.test(heading("checklist.html"))]).toEqual([
    heading("checklist.html"),
    isBlocked,
  ]);
  expect([cases("failure"), cases("skipped")]).toEqual([idsOf("crossed"), idsOf("open")]);
  expect([read("junit.xml").includes("<failure"), EXIT_STATUS[report.verdict]]).toEqual([
    isBlocked,
    Number(isBlocked),
  ]);
  for (const file of ["checklist.json", "checklist.html"]) {
    const [row] = review([path(file)], checklist.startedAt).partners;
    expect([row.status, row.crossed.sort(), row.open.sort()]).toEqual([
      checklist.status,
      idsOf("crossed"),
      idsOf("open"),
    ]);
  }
}

/** Works the use out from the inputs, and not from the checklist. */
function expectEvidence({ apis = [], tools = [], reports }, { answered }) {
  const own = reports.filter((it) => !reportOf(it).example);
  const tests = own.filter(({ command, flaw }) => command === "client" && flaw !== "old");
  const used = [...tools, ...own.flatMap((it) => reportOf(it).use.tools)];
  expect(reports.filter(({ flaw }) => flaw === "fail" || flaw === "warn")).toEqual([]);
  expect(tests).not.toEqual([]);
  for (const api of [...apis, ...(used.length > 0 ? ["v3"] : [])])
    expect(tests.some((it) => it.lanes[api])).toBe(true);
  for (const [api, some] of own.flatMap((it) => Object.entries(it.lanes)))
    for (const lane of some) {
      const needsTools = api === "v3" && used.includes("medcalc");
      expect(tests.some((it) => it.lanes[api]?.includes(lane) && (!needsTools || it.tools.length > 0))).toBe(
        true,
      );
      expect(answered.some((call) => call.api === api && call.lane === lane)).toBe(true);
    }
  for (const tool of used) expect(answered.some(({ body }) => body.tools?.includes(tool))).toBe(true);
}

test("a report never hides a failure, ready has evidence of its whole use, and every output agrees", async (context) => {
  const seen = new Set();
  const crossed = ({ checklist }) =>
    checklist.items.flatMap(({ id, status }) => (status === "crossed" ? id : []));
  await fc.assert(
    fc.asyncProperty(anyCase, async (given) => {
      const before = await onboarded({ ...given, reports: given.reports.slice(1) }, context);
      const after = await onboarded(given, context);
      expect(crossed(after)).toEqual(expect.arrayContaining(crossed(before)));
      if (given.reports.some(({ flaw }) => flaw === "fail")) expect(crossed(after)).toContain("client.sends");
      expectOneStatus(after);
      const isReady = after.checklist.items.every(
        ({ kind, status }) => kind === "person" || status === "ticked",
      );
      if (isReady) expectEvidence(given, after);
      seen.add(isReady ? "ready" : after.checklist.status);
    }),
    { seed: 1, numRuns: 25, endOnFailure: true },
  );
  expect([...seen].sort()).toEqual(["blocked", "open", "ready"]);
});
