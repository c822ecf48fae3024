import { createHash } from "node:crypto";
import { describe, expect, test } from "vitest";
import { judgeFile } from "../commands/judge.ts";
import { onboard } from "../commands/onboard.ts";
import { replyWith } from "../lib/mock/edits/requests.ts";
import { when } from "../lib/mock/edits/when.ts";
import { textReply } from "../lib/mock/render/reply.ts";
import { ACCOUNTS, MOCK_KEYS } from "../lib/mock/route/accounts.ts";
import { SCENARIOS } from "../lib/mock/scenarios/index.ts";
import { readChecklist } from "../lib/recording/stored.ts";
import { packageVersion } from "../lib/system/package.ts";
import { FAULTS } from "../suites/faults.ts";
import { clientTestJson } from "./helpers/client-report.ts";
import { madeUpReport } from "./helpers/made-up-report.ts";
import { withSimulation } from "./helpers/run.ts";
import { filesIn, scratch } from "./helpers/scratch.ts";

const CLIENT = ["client.sends", "client.recovers", "client.reads"];
const OTHER_TEXT = { answer: (answer) => ({ ...answer, text: "A guideline [1] and a trial [2] agree." }) };
const named = (name) => [...FAULTS, ...SCENARIOS].find((it) => it.name === name).edit;

/** Onboards against the mock, and holds every such run to what is safe for production. */
const onboarded = (edits, options = {}) =>
  withSimulation(edits, async (target, { calls }) => {
    const { report, checklist } = await onboard({ ...target, ...options });
    expect(report.usage.answers).toBeLessThanOrEqual(8);
    expect(calls.length).toBeLessThanOrEqual(25);
    expect(
      calls.filter(
        ({ rawBody, headers, role = "main" }) => rawBody.length > 700 || headers.origin || role !== "main",
      ),
    ).toEqual([]);
    const ids = (keep) => checklist.items.filter(keep).map(({ id }) => id);
    const tested = (wanted) => ids(({ kind, status }) => kind !== "person" && status === wanted);
    const waiting = checklist.items.filter(({ kind, status }) => kind === "server" && status !== "ticked");
    return {
      report,
      checklist,
      item: (id) => checklist.items.find((it) => it.id === id),
      ticked: tested("ticked"),
      crossed: tested("crossed"),
      open: tested("open"),
      toConfirm: ids(({ kind }) => kind === "person"),
      blamed: [...new Set(waiting.map(({ next }) => next.who))],
    };
  });

