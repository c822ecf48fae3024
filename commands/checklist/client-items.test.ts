import fc from "fast-check";
import { expect, test } from "vitest";
import { loadContract } from "../../lib/contract/load.ts";
import { duties } from "../../suites/clients/catalogue.ts";
import { madeUpReport, madeUpResult } from "../../test/helpers/made-up-report.ts";
import { apisUsed, clientItems } from "./client-items.ts";

const contract = await loadContract({});
const NOW = "2027-02-01T03:00:00.000Z";
const V3 = duties(contract).flatMap(({ id, api }) => (api === "v3" ? id : []));

/** By default it is a day old. */
const report = (command, statuses, rest) =>
  madeUpReport(
    Object.entries(statuses).map(([id, it]) =>
      it.unseen ? madeUpResult(id, "skip", { why: it }) : madeUpResult(id, it),
    ),
    { command, day: 31, ...rest },
  );
const tested = (changes, rest) =>
  report("client", { ...Object.fromEntries(V3.map((id) => [id, "pass"])), ...changes }, rest);
const proxied = (statuses, rest) => report("proxy", statuses, rest);
const itemsOf = (reports, apis = ["v3"]) => clientItems(reports, apis, contract, NOW);
const statuses = (...given) =>
  itemsOf(...given)
    .map(({ status }) => status)
    .join(" ");
const GOOD_REQUEST = { "v3.client.valid-bodies": "pass" };
const NOT_ITS_OWN = { "v2.client.valid-bodies": "fail", "v3.stream.framing": "fail" };
const EXEMPT = { unseen: "not-applicable", what: "the client does not report citations" };

test.for([
  ["no report", "open open open", []],
  ["one good request", "ticked open open", [proxied({ ...GOOD_REQUEST, ...NOT_ITS_OWN })]],
  ["one recovery of several", "open open open", [proxied({ "v3.client.reconnect": "pass" })]],
  ["a whole client test", "ticked ticked ticked", [tested({ "v3.client.citations": EXEMPT })]],
  ["a warning", "ticked ticked ticked", [tested({ "v3.client.no-resend": "warn" })]],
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
  const [sends] = itemsOf([tested()], ["v3", "v2"]);
  expect(sends).toMatchObject({ status: "open", evidenceDate: "2027-01-31T02:00:00.000Z" });
  expect(sends.evidence.map(({ text }) => text)).toEqual([
    "The client test of https://staging.example, on 2027-01-31: 2 checks passed, 0 failed.",
    "Not exercised: v2.client.valid-bodies",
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

test("an API is unused only on a client's own recent word, which traffic does not contradict", () => {
  const denial = { "v3.client.valid-bodies": { unseen: "api-unused", api: "v3" } };
  const used = (...reports) => apisUsed(["v3", "v2"], reports, contract, NOW).join();
  expect(used(report("client", denial))).toBe("v2");
  expect(used(report("client", denial, { day: 1 }))).toBe("v3,v2");
  expect(used(report("client", denial), proxied(GOOD_REQUEST))).toBe("v3,v2");
  expect(used(report("client", { "v3.client.utf8": { unseen: "left-out", by: "api" } }))).toBe("v3,v2");
});
