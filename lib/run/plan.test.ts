import { expect, test } from "vitest";
import { madeUpCheck, madeUpProbe, SCOPE } from "../../test/helpers/made-up.ts";
import { makePlan } from "./plan.ts";

const probes = [
  madeUpProbe("v3.more", 2, 0, { round: "variations" }),
  madeUpProbe("v3.short", 1, 1, { profile: "standard" }),
  madeUpProbe("v3.long", 40, 40, { profile: "standard" }),
  madeUpProbe("v3.free", 1, 0),
  madeUpProbe("v3.keyed", 1, 0, { needs: ["noTools"] }),
  madeUpProbe("v3.contact", 1, 0, { round: "contact" }),
  madeUpProbe("v2.contact", 1, 0, { round: "contact" }),
];
const checks = probes.slice(0, 5).map(({ id }) => madeUpCheck(id, undefined, { probes: [id] }));
const plan = (scope, limits = {}) => makePlan({ checks, probes }, { ...SCOPE, ...scope }, {}, limits);
const order = (scope) => plan(scope).probes.map(({ id }) => id);

test("contact goes first, then what is free, the longest, and variations", () => {
  expect(order({})).toEqual(["v3.contact", "v3.free", "v3.long", "v3.short", "v3.more"]);
});

test("only the probes of selected checks are sent", () => {
  expect(order({ only: ["v3.short"] })).toEqual(["v3.contact", "v3.short"]);
  expect(() => order({ only: ["v3.short"], skip: ["v3.*"] })).toThrow(/leave no check/);
});

test("a check that cannot be tried says what would unlock it", () => {
  expect(plan({ profile: "free", skip: ["v3.long"] }).skipped).toEqual({
    "v3.short": { unseen: "needs", need: "standard" },
    "v3.keyed": { unseen: "needs", need: "noTools" },
  });
});

test("a default cap grows to the plan and its reserve, and a named one does not", () => {
  expect(plan({}).caps).toEqual({ requests: 350, answers: 41 + 3 });
  expect(plan({}, { maxAnswers: 3 }).caps.answers).toBe(3);
});