describe("the checklist", () => {
  test("of a full key says whose it is, quotes request ids, and leaves the rest to a person", async (context) => {
    const { folder, read, path } = scratch(context);
    const partner = `Acme </script> ${MOCK_KEYS.main}`;
    const { report, crossed, open, checklist, item } = await onboarded([], { out: folder, partner });
    expect([report.verdict, crossed, open]).toEqual(["conformant", [], CLIENT]);
    expect(checklist).toMatchObject({
      partner: "Acme </script> *************",
      target: "http://127.0.0.1:1",
      keyFingerprint: createHash("sha256").update(MOCK_KEYS.main).digest("hex").slice(0, 4),
      suiteVersion: packageVersion,
      rehearsal: true,
      status: "open",
    });
    expect(item("confirm.tools").title).toMatch(/promised: drug, medcalc, patientHandout, priorAuth$/);
    for (const file of ["checklist.json", "checklist.html"])
      expect(readChecklist(path(file))).toEqual(checklist);
    for (const file of ["checklist.md", "checklist.html"])
      expect(read(file)).toMatch(/Rehearsal: Not ready yet.*Acme.*req_[\w-]+ at \d\d:\d\d:\d\d UTC/s);
    expect(read("report.html")).toContain("this says nothing about Vera");
    expect(Object.values(filesIn(folder)).join()).not.toContain(MOCK_KEYS.main);
    expect((await judgeFile(path("exchanges.har"), {})).results).toEqual(report.results);
  });

  test.for([
    [true, "the mock answers behind a gateway that adds the key", [], { keyless: true }],
    [
      false,
      "neither the key nor the answers are the mock's",
      OTHER_TEXT,
      { keys: { main: "a-partners-key" } },
    ],
  ])("has rehearsal %s when %s", ([rehearsal, , edits, options]) =>
    withSimulation(edits, async (target) => {
      const open = (request, signal) =>
        target.transport.open(
          { ...request, headers: { ...request.headers, "x-api-key": MOCK_KEYS.main } },
          signal,
        );
      const gateway = { transport: { ...target.transport, open }, apis: ["v2"], skip: ["*.auth.*"] };
      expect((await onboard({ ...target, ...gateway, ...options })).checklist.rehearsal).toBe(rehearsal);
    }),
  );

  test("of a key with one tool has no cross, unless --tools lists more", async () => {
    const { ticked, open, crossed, toConfirm } = await onboarded(named("one-tool-key"), { tools: ["drug"] });
    expect([crossed, open]).toEqual([[], CLIENT]);
    expect([...ticked, ...toConfirm].filter((id) => /tool/.test(id))).toEqual(["tools", "v3.tool.drug"]);

    const short = await onboarded(named("one-tool-key"), { tools: ["drug", "medcalc"] });
    expect([short.report.verdict, short.crossed]).toEqual(["non-conformant", ["tools"]]);
    expect(short.item("tools").title).toBe("Your key lacks medcalc");
    expect(short.item("tools").next).toEqual({ who: "Vera", what: "Ask Vera to provision medcalc." });
  });

  test("of a v2-only key is about v2, unless v3 was expected", async () => {
    const v2Only = when({ role: "main" }, { account: () => ACCOUNTS.noAccess });
    const { report, checklist, ticked, open, toConfirm } = await onboarded(v2Only);
    expect([report.verdict, checklist.apis, open]).toEqual(["conformant", ["v2"], CLIENT]);
    expect(toConfirm).toEqual(["confirm.key-on-servers"]);
    expect(ticked.filter((id) => /v3|tool/.test(id))).toEqual([]);
    expect((await onboarded(v2Only, { tools: ["drug"] })).crossed).toEqual(["apis"]);
  });

  test.for([
    ["v3-buffered", "v3.live", "your network team"],
    ["v2-buffered-by-gzip", "v2.live", "your network team"],
    ["v3-calculator-output-not-streamed", "v3.tool.medcalc", "Vera"],
    ["v3-follow-up-starts-new-thread", "v3.follow-ups", "Vera"],
    ["v2-resume-not-found", "v2.reconnect", "your network team, then Vera"],
    ["v3-400-is-nested", "v3.errors", "Vera"],
  ])("with %s crosses %s", async ([fault, id, who]) => {
    const { report, checklist, crossed, item } = await onboarded(named(fault));
    expect([crossed, item(id).next.who]).toEqual([[id], who]);
    expect([report.verdict, checklist.status]).toEqual(["non-conformant", "blocked"]);
  });

  test("leaves a tool open when the model does not use it", async () => {
    expect((await onboarded(named("tools-unused"))).open).toContain("v3.tool.medcalc");
  });

  test("takes several reports on a client, and no other report", async (context) => {
    const { write } = scratch(context);
    const good = write("good.json", clientTestJson());
    const bad = write("bad.json", clientTestJson({ "v2.client.reconnect": "fail" }));
    const withReports = (...clientReport) => onboarded([], { apis: ["v2"], clientReport });
    expect((await withReports(good)).open).toEqual([]);
    const { report, crossed } = await withReports(bad, good);
    expect([report.verdict, crossed]).toEqual(["non-conformant", ["client.recovers"]]);
    const other = write("run.json", JSON.stringify(madeUpReport([])));
    await expect(withReports(good, other)).rejects.toThrow(/takes that of "client"/);
  });

  test("waits on Vera for a client on v3 whose key lacks it, and keeps that client's failure", async (context) => {
    const failing = clientTestJson({ "v3.client.utf8": "fail" }, { v3: ["streamed"] });
    const clientReport = [scratch(context).write("v3.json", failing)];
    const { crossed, item } = await onboarded(named("v2-only-key"), { clientReport, apis: ["v2"] });
    expect(crossed).toEqual(["apis", "client.reads"]);
    expect(item("apis")).toMatchObject({ title: "Your key lacks v3", next: { who: "Vera" } });
  });

  test.for(["gateway-headers", "one-tool-key"])(
    "has room for an answer in every lane of both APIs, with %s",
    async (name, context) => {
      const both = ["streamed", "json"];
      const clientReport = [scratch(context).write("all.json", clientTestJson({}, { v3: both, v2: both }))];
      const { open, crossed } = await onboarded(named(name), { clientReport });
      expect([open, crossed]).toEqual([[], []]);
    },
  );

  test("takes a report of 0.2.0 for the lanes that it shows, and knows the example by its path", async (context) => {
    const old = (target) => {
      const json = clientTestJson({}, undefined, {
        schemaVersion: 1,
        use: undefined,
        target,
        scope: { apis: ["v2"], only: [], skip: [], strict: false },
      });
      return onboarded([], { apis: ["v2"], clientReport: [scratch(context).write("old.json", json)] });
    };
    const own = await old("python3 client.py");
    expect([own.checklist.use.lanes, own.open]).toEqual([{ v2: ["streamed"] }, []]);
    expect((await old("python3 node_modules/vera-conformance/docs/examples/client.py")).open).toEqual(CLIENT);
  });

  test("names every party that it waits on, at the top of its page", async (context) => {
    const { folder, write, read } = scratch(context);
    const clientReport = [
      write("bad.json", clientTestJson({ "v3.client.utf8": "fail" }, { v3: ["streamed"] })),
    ];
    await onboarded([named("v3-buffered"), named("v3-400-is-nested")].flat(), { clientReport, out: folder });
    const [header] = read("checklist.html").split("</header>");
    expect(header.match(/(?<=Waits on )[^<]+/g)).toEqual([
      "your network team",
      "Vera",
      "you",
      ...["contract owner", "security reviewer", "privacy reviewer", "engineer", "contract owner"].map(
        (it) => `your ${it}`,
      ),
    ]);
  });
});

