// Finds the case references in questions and answers, and whether the model quotes them reliably enough to test memory.

import { dig } from "../../../lib/basics/json.ts";
import { memoize } from "../../../lib/basics/memoize.ts";
import { caseReferencesIn } from "../../../lib/model/api/case-references.ts";
import type { Evidence } from "../../../lib/model/checks/check.ts";
import type { FaultMark } from "../../../lib/model/checks/mark.ts";
import type { Exchange } from "../../../lib/model/runs/exchange.ts";
import { isDelta } from "../../../lib/wire/deltas.ts";
import { answerText, responseText, sentJson } from "../../../lib/wire/read.ts";
import { answerOf, asSent, realAnswers, replayOf } from "./answer.ts";
import { threadNamedBy } from "./threads.ts";

/** The case references that an answer quotes, in its text or anywhere else. Deltas can cut one, so they are joined first. */
export const quotedBy = memoize((exchange: Exchange): string[] => {
  const answer = answerOf(exchange) ?? replayOf(exchange);
  const rest = answer?.stream
    ? answer.frames.filter((it) => !isDelta(it)).map(({ data }) => data)
    : [responseText(exchange)];
  return caseReferencesIn([answer && asSent(answer).text, ...rest].join(" "));
});

const sentIn = (field: string): ((exchange: Exchange) => string[]) =>
  memoize((exchange) => caseReferencesIn(JSON.stringify(dig(sentJson(exchange), field) ?? "")));
export const inQuestion = sentIn("question");
export const inContext = sentIn("context");

export function referencesSentIn(exchange: Exchange): string[] {
  return [...inQuestion(exchange), ...inContext(exchange)];
}

/** Past this many characters, a server may have cut a question, and the model is not to blame for missing its end. */
const LONG_QUESTION = 2000;

export function isLong(exchange: Exchange): boolean {
  return String(dig(sentJson(exchange), "question")).length > LONG_QUESTION;
}

export const quotesItsOwn = memoize((evidence: Evidence): boolean =>
  realAnswers
    .in(evidence)
    .some(({ exchange }) => inQuestion(exchange).some((word) => quotedBy(exchange).includes(word))),
);

export function repeatsItsQuestion(exchange: Exchange): boolean {
  return inQuestion(exchange).every((word) => quotedBy(exchange).includes(word));
}

/** The share of answers in which a model must repeat all the references of the question itself. */
const RELIABLE = 0.8;

/**
 * The control for every check on memory. A question that asks for all case references has three of its own, far apart.
 * If the model cannot repeat those, leaving out earlier ones says nothing about the server.
 */
export const canRepeat = memoize((evidence: Evidence): boolean => {
  const asked = realAnswers
    .in(evidence)
    .filter(
      ({ intent, text, exchange }) =>
        intent.recalls && inQuestion(exchange).length > 0 && text.trim() && !isLong(exchange),
    );
  const held = asked.filter(({ exchange }) => repeatsItsQuestion(exchange));
  return held.length > 0 && held.length >= RELIABLE * asked.length;
});

export const CANNOT_REPEAT = "the model does not reliably repeat the case references of the question itself";

/** Marks the `wrong` case references among those that an answer quotes, and says where each was sent. */
export function referenceMark(exchange: Exchange, evidence: Evidence, wrong: string[]): FaultMark {
  const turns = threadNamedBy(exchange, evidence)?.turns ?? [];
  const originOf = (word: string): string => {
    const source = [exchange, ...turns, ...evidence].find((it) => referencesSentIn(it).includes(word));
    if (!source) return "a request outside this API's recording";
    if (source === exchange)
      return inQuestion(source).includes(word) ? "this question" : "this request's context";
    const turn = turns.includes(source)
      ? `turn ${turns.indexOf(source) + 1} of this thread`
      : "another request";
    return `${turn} (exchange ${source.id}: ${source.intent.label})`;
  };
  // One that is quoted outside the answer's text is not missing from it, and has no place in it.
  const inText = caseReferencesIn(answerText(exchange));
  const words = new Set([...inText, ...wrong.filter((word) => !quotedBy(exchange).includes(word))]);
  const references = [...words].map((word) => ({ word, from: originOf(word), wrong: wrong.includes(word) }));
  return { in: "case-references", references };
}
