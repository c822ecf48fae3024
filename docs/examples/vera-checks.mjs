import { check, realAnswers, successes, unseen } from "vera-conformance";

const BUDGET_MS = 30_000;

export const latency = check({
  id: "own.latency",
  statement: `An answer ends within ${BUDGET_MS / 1000} s`,
  over: realAnswers,
  test({ exchange }) {
    if (exchange.bodyOnly) return unseen("a saved body has no times");
    const ms = Math.round(exchange.ending.at - exchange.sentAt);
    return ms <= BUDGET_MS ? undefined : `it took ${ms} ms`;
  },
});

export const hsts = check({
  id: "own.hsts",
  statement: "An answer has Strict-Transport-Security",
  over: successes,
  test: ({ headers }) => (headers["strict-transport-security"] ? undefined : "the header is missing"),
});
