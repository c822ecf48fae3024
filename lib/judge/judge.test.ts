import { expect, test } from "vitest";
import { judged, madeUp, madeUpCheck } from "../../test/helpers/made-up.ts";
import { unseen } from "../model/checks/outcome.ts";

const is = (status) => (exchange) => (exchange.response.status === status ? `got ${status}` : undefined);

const statuses = (...given) => judged(...given).map(({ status }) => status);

test("a MUST fails and a SHOULD warns, unless strict", () => {
  const checks = [madeUpCheck("v3.a", is(400)), madeUpCheck("v3.b", is(400), { level: "SHOULD" })];
  expect(statuses(checks, [madeUp({ status: 200 })])).toEqual(["pass", "pass"]);
  expect(statuses(checks, [madeUp({ status: 400 })])).toEqual(["fail", "warn"]);
  expect(statuses(checks, [madeUp({ status: 400 })], { strict: true })).toEqual(["fail", "fail"]);
});

test("a check that saw nothing has not passed", () => {
  const checks = [madeUpCheck("v2.other-api"), madeUpCheck("v3.blind", () => unseen("it was dark"))];
  expect(judged(checks, [madeUp({ status: 200 })])).toMatchObject([
    { status: "inconclusive", message: "Nothing came." },
    { status: "inconclusive", message: "It was dark." },
  ]);
  expect(statuses(checks, [], { tried: [] })).toEqual(["skip", "skip"]);
});

test("breaches at one path are one finding, shown by the smallest request", () => {
  const [large, small] = [madeUp({ status: 400, sent: { question: "Long" } }), madeUp({ status: 400 })];
  const check = madeUpCheck("v3.a", ({ id }) => ({ path: `/list/${id}`, message: "is wrong" }));
  expect(judged([check], [large, small])[0].findings).toMatchObject([
    { id: "v3.a:wrong:/list/*", count: 2, exchange: small.id },
  ]);
});

test("a check that throws costs only its own result", () => {
  const throwing = madeUpCheck("v3.a", ({ nothing }) => nothing.at);
  expect(judged([throwing, madeUpCheck("v3.b")], [madeUp({ status: 200 })])).toMatchObject([
    { status: "inconclusive", error: expect.stringMatching(/undefined/) },
    { status: "pass" },
  ]);
});

test("a check yields only to those that it names, and never what is inside an answer", () => {
  const checks = (status, yieldsTo) => [
    madeUpCheck("v3.a", is(status), { yieldsTo }),
    madeUpCheck("v3.b", is(status)),
  ];
  expect(statuses(checks(418, ["v3.b"]), [madeUp({ status: 418 })])[0]).toBe("inconclusive");
  expect(statuses(checks(418, ["v3.c"]), [madeUp({ status: 418 })])).toEqual(["fail", "fail"]);
  expect(statuses(checks(200, ["v3.b"]), [madeUp({ status: 200 })])).toEqual(["fail", "fail"]);
});

const answer = (text, sent = {}) => madeUp({ status: 200, text, sent });
const isBad = ({ response }) => (response.body.toString() === "bad" ? "it is bad" : undefined);
const JSON_LANE = { stream: false };

test.for([
  ["two of a kind", [answer("bad"), answer("bad")], "warn"],
  ["three of a kind", [answer("bad"), answer("bad"), answer("bad")], "fail"],
  ["three, and a clean one of that kind", [answer("bad"), answer("bad"), answer("bad"), answer("")], "warn"],
  [
    "three, and a clean one of another kind",
    [answer("bad"), answer("bad"), answer("bad"), answer("", JSON_LANE)],
    "fail",
  ],
  ["three of two kinds", [answer("bad"), answer("bad"), answer("bad", JSON_LANE)], "warn"],
])("a slip in %s", ([, exchanges, status]) => {
  const [result] = judged([madeUpCheck("v3.a", isBad, { slip: true })], exchanges);
  expect(result).toMatchObject({
    status,
    seen: exchanges.length,
    message: expect.stringMatching(/Seen in [23] of [234] answers/),
  });
});
