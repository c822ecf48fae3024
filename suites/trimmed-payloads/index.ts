import { dig, parseJson } from "../../lib/basics/json.ts";
import type { Tool } from "../../lib/contract/contract.ts";
import type { Case, Check, Subject } from "../../lib/model/checks/check.ts";
import { unseen } from "../../lib/model/checks/outcome.ts";
import { turnOf } from "../../lib/wire/turn.ts";
import {
  type Answer,
  answers,
  answersAndReplays,
  ofType,
  partOf,
  realAnswers,
} from "../shared/subjects/answer.ts";
import { BOTH_LANES, FOLLOW_UP, inEachLane } from "../shared/subjects/cases.ts";
import { blanks, breachesOf, breachIn } from "../shared/subjects/fields.ts";
import { ifKeyLacks } from "../shared/subjects/keys.ts";
import { type Payload, payloadsOf } from "../shared/subjects/tools.ts";
import { callsOf, hasReadableReferences, referencesOf } from "../shared/subjects/v3-answer.ts";
import { guide, reference, type Section, type Topic, withUsual } from "../shared/topic.ts";
import { calls } from "./calls.ts";
import { fullerCopies } from "./copies.ts";

const { must, should } = withUsual({ source: guide("Reading the deliverable") });

/** For a check that only these tools can show. */
function shownBy(tools: Tool[]): Pick<Check, "probes" | "whyNot"> {
  const ids = tools.map(({ id }) => id);
  return {
    probes: ids.map((id) => `v3.ask.tool.${id}` as const),
    whyNot: ifKeyLacks(...ids),
  };
}

/** A payload of each of these tools, in each lane. */
function ofEach(tools: Tool[]): Case<Subject>[] {
  return tools.flatMap(({ id }) =>
    inEachLane({ name: id, is: ({ tool }) => tool === id, whyNot: ifKeyLacks(id) }),
  );
}

const payloads: Section = ({ contract }) => {
  const { tools } = contract.v3;
  const reported = tools.filter((tool) => tool.reported);
  const described = (answer: Answer): Payload[] =>
    payloadsOf(answer, tools).filter(({ facts }) => facts.payload);
  const all = answers.each("payload", "no tool gave a payload", described);
  const final = all.where(({ preliminary }) => !preliminary);
  // A deliverable that is streamed in pieces leaves the server that way too.
  const sent = answersAndReplays.each("payload", all.none, (answer) => [
    ...described(answer),
    ...callsOf(answer).flatMap(({ tool, draft }) => {
      const facts = tools.find(({ id, carrier }) => id === tool && carrier === "input");
      const value = draft && parseJson(draft.text);
      return facts && value
        ? { ...partOf(answer, value, "/inputTextDelta"), frame: draft.frame, tool, facts }
        : [];
    }),
  ]);
  const deliverables = realAnswers.each("deliverable", "no handout or letter was written", (answer) =>
    payloadsOf(answer, tools)
      .filter(({ facts }) => facts.carrier === "input")
      .slice(0, 1),
  );
  const written = tools.filter(({ carrier }) => carrier === "input");

  return [
    must("v3.payloads.trimmed", {
      impact: "critical",
      statement: "Tool payloads carry only their documented fields, at every depth",
      source: guide("Verifying which tools ran"),
      ...shownBy(reported),
      over: sent,
      cases: [
        ...ofEach(reported),
        FOLLOW_UP,
        { name: "a reconnect", is: ({ exchange }) => exchange.operation === "resume" },
      ],
      test: (it) => breachesOf(it.facts.payload ?? {}, it.value, ["forbidden", "undocumented"], it),
    }),

    should("v3.payloads.no-copy", {
      impact: "critical",
      statement:
        "No other part of an answer, such as providerMetadata, holds a payload as it was before trimming",
      source: guide("Verifying which tools ran"),
      ...shownBy(reported),
      over: answersAndReplays.each("payload", all.none, described),
      cases: ofEach(reported),
      test: (it) => fullerCopies(it, described(it.answer)),
    }),

    must("v3.payloads.schema", {
      statement: "A payload has the required fields and the types of its own tool's schema",
      source: reference("v3", "schemas AgentToolPayload…"),
      ...shownBy(reported),
      over: final,
      cases: ofEach(reported),
      test: (it) => breachesOf(it.facts.payload ?? {}, it.value, ["invalid"], it),
    }),

    should("v3.payloads.not-blank", {
      impact: "major",
      statement: "A payload's title and content are not blank",
      ...shownBy(reported),
      slip: true,
      over: final,
      cases: ofEach(reported),
      test: (it) => blanks(it.value, ["title", "content"], it),
    }),

    should("v3.payloads.once", {
      statement: "A tool that ran once is reported once, even if the request names it twice",
      source: guide("An explicit list"),
      ...shownBy(reported),
      slip: true,
      over: final,
      cases: BOTH_LANES,
      test({ answer, tool, value }) {
        const alike = payloadsOf(answer, tools).filter(
          (it) => !it.preliminary && it.tool === tool && JSON.stringify(it.value) === JSON.stringify(value),
        );
        return alike.length > 1 ? `the same payload is reported ${alike.length} times` : undefined;
      },
    }),

    must("v3.payloads.source-id", {
      statement: "A calculator's sourceId resolves to a calculator reference",
      source: reference("v3", "schema AgentToolPayloadMedcalc"),
      ...shownBy(reported.filter((tool) => tool.reference)),
      over: all.where(
        ({ facts, value, answer }) =>
          facts.reference && answer.whole && Number.isInteger(dig(value, "sourceId")),
        "no payload had a sourceId",
      ),
      cases: BOTH_LANES,
      test(payload) {
        const { answer, value, facts } = payload;
        if (!hasReadableReferences(answer)) return unseen("the references could not be read");
        const kinds = referencesOf(answer)
          .filter((it) => dig(it.value, "sourceId") === dig(value, "sourceId"))
          .map((it) => dig(it.value, "kind"));
        if (kinds.includes(facts.reference)) return undefined;
        return breachIn(payload, "/sourceId", `is not the sourceId of any ${facts.reference} reference`, {
          unsure: true,
        });
      },
    }),

    must("v3.payloads.no-text", {
      impact: "minor",
      statement: "On a handout or letter turn, the answer text is empty",
      ...shownBy(written),
      slip: true,
      over: deliverables,
      cases: ofEach(written),
      test: ({ answer: { text, frames } }) =>
        text.trim()
          ? {
              frame: ofType(frames, "text-delta")[0]?.number,
              mark: { in: "answer", quote: text.slice(0, 200) },
              message: `the answer has ${text.length} characters of text, which must be empty when there is a handout or letter`,
            }
          : undefined,
    }),

    must("v3.payloads.references", {
      statement: "When a thread begins with a handout or letter, the references are not empty",
      ...shownBy(written),
      slip: true,
      // A follow-up may draw on what the thread has found already.
      over: deliverables.where(({ exchange }) => turnOf(exchange) !== "follow-up"),
      cases: BOTH_LANES,
      test({ answer }) {
        if (!hasReadableReferences(answer)) return unseen("the references could not be read");
        return referencesOf(answer).length > 0 ? undefined : "the handout or letter comes with no references";
      },
    }),
  ];
};

export const trimmedPayloads: Topic = { v3: [payloads, calls] };
