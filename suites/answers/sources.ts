import type { Api } from "../../lib/model/api/terms.ts";
import { quoted } from "../../lib/model/checks/quote.ts";
import { turnOf } from "../../lib/wire/turn.ts";
import { type Answer, answers, type Part, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { breachIn, isUuid } from "../shared/subjects/fields.ts";
import { reference, type TopicItems, withUsual } from "../shared/topic.ts";

const FORMATS = {
  UUID: isUuid,
  URL: (text: string): boolean => /^https?:\/\//.test(text) && URL.canParse(text),
  DOI: (text: string): boolean => /^10\.[\d.]+\/\S+$/.test(text),
};

/** A value, and what the documents call it. */
export type Described = [format: keyof typeof FORMATS, part: Part];

export function sourceChecks(
  api: Api,
  referencesOf: (answer: Answer) => Part[],
  described: (answer: Answer) => Described[],
): TopicItems {
  const { should } = withUsual({ probes: [`${api}.ask.*`] });
  const texts = (answer: Answer): Described[] =>
    described(answer).filter(([, { value }]) => typeof value === "string");
  return [
    should(`${api}.answer.sources`, {
      statement: "The first answer of a conversation has references",
      source: reference(api, "introduction"),
      slip: true,
      over: realAnswers.where(
        ({ text, intent, exchange }) =>
          text.trim() && intent.purpose === "question" && turnOf(exchange) === "first",
        "no conversation had a complete first answer",
      ),
      test: (answer) => (referencesOf(answer).length > 0 ? undefined : "the answer has no references"),
    }),

    should(`${api}.answer.formats`, {
      statement: "A field that is documented as a UUID, a URL or a DOI has that format",
      source: reference(api, "schemas"),
      over: answers.where((answer) => texts(answer).length > 0, "no answer had a UUID, a URL or a DOI"),
      cases: BOTH_LANES,
      test: (answer) =>
        texts(answer)
          .filter(([format, { value }]) => !FORMATS[format](String(value)))
          .map(([format, part]) => ({
            ...breachIn(part, "", `is not a ${format}`),
            expected: `a ${format}`,
            got: quoted(part.value),
          })),
    }),
  ];
}
