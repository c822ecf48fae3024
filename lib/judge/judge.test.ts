import { expect, test } from "vitest";
import { madeUp, madeUpCheck, SCOPE } from "../../test/helpers/made-up.ts";
import { unseen } from "../model/outcome.ts";
import { judge } from "./judge.ts";

const is = (status) => (exchange) => (exchange.response.status === status ? `got ${status}` : undefined);

function judged(checks, exchanges, { strict = false, ...rest } = {}) {
  const recording = { scope: SCOPE, tried: checks.map(({ id }) => id), skipped: {}, blockers: [], ...rest };
  return judge(checks, { ...recording, exchanges }, strict);
}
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

test("breaches at one place are one finding, shown by the smallest request", () => {
  const [large, small] = [madeUp({ status: 400, sent: { question: "Long" } }), madeUp({ status: 400 })];
  const check = madeUpCheck("v3.a", ({ id }) => ({ path: `/list/${id}`, message: "is wrong" }));
  expect(judged([check], [large, small])[0].findings).toMatchObject([
    { place: { path: "/list/*" }, count: 2, exchange: small.id },
  ]);
});
