import { expect, test } from "vitest";
import { madeUpProbe } from "../../test/helpers/made-up.ts";
import { Budget } from "./budget.ts";

const [first, second] = [madeUpProbe("v3.a", 1, 1), madeUpProbe("v3.b", 1, 1)];
const paid = (rest) => ({ probe: first, paid: true, ...rest });
const free = (rest) => paid({ paid: false, ...rest });

test("names the cap that forbids a request, and does not count that request", () => {
  const budget = new Budget({ requests: 2, answers: 0 }, [first]);
  const caps = [paid(), free(), free(), free()].map((claim) => budget.take(claim));
  expect([caps, budget.used.requests]).toEqual([["answers", undefined, undefined, "requests"], 2]);
});

test("a paid request holds its answer until its status shows that it cost nothing", () => {
  const budget = new Budget({ requests: 9, answers: 1 }, [first]);
  const claim = paid();
  budget.take(claim);
  expect(budget.take(paid())).toBe("answers");
  budget.settle(claim, "refused");
  expect(budget.take(paid())).toBeUndefined();
});

test("once a free request turns out paid past the cap, nothing more goes", () => {
  const budget = new Budget({ requests: 9, answers: 0 }, [first]);
  budget.take(free());
  budget.settle(free(), "answered");
  expect(budget.take(free())).toBe("answers");
});

test("a spare request leaves room for every probe that has not ended", () => {
  const budget = new Budget({ requests: 9, answers: 2 }, [first, second]);
  expect(budget.take(paid({ spare: true }))).toBe("answers");
  budget.release(second);
  expect(budget.take(paid({ spare: true }))).toBeUndefined();
  expect(budget.take(paid())).toBeUndefined();
});

test("a spare request takes neither the room nor the answer of one that must be sent again", () => {
  const [budget, claim] = [new Budget({ requests: 2, answers: 1 }, [first]), paid()];
  budget.take(claim);
  budget.settle(claim, "put-off");
  expect(
    [paid({ spare: true }), free({ spare: true }), free({ spare: true })].map((it) => budget.take(it)),
  ).toEqual(["answers", undefined, "requests"]);
  expect(budget.take(paid({ repeat: true }))).toBeUndefined();
});
