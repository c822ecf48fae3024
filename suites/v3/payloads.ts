import type { Tool } from "../../lib/contract/contract.ts";
import { check, unseen } from "../../lib/engine/check.ts";
import type { Topic } from "../../lib/engine/probe.ts";
import { dig } from "../../lib/json.ts";
import { type Answer, answers, ofType, type Part, realAnswers } from "../shared/answer.ts";
import { breachesOf } from "../shared/reply.ts";
import { guide, reference } from "../shared/sources.ts";
import { callsOf, hasReadableReferences, referencesOf } from "./answer.ts";

export interface Payload extends Part {
  tool: string;
  facts: Tool;
  /** A later output of the same call replaces it. */
  preliminary: boolean;
}

/** Each tool's payloads: from the half of a call that carries them, and not from the other. */
export function payloadsOf(answer: Answer, tools: Tool[]): Payload[] {
  return callsOf(answer).flatMap(({ tool, input, outputs }) => {
    const facts = tools.find(({ id, reported }) => id === tool && reported);
    if (!facts) return [];
    const parts = facts.carrier === "input" ? [input ?? []].flat() : outputs;
    return parts
      .filter(({ value }) => value !== undefined)
      .map((part) => ({
        ...part,
        tool,
        facts,
        preliminary: answer.frames[(part.frame ?? 0) - 1]?.json?.preliminary === true,
      }));
  });
}

export const payloads: Topic = ({ contract }) => {
  const { tools } = contract.v3;
  const probes = tools.filter(({ reported }) => reported).map(({ id }) => `v3.ask.tool.${id}`);
  const all = answers.each("payload", "no tool gave a payload", (answer) =>
    payloadsOf(answer, tools).filter(({ facts }) => facts.payload),
  );
  const deliverables = realAnswers.each("deliverable", "no handout or letter was written", (answer) =>
    payloadsOf(answer, tools)
      .filter(({ facts }) => facts.carrier === "input")
      .slice(0, 1),
  );
  const deliverableProbes = tools
    .filter(({ carrier }) => carrier === "input")
    .map(({ id }) => `v3.ask.tool.${id}`);

  return {
    checks: [
      check({
        id: "v3.payloads.trimmed",
        level: "MUST",
        statement: "Tool payloads carry only their documented fields, at every depth",
        source: guide("Verifying which tools ran"),
        probes,
        over: all,
        test: ({ facts, value, path }) =>
          breachesOf(facts.payload ?? {}, value, ["forbidden", "undocumented"], path),
      }),

      check({
        id: "v3.payloads.schema",
        level: "MUST",
        statement: "A payload has the required fields and the types of its own tool's schema",
        source: reference("v3", "schemas AgentToolPayload…"),
        probes,
        over: all.where(({ preliminary }) => !preliminary),
        test: ({ facts, value, path }) => breachesOf(facts.payload ?? {}, value, ["invalid"], path),
      }),

      check({
        id: "v3.payloads.source-id",
        level: "MUST",
        statement: "A calculator's sourceId resolves to a calculator reference",
        source: reference("v3", "schema AgentToolPayloadMedcalc"),
        probes: tools.filter((tool) => tool.reported && tool.reference).map(({ id }) => `v3.ask.tool.${id}`),
        over: all.where(
          ({ facts, value, answer }) =>
            facts.reference && answer.whole && Number.isInteger(dig(value, "sourceId")),
          "no payload had a sourceId",
        ),
        test({ answer, value, facts, path }) {
          if (!hasReadableReferences(answer)) return unseen("the references could not be read");
          const kinds = referencesOf(answer)
            .filter((it) => dig(it.value, "sourceId") === dig(value, "sourceId"))
            .map((it) => dig(it.value, "kind"));
          if (kinds.includes(facts.reference)) return undefined;
          return {
            path: `${path}/sourceId`,
            message: `${path}/sourceId is that of no ${facts.reference} reference`,
          };
        },
      }),

      check({
        id: "v3.payloads.no-text",
        level: "MUST",
        statement: "On a handout or letter turn, the answer text is empty",
        source: guide("Reading the deliverable"),
        probes: deliverableProbes,
        slip: true,
        over: deliverables,
        test: ({ answer: { text, frames } }) =>
          text.trim()
            ? {
                frame: ofType(frames, "text-delta")[0]?.number,
                message: `there are ${text.length} characters of text beside it`,
              }
            : undefined,
      }),

      check({
        id: "v3.payloads.references",
        level: "MUST",
        statement: "On a handout or letter turn, the references are not empty",
        source: guide("Reading the deliverable"),
        probes: deliverableProbes,
        over: deliverables,
        test({ answer }) {
          if (!hasReadableReferences(answer)) return unseen("the references could not be read");
          return referencesOf(answer).length > 0 ? undefined : "there are no references beside it";
        },
      }),
    ],
  };
};
