import { expect, test } from "vitest";
import { madeUpProbe } from "../../test/helpers/made-up.ts";
import { Budget } from "./budget.ts";

const [first, second, unpaid] = [
  madeUpProbe("v3.a", 1, 1),
  madeUpProbe("v3.b", 1, 1),
  madeUpProbe("v3.c", 1, 0),
];
const paid = (rest) => ({ probe: first, pays: "sure", spareAnswer: rest?.spare, ...rest });
const free = (rest) => ({ probe: first, pays: "may", ...rest });

test("names the cap that forbids a request, and does not count that request", () => {
  const budget = new Budget({ requests: 2, answers: 0 }, [first]);
  const get = () => free({ pays: "cannot" });
  const caps = [paid(), free(), get(), get(), get()].map((claim) => budget.take(claim));
  expect([caps, budget.used.requests]).toEqual([["answers", "answers", undefined, undefined, "requests"], 2]);
});

test.for([paid, free])("a request holds an answer until it is known to have cost nothing", (claimOf) => {
  const [budget, claim] = [new Budget({ requests: 9, answers: 1 }, [first]), claimOf()];
  budget.take(claim);
  expect([budget.mustWait(paid()), budget.take(paid())]).toEqual([true, "answers"]);
  budget.settle(claim, "free");
  expect([budget.mustWait(paid()), budget.take(paid())]).toEqual([false, undefined]);
});

test("the last answer waits for the free probes, which need its room", () => {
  const budget = new Budget({ requests: 9, answers: 1 }, [first, unpaid]);
  expect([budget.mustWait(paid()), budget.mustWait(free({ probe: unpaid }))]).toEqual([true, false]);
  budget.release(unpaid);
  expect(budget.mustWait(paid())).toBe(false);
});

test("a spare request leaves room for every probe that has not ended", () => {
  const budget = new Budget({ requests: 9, answers: 2 }, [first, second]);
  expect(budget.take(paid({ spare: true }))).toBe("answers");
  budget.release(second);
  expect(budget.take(paid({ spare: true }))).toBeUndefined();
  expect(budget.take(paid())).toBeUndefined();
});

test("a spare request takes neither the room nor the answer of one that must be sent again", () => {
  const [budget, claim] = [new Budget({ requests: 2, answers: 2 }, [first, second]), paid()];
  budget.take(claim);
  budget.settle(claim, "put-off");
  expect(budget.take(paid({ spare: true, repeat: true }))).toBe("answers");
  expect(budget.take(free({ spare: true }))).toBe("requests");
  expect(budget.take(paid({ repeat: true }))).toBeUndefined();
});
