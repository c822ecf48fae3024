// The cases that many statements share.

import { LANES } from "../../../lib/model/api/terms.ts";
import type { Case, Evidence, Subject } from "../../../lib/model/checks/check.ts";
import { laneOf } from "../../../lib/wire/read.ts";
import { toolOfTurn, turnOf } from "../../../lib/wire/turn.ts";
import type { Answer } from "./answer.ts";

/** Every fact about an answer holds in both lanes. */
export const BOTH_LANES: Case<Subject>[] = LANES.map((lane) => ({
  name: lane === "json" ? "JSON responses" : "streamed responses",
  is: ({ exchange }) => exchange.operation === "chat" && laneOf(exchange) === lane,
}));

export const FOLLOW_UP: Case<Subject> = {
  name: "a follow-up",
  is: ({ exchange }) => turnOf(exchange) === "follow-up",
};

export const ANSWER_AND_REFUSAL: Case<Subject>[] = [
  { name: "an answer", is: ({ exchange }) => toolOfTurn(exchange) !== "stop" },
  { name: "a refusal", is: ({ exchange }) => toolOfTurn(exchange) === "stop", needs: ["refusedQuestion"] },
];

/** The same case, once in each lane. */
export function inEachLane<T extends Subject>(one: Case<T>): Case<T>[] {
  return BOTH_LANES.map((lane) => ({
    ...one,
    name: `${one.name} in ${lane.name}`,
    is: (subject, evidence) => lane.is(subject, evidence) && one.is(subject, evidence),
  }));
}

export function withStatus(status: number, rest: Partial<Case<Subject>> = {}): Case<Subject> {
  return { name: `a ${status}`, is: ({ exchange }) => exchange.response?.status === status, ...rest };
}

/** Only an answer that came whole shows that a tool stayed off. */
export function answered(
  name: string,
  is: (answer: Answer, evidence: Evidence) => unknown,
  rest?: Partial<Case<Answer>>,
): Case<Answer> {
  return { name, is: (answer, evidence) => answer.whole && !answer.stop && is(answer, evidence), ...rest };
}
