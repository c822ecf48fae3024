import fc from "fast-check";
import { expect, test } from "vitest";
import { builtInContract, loadContract } from "../../lib/contract/load.ts";
import { checklistInBrief } from "../../lib/report/checklist.ts";
import { duties } from "../../suites/clients/catalogue.ts";
import { clientTestJson } from "../../test/helpers/client-report.ts";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { clientItems, useIn } from "./client-items.ts";

const contract = await loadContract({});
const NOW = "2027-02-01T03:00:00.000Z";
const V3 = duties(contract).flatMap(({ id, api }) => (api === "v3" ? id : []));

const STREAMS = { lanes: { v3: ["streamed"] }, tools: [] };
const MINOR = { findings: [{ status: "warn", impact: "minor" }] };

/** By default it is a day old. */
const report = (command, statuses, rest) =>
  madeUpReport(
    Object.entries(statuses).map(([id, it]) =>
      it.unseen
        ? madeUpResult(id, "skip", { why: it })
        : it === "minor"
          ? madeUpResult(id, "warn", MINOR)
          : madeUpResult(id, it),
    ),
    { command, day: 31, use: STREAMS, ...rest },
  );
const tested = (changes, rest) =>
  report("client", { ...Object.fromEntries(V3.map((id) => [id, "pass"])), ...changes }, rest);
const proxied = (statuses, rest) =>
  report("proxy", statuses, { questions: { v3: { answered: 1 } }, ...rest });
const itemsOf = (reports, use = STREAMS) => clientItems(reports, use, contract, NOW);
const statuses = (...given) =>
  itemsOf(...given)
    .map(({ status }) => status)
    .join(" ");
const GOOD_REQUEST = { "v3.client.valid-bodies": "pass" };
const NOT_ITS_OWN = { "v3.stream.framing": "fail" };
const EXEMPT = { unseen: "not-applicable", what: "the client does not report citations" };

test.for([
  ["no report", "open open open", []],
  ["one good request", "ticked open open", [proxied({ ...GOOD_REQUEST, ...NOT_ITS_OWN })]],
  ["one recovery of several", "open open open", [proxied({ "v3.client.reconnect": "pass" })]],
  ["a whole client test", "ticked ticked ticked", [tested({ "v3.client.citations": EXEMPT })]],
  ["a minor warning", "ticked ticked ticked", [tested({ "v3.client.no-resend": "minor" })]],
  ["a major warning", "ticked ticked open", [tested({ "v3.client.failed-answer": "warn" }), tested()]],
  ["our example", "open open open", [tested({}, { example: true })]],
  ["only 401s", "open open open", [proxied(GOOD_REQUEST, { questions: { v3: { "key-refused": 3 } } })]],
  [
    "a test in the other lane",
    "open open open",
    [tested({}, { use: { lanes: { v3: ["json"] }, tools: [] } })],
  ],
  ["a failure on another API", "crossed open open", [proxied({ "v2.client.valid-bodies": "fail" })]],
  ["a check left out", "ticked ticked open", [tested({ "v3.client.utf8": "skip" })]],
  ["a follow-up left out", "open ticked ticked", [tested({ "v3.client.follow-up": "skip" })]],
  ["a failure in traffic", "ticked crossed ticked", [proxied({ "v3.client.reconnect": "fail" }), tested()]],
  ["an interrupted test", "open open open", [tested({}, { blockers: ["The run was interrupted."] })]],
  ["a test 30 days old", "ticked ticked ticked", [tested({}, { day: 2 })]],
  ["a test 31 days old", "open open open", [tested({}, { day: 1 })]],
  ["a test from the future", "open open open", [tested({}, { day: 40 })]],
  ["an old failure", "ticked ticked crossed", [tested({ "v3.client.utf8": "fail" }, { day: 1 }), tested()]],
])("with %s, sending, recovering and reading are %s", ([, expected, reports]) => {
  expect(statuses(reports)).toBe(expected);
});

test("evidence on one API ticks nothing for two, and the item says what is missing and from when", () => {
  const [sends] = itemsOf([tested()], { lanes: { v3: ["streamed"], v2: ["json"] }, tools: [] });
  expect(sends).toMatchObject({ status: "open", evidenceDate: "2027-01-31T02:00:00.000Z" });
  expect(sends.evidence.map(({ text }) => text)).toEqual([
    "The client test of https://staging.example, on 2027-01-31: 2 checks passed, 0 failed.",
    "No evidence (JSON): v2.client.valid-bodies",
  ]);
});

test("in any order, a failure in any report crosses an item, and nothing else does", () => {
  const changes = fc.dictionary(fc.constantFrom(...V3), fc.constantFrom("pass", "fail", "warn", "skip"), {
    maxKeys: 3,
  });
  const any = fc
    .tuple(fc.constantFrom(tested, proxied), changes, fc.constantFrom(1, 31))
    .map(([make, some, day]) => make(some, { day }));
  fc.assert(
    fc.property(fc.array(any, { maxLength: 4 }), (reports) => {
      const failed = reports.some(({ results }) => results.some(({ status }) => status === "fail"));
      expect(statuses(reports).includes("crossed")).toBe(failed);
      expect(statuses(reports.toReversed())).toBe(statuses(reports));
    }),
    { seed: 1 },
  );
});

test("a client that says it sends no tools is not believed once a tool with a payload is in use", () => {
  const reports = [tested({ "v3.client.tool-payloads": EXEMPT })];
  expect(statuses(reports, { ...STREAMS, tools: ["drug"] })).toBe("ticked ticked ticked");
  expect(statuses(reports, { ...STREAMS, tools: ["medcalc"] })).toBe("ticked ticked open");
});

test("a report states its own use and every API that it exercised, unless it is of our example", () => {
  const both = proxied({ "v2.client.valid-bodies": "fail" });
  expect(useIn(both, contract).lanes).toEqual({ v3: ["streamed"], v2: [] });
  expect(useIn({ ...both, example: true }, contract).lanes).toEqual({});
});

function briefOf(...files) {
  const reports = files.map((it) => JSON.parse(it));
  const [{ use, startedAt }] = reports;
  return checklistInBrief({ items: clientItems(reports, use, builtInContract(), startedAt) });
}

test("a crossed item shows the failure, though a report that passed was given first", () => {
  const { blocking, next } = briefOf(clientTestJson(), clientTestJson({ "v2.client.valid-bodies": "fail" }));
  expect(blocking).toEqual([expect.stringMatching(/1 failed\. v2\.client\.valid-bodies: /)]);
  expect(next).toEqual([expect.not.stringContaining("report.json")]);
});

test("the next step says why a report ticks nothing", () => {
  const { next } = briefOf(clientTestJson({}, undefined, { example: true }));
  expect(next).toEqual([expect.stringContaining("because it is of our example client")]);
});
