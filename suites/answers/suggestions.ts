import { dig, entries, isObject, pointer } from "../../lib/basics/json.ts";
import { FRAME_TYPE, markAt } from "../../lib/model/checks/mark.ts";
import { inFrame } from "../../lib/model/checks/outcome.ts";
import { type Answer, answers, ofType, type Part, partOf, realAnswers } from "../shared/subjects/answer.ts";
import { BOTH_LANES } from "../shared/subjects/cases.ts";
import { blanks, breachesOf, softly } from "../shared/subjects/fields.ts";
import { reference, type Section, withUsual } from "../shared/topic.ts";

const { must } = withUsual({ source: reference("v3", "request field suggestions"), probes: ["v3.ask.*"] });
const asked = ({ sent }: Answer): boolean => dig(sent, "suggestions") === true;

export const suggestions: Section = ({ contract }) => {
  const schema = contract.v3.suggestions;
  const hasQuestions = (value: unknown): boolean =>
    isObject(value) && (schema.required ?? []).some((name) => name in value);

  /** The documents do not show the frame's data, so the questions may be in it or one level down. */
  function suggestionsOf(answer: Answer): Part[] {
    if (answer.json && "suggestions" in answer.json)
      return [partOf(answer, answer.json.suggestions, "/suggestions")];
    return ofType(answer.standing, "data-suggestions").map((frame) => {
      const data = frame.json?.data;
      const inner = entries(data).find(([, value]) => hasQuestions(value));
      return partOf(answer, inner ? inner[1] : data, pointer(inner ? ["data", inner[0]] : ["data"]), frame);
    });
  }

  return [
    must("v3.suggestions.when-asked", {
      statement: "With suggestions true, an answer has them, once",
      slip: "some",
      over: realAnswers.where(asked, "no request for suggestions got a complete answer"),
      cases: BOTH_LANES,
      test(answer) {
        const [first, second] = suggestionsOf(answer);
        if (second)
          return inFrame(second.frame, "twice", "the stream has a second data-suggestions frame", FRAME_TYPE);
        // A handout or letter has no answer text to derive them from.
        const mistake = answer.text.trim() ? "missing" : "suspected";
        return first
          ? undefined
          : {
              mistake,
              message: "the answer has no suggestions, though the request asked for them",
              slip: true,
            };
      },
    }),

    must("v3.suggestions.only-when-asked", {
      impact: "minor",
      statement: "With suggestions false or left out, an answer has none",
      over: realAnswers.where(
        (answer) => !asked(answer) && !answer.exchange.bodyOnly && answer.intent.purpose !== "invalid",
        "no complete answer was recorded with its request",
      ),
      cases: BOTH_LANES,
      test: (answer) =>
        suggestionsOf(answer).map(({ frame, path }) => ({
          frame,
          mark: markAt(path),
          message: "the answer has suggestions, though the request did not ask for them",
        })),
    }),

    must("v3.suggestions.three-questions", {
      statement: "Suggestions are three questions, each a string; a blank one or a further field warns",
      source: reference("v3", "schema AgentSuggestedQuestions"),
      over: answers.each("suggestion set", "no answer had suggestions", suggestionsOf),
      cases: BOTH_LANES,
      test: ({ value, path }) => [
        ...breachesOf(schema, value, ["invalid", "forbidden"], path),
        ...softly(blanks(value, schema.required ?? [], path)),
        ...softly(breachesOf(schema, value, ["undocumented"], path)),
      ],
    }),
  ];
};
