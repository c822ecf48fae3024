import { describe, expect, test } from "vitest";
import { testClient } from "../commands/client.ts";
import { judgeFile } from "../commands/judge.ts";
import { onboard } from "../commands/onboard.ts";
import { replyWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { textReply } from "../lib/mock/render/reply.ts";
import { ACCOUNTS } from "../lib/mock/route/accounts.ts";
import { FAULTS } from "../suites/faults.ts";
import { SCENARIOS } from "../suites/scenarios/index.ts";
import { madeUpReport, madeUpResult } from "./helpers/made-up-report.ts";
import { runAgainst, withMock } from "./helpers/run.ts";
import { scratch } from "./helpers/scratch.ts";
import { serve } from "./helpers/servers.ts";

const CLIENT = "Your own client handles the API correctly";
const named = (name) => [...FAULTS, ...SCENARIOS].find((it) => it.name === name).edit;

/** Onboards against the mock, and holds every such run to what is fit for production. */
const onboarded = (edits, options = {}) =>
  withMock(
    edits,
    async (target, { calls }) => {
      const { report, checklist } = await onboard({ ...target, ...options });
      expect(report.usage.answers).toBeLessThanOrEqual(8);
      expect(calls.length).toBeLessThanOrEqual(25);
      expect(
        calls.filter(
          ({ rawBody, headers, role = "main" }) => rawBody.length > 700 || headers.origin || role !== "main",
        ),
      ).toEqual([]);
      const titles = (state) =>
        checklist.tested.filter((item) => item.state === state).map(({ title }) => title);
      return {
        report,
        checklist,
        ticked: titles("ticked"),
        crossed: titles("crossed"),
        open: titles("open"),
      };
    },
    300,
  );

describe.concurrent("the checklist", () => {
  test("of a full key is ticked, with request ids, and leaves the duties to a person", async (context) => {
    const { folder, read, path } = scratch(context);
    const { report, ticked, crossed, open, checklist } = await onboarded([], { out: folder });
    expect([report.verdict, crossed, open]).toEqual(["conformant", [], [CLIENT]]);
    expect(ticked).toContain("The tools that your key has: drug, medcalc, patientHandout, priorAuth");
    expect(checklist.toConfirm.map(({ state }) => state)).toEqual(["open", "open", "open", "open"]);
    for (const file of ["checklist.md", "checklist.html"])
      expect(read(file)).toMatch(/req_[\w-]+ at \d\d:\d\d:\d\d UTC/);
    expect((await judgeFile(path("exchanges.har"), {})).results).toEqual(report.results);
  });

  test("of a key with one tool is ready, unless --tools lists more", async () => {
    const { report, ticked, open } = await onboarded(named("one-tool-key"), { tools: ["drug"] });
    expect([report.verdict, open]).toEqual(["conformant", [CLIENT]]);
    expect(ticked.filter((title) => /tool/.test(title))).toEqual([
      "The tools that your key has: drug",
      "The drug tool delivers",
    ]);

    const short = await onboarded(named("one-tool-key"), { tools: ["drug", "medcalc"] });
    expect([short.report.verdict, short.crossed]).toEqual([
      "non-conformant",
      ["The tools that your key has: drug"],
    ]);
    expect(short.checklist.tested[2].next).toEqual({ who: "Vera", what: "Ask Vera to provision medcalc." });
  });

  test("of a v2-only key is ready, unless v3 was expected", async () => {
    const v2Only = when({ role: "main" }, { account: () => ACCOUNTS.noAccess });
    const { report, checklist, ticked, open } = await onboarded(v2Only);
    expect([report.verdict, open]).toEqual(["conformant", [CLIENT]]);
    expect(checklist.headline).toMatch(/^Ready for v2,/);
    expect(checklist.toConfirm.map(({ title }) => title)).toEqual(["The key never reaches a browser"]);
    expect(ticked.filter((title) => /v3|tool/.test(title))).toEqual([]);
    expect((await onboarded(v2Only, { tools: ["drug"] })).crossed).toEqual([
      "The APIs that your key has: v2",
    ]);
  });

  test.for([
    ["v3-buffered", "v3 streams arrive live through this network", "your network team"],
    ["v2-buffered-by-gzip", "v2 streams arrive live through this network", "your network team"],
    ["v3-calculator-output-not-streamed", "The medcalc tool delivers", "Vera"],
    ["v3-follow-up-starts-new-thread", "v3 follow-ups stay in their thread", "Vera"],
    ["v2-resume-not-found", "Reconnecting to a dropped v2 stream works", "your network team, then Vera"],
    ["v3-400-is-nested", "v3 errors have their documented shapes", "Vera"],
  ])("with %s crosses %s", async ([fault, title, who]) => {
    const { report, checklist } = await onboarded(named(fault));
    expect(checklist.tested.filter(({ state }) => state === "crossed")).toMatchObject([
      { title, next: { who } },
    ]);
    expect([report.verdict, checklist.ready]).toEqual(["non-conformant", false]);
  });

  test("leaves the client's item open when it was tested on another API", async (context) => {
    const client = madeUpReport([madeUpResult("v3.client.whole-answer", "pass")], { command: "client" });
    const clientReport = scratch(context).write("report.json", JSON.stringify(client));
    expect((await onboarded([], { apis: ["v2"], clientReport })).open).toEqual([CLIENT]);
    expect((await onboarded([], { apis: ["v3"], clientReport })).ticked).toContain(CLIENT);
  });

  test("leaves a tool open when the model does not use it", async () => {
    expect((await onboarded(named("tools-unused"))).open).toContain("The medcalc tool delivers");
  });

  test("takes a client's report, and no other", async (context) => {
    const { folder, path } = scratch(context);
    const options = { apis: ["v2"], clientReport: path("report.json") };
    await testClient([process.execPath, "-p", `'{"apis":["v2"],"lanes":["json"]}'`], { out: folder });
    expect((await onboarded([], options)).crossed).toEqual([CLIENT]);
    await runAgainst([], { out: folder, only: ["v2.auth"] });
    await expect(onboarded([], options)).rejects.toThrow(/takes that of "client"/);
  });
});

// Alone, since tests that run beside it could use up its short timeout.
test("the checklist names the cause, and who mends it, when a gateway keeps every item open", async () => {
  const { report, checklist } = await onboarded(named("always-502"), { apis: ["v2"], timeout: 5 });
  expect([report.verdict, checklist.ready]).toEqual(["inconclusive", false]);
  expect(checklist.tested[0].next).toEqual({
    who: "your network team, then Vera",
    what: expect.stringContaining("502"),
  });
});

describe("the network is blamed, not Vera, for", () => {
  const expectBlame = async (context, options) => {
    const { folder, read } = scratch(context);
    await expect(onboard({ ...options, out: folder })).rejects.toMatchObject({ blame: "network" });
    expect(read("checklist.md")).toMatch(/\(crossed\)\n.*proxy.*\n.*Next \(your network team\)/);
  };

  test.for([403, 407, 200])("a proxy's page with status %i", async (status, context) => {
    const baseUrl = await serve(context, (_, response) =>
      response.writeHead(status, { "content-type": "text/html" }).end("<p>Blocked</p>"),
    );
    await expectBlame(context, { baseUrl, keys: { main: "any-key-at-all" } });
  });

  test("a block page on a later request", (context) =>
    withMock(when({ enables: "drug" }, replyWith(textReply(403, "<p>Blocked</p>", "text/html"))), (target) =>
      expectBlame(context, target),
    ));
});