describe("for what a run did not see, the checklist names", () => {
  const interrupted = () => {
    const stop = new AbortController();
    return { signal: stop.signal, onProgress: ({ answers }) => answers > 0 && stop.abort() };
  };

  test.for([
    ["you", "Ctrl+C", [], interrupted()],
    ["you", "--max-answers", [], { maxAnswers: 2 }],
    ["you", "--max-requests", [], { maxRequests: 4 }],
    ["you", "--deadline", [], { deadline: 0.2 }],
    ["your network team, then Vera", "a gateway's 502", named("always-502"), { apis: ["v2"], timeout: 5 }],
    [
      "your network team, then Vera",
      "a firewall's page for one question",
      when({ enables: "drug" }, replyWith(textReply(403, "<p>Blocked</p>", "text/html"))),
      {},
    ],
    ["Vera", "refusals", named("refusing"), { apis: ["v2"] }],
  ])("%s, after %s", async ([who, , edits, options]) => {
    const { report, checklist, blamed, open } = await onboarded(edits, options);
    expect([report.verdict, checklist.status, blamed]).toEqual(["inconclusive", "open", [who]]);
    expect(open).toContain("run");
  });

  test.for([
    ["with status 403", {}, 403],
    ["with status 407", {}, 407],
    ["with status 200", {}, 200],
    ["on a later request", { enables: "drug" }, 407],
  ])("the network, after a proxy's page %s", ([, which, status], context) =>
    withSimulation(
      when(which, replyWith(textReply(status, "<p>Blocked</p>", "text/html"))),
      async (target) => {
        const { folder, path } = scratch(context);
        await expect(onboard({ ...target, out: folder })).rejects.toMatchObject({ blame: "network" });
        const { status, items } = readChecklist(path("checklist.json"));
        expect([status, items[0].status, items[0].next.who]).toEqual([
          "blocked",
          "crossed",
          "your network team",
        ]);
      },
    ),
  );
});
