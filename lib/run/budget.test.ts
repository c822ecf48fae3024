import { expect, test } from "vitest";
import { madeUpProbe } from "../../test/helpers/made-up.ts";
import { Budget } from "./budget.ts";

const [first, second] = [madeUpProbe("v3.a", 1, 1), madeUpProbe("v3.b", 1, 1)];
const [PAID, FREE, SPARE, PLANNED] = [true, false, true, false];

test("names the cap that forbids a request, and does not count that request", () => {
  const budget = new Budget({ requests: 2, answers: 0 }, [first]);
  const caps = [PAID, FREE, FREE, FREE].map((paid) => budget.take(first, paid, PLANNED));
  expect([caps, budget.used.requests]).toEqual([["answers", undefined, undefined, "requests"], 2]);
});

test("a paid request holds its answer until its status shows that it cost nothing", () => {
  const budget = new Budget({ requests: 9, answers: 1 }, [first]);
  budget.take(first, PAID, PLANNED);
  expect(budget.take(first, PAID, PLANNED)).toBe("answers");
  budget.settle(PAID, false);
  expect(budget.take(first, PAID, PLANNED)).toBeUndefined();
});

test("once a free request turns out paid past the cap, nothing more goes", () => {
  const budget = new Budget({ requests: 9, answers: 0 }, [first]);
  budget.take(first, FREE, PLANNED);
  budget.settle(FREE, true);
  expect(budget.take(first, FREE, PLANNED)).toBe("answers");
});

test("a spare request leaves room for every probe that has not ended", () => {
  const budget = new Budget({ requests: 9, answers: 2 }, [first, second]);
  expect(budget.take(first, PAID, SPARE)).toBe("answers");
  budget.release(second);
  expect(budget.take(first, PAID, SPARE)).toBeUndefined();
  expect(budget.take(first, PAID, PLANNED)).toBeUndefined();
});
